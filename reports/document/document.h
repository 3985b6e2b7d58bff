// What a report says, apart from how it looks. All text in it is plain, one line, and valid UTF-8;
// markup and escaping belong to the renderers.
#ifndef REPORTS_DOCUMENT_DOCUMENT_H
#define REPORTS_DOCUMENT_DOCUMENT_H

#include "reports/document/chart.h"
#include "support/arena.h"

typedef enum {
    TONE_PLAIN,
    TONE_GAIN,
    TONE_QUIET, // not a result, or not a clear one
    TONE_ALARM,
    TONE_COUNT
} CellTone;

typedef struct {
    const char *text;
    const char *mark; // a sign or two, or "": it hangs after the text, so that digits stay aligned
    CellTone tone;
} TableCell;

typedef enum {
    COLUMN_NAME,   // kept on one line
    COLUMN_LABEL,  // the user's text, of any length
    COLUMN_PROSE,  // may be wrapped
    COLUMN_NUMBER, // to the right
    COLUMN_SPARE,  // numbers that a narrow page may leave out
} ColumnKind;

typedef struct {
    const char *group; // a heading shared with its neighbours, or ""
    const char *title;
    ColumnKind kind;
} TableColumn;

static inline bool column_is_number(const TableColumn *column) {
    return column->kind == COLUMN_NUMBER || column->kind == COLUMN_SPARE;
}

enum {
    MOST_COLUMNS = 12 + 2 * PRECISION_COUNT
};

typedef struct TableLine {
    struct TableLine *next;
    const char *heading; // where this is not NULL, the line has no cells and heads those after it
    bool modelled;
    size_t filled;
    TableCell cells[]; // one for each column
} TableLine;

typedef struct {
    Arena *arena;
    const char *name;    // of its file
    const char *caption; // in a paper; NULL: the headings above it will do
    const char *key;     // NULL, or small print without which it cannot be read
    bool modelled;       // the lines that are added from now on
    size_t lines, most_lines, left_out;
    TableColumn columns[MOST_COLUMNS];
    size_t column_count;
    TableLine *first, *last;
    const char *heading; // the latest
} ReportTable;

typedef enum {
    BLOCK_TITLE,
    BLOCK_HEADING,
    BLOCK_SUBHEADING,
    BLOCK_FOLD,     // a subheading over details, which last until the next of any heading
    BLOCK_APPENDIX, // the same, over details that few readers want
    BLOCK_PARAGRAPH,
    BLOCK_ALARM, // a paragraph that must not be missed
    BLOCK_NOTE,  // a table's small print
    BLOCK_ITEM,  // neighbours make a list
    BLOCK_CODE,
    BLOCK_TABLE,
    BLOCK_FIGURE,
    BLOCK_COUNT
} BlockKind;

// Which folds a short form drops first.
typedef enum {
    PRIORITY_APPENDIX,
    PRIORITY_LOW,
    PRIORITY_HIGH,
    PRIORITY_ESSENTIAL
} FoldPriority;

typedef struct ReportBlock {
    struct ReportBlock *next;
    BlockKind kind;
    bool modelled;
    bool is_key;           // it repeats the key of the table before it
    FoldPriority priority; // of a fold
    const char *lead;      // stressed words that open the text, or ""
    const char *text;
    const ReportTable *table;
    const Chart *chart;         // of a figure,
    const char *svg, *wide_svg; // and its pictures, once they are drawn
} ReportBlock;

#define MODELLED_TAG "modelled"

// Every sentence with modelled figures says so, since it may be quoted alone.
static inline bool block_is_tagged(const ReportBlock *block) {
    return block->modelled && (block->kind == BLOCK_PARAGRAPH || block->kind == BLOCK_ITEM);
}

static inline bool block_folds(const ReportBlock *block) {
    return block->kind == BLOCK_FOLD || block->kind == BLOCK_APPENDIX;
}

static inline bool block_ends_fold(const ReportBlock *next) {
    return !next || next->kind <= BLOCK_APPENDIX;
}

// Where the arena fails, the functions below do nothing.
typedef struct {
    Arena *arena;
    const char *prefix; // of the names of the tables and plots that are added from now on
    bool modelled;      // the blocks that are added from now on
    size_t most_lines;  // in a table
    ReportBlock *first, *last;
} Document;

void document_add(Document *document, BlockKind kind, const char *format, ...) PRINTF_LIKE(3);

// A fold with nothing under it gives way to the next heading.
void document_add_fold(Document *document, FoldPriority priority, const char *heading);

void document_lead(Document *document, const char *format, ...) PRINTF_LIKE(2); // of the last block
void document_continue(Document *document, const char *format, ...) PRINTF_LIKE(2); // its text

// These copy their argument. An empty table is left out.
void document_add_table(Document *document, const ReportTable *table);
void document_add_chart(Document *document, const Chart *chart);

enum {
    MOST_PICTURES = 2
};

// Returns how many the block has: none, or its chart's forms.
size_t block_pictures(Arena *arena, const ReportBlock *block, Picture pictures[MOST_PICTURES]);

// An empty table, which more columns may follow.
ReportTable document_table(const Document *document, const char *name, const TableColumn *columns,
                           size_t count);

// Ask before each line or group of lines. A refusal is counted, and mentioned below the table.
bool table_has_room(ReportTable *table);

// All columns come first. Their headings are borrowed. Cells fill a line from the left.
void table_add_column(ReportTable *table, const char *group, const char *title, ColumnKind kind);
void table_add_heading(ReportTable *table, const char *heading);
void table_keep_heading(ReportTable *table, const char *heading); // adds it unless it is the latest
void table_add_cell(ReportTable *table, CellTone tone, const char *format, ...) PRINTF_LIKE(3);
void table_mark_cell(ReportTable *table, const char *mark); // adds to the last one's

// Plain cells, from strings: at the start of a new line, or next on the last one.
#define table_add_line(table, ...) table_add_texts(table, true, (const char *[]){__VA_ARGS__, NULL})
#define table_add_cells(table, ...)                                                                \
    table_add_texts(table, false, (const char *[]){__VA_ARGS__, NULL})
void table_add_texts(ReportTable *table, bool starts_line, const char *const *texts);

// How many columns, from `start` on, share its group.
size_t table_group_span(const ReportTable *table, size_t start);
bool table_has_groups(const ReportTable *table);

#endif
