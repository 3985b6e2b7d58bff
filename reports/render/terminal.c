// Plain text. The document holds no control character, so nothing needs escaping.
#include "reports/render/render.h"
#include "support/unicode.h"

#include <string.h>

enum {
    PAGE_WIDTH = 100,
    WIDE_PAGE_WIDTH = 132, // for a table that no squeezing fits on a page
    LONGEST_LABEL = 48
};

// Spaces are written only when text follows, so that no line ends in them.
typedef struct {
    FILE *stream;
    size_t column;
} TerminalCursor;

static void put_at(TerminalCursor *cursor, size_t column, const char *text) {
    if (!*text) {
        return;
    }
    for (; cursor->column < column; cursor->column++) {
        fputc(' ', cursor->stream);
    }
    fputs(text, cursor->stream);
    cursor->column += unicode_width(text);
}

static void end_line(TerminalCursor *cursor) {
    fputc('\n', cursor->stream);
    cursor->column = 0;
}

// Breaks at spaces where it can. Later lines are indented by two columns.
static void put_wrapped(TerminalCursor *cursor, const char *text) {
    while (cursor->column + unicode_width(text) > PAGE_WIDTH) {
        const size_t fits = unicode_fit(text, PAGE_WIDTH - min_size(cursor->column, PAGE_WIDTH));
        const char *space = memrchr(text, ' ', fits + 1);
        const size_t length = space ? (size_t)(space - text) : fits;
        fwrite(text, 1, length, cursor->stream);
        text += length + strspn(text + length, " ");
        end_line(cursor);
        put_at(cursor, 0, "  ");
    }
    put_at(cursor, 0, text);
    end_line(cursor);
}

typedef struct {
    size_t starts[MOST_COLUMNS], widths[MOST_COLUMNS]; // a column of no width is left out
    size_t marks[MOST_COLUMNS];
    bool tight;    // columns of one group are one space apart, not two
    bool squeezed; // labels run on into the next column, whose text moves to the right
    size_t total;
} TableLayout;

static TableLayout measure_columns(const ReportTable *table) {
    TableLayout layout = {.total = 0};
    for (size_t i = 0; i < table->column_count; i++) {
        const bool is_label = table->columns[i].kind == COLUMN_LABEL;
        layout.widths[i] = unicode_width(table->columns[i].title);
        for (const TableLine *line = table->first; line; line = line->next) {
            const TableCell cell = line->heading ? (TableCell){"", "", TONE_PLAIN} : line->cells[i];
            const size_t width = unicode_width(cell.text);
            if (!is_label || width <= LONGEST_LABEL) {
                layout.widths[i] = max_size(layout.widths[i], width);
            }
            layout.marks[i] = max_size(layout.marks[i], strlen(cell.mark));
        }
    }
    return layout;
}

// Marks hang in the gap after their column. Returns the table's width.
static size_t place_columns(const ReportTable *table, TableLayout *layout) {
    size_t next = 0;
    for (size_t start = 0; start < table->column_count; start += table_group_span(table, start)) {
        const size_t group_end = next + unicode_width(table->columns[start].group);
        size_t end = next;
        for (size_t i = start; i < start + table_group_span(table, start); i++) {
            layout->starts[i] = layout->widths[i] > 0 ? next : end;
            if (layout->widths[i] > 0) {
                end = next + layout->widths[i];
                layout->total = max_size(end + layout->marks[i], group_end);
                next = end + max_size(layout->marks[i] + 1, layout->tight ? 1 : 2);
            }
        }
        next = max_size(end, group_end) + 2;
    }
    return layout->total;
}

// Gives up, until the table fits: wide gaps, then spare columns, then the labels' own column.
static bool fit_columns(const ReportTable *table, TableLayout *layout, size_t page) {
    layout->tight = place_columns(table, layout) > page;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].kind == COLUMN_SPARE && place_columns(table, layout) > page) {
            layout->widths[i] = 0;
        }
    }
    if (table->columns[0].kind == COLUMN_LABEL && place_columns(table, layout) > page) {
        const size_t slack = layout->widths[0] - unicode_width(table->columns[0].title);
        layout->widths[0] -= min_size(slack, layout->total - page);
        layout->squeezed = true;
    }
    return place_columns(table, layout) <= page;
}

static TableLayout lay_out(const ReportTable *table) {
    const TableLayout natural = measure_columns(table);
    TableLayout layout = natural;
    if (!fit_columns(table, &layout, PAGE_WIDTH)) {
        layout = natural;
        fit_columns(table, &layout, WIDE_PAGE_WIDTH);
    }
    return layout;
}

static size_t start_of(const ReportTable *table, const TableLayout *layout, size_t i,
                       const char *text) {
    const bool right = column_is_number(&table->columns[i]) || (layout->squeezed && i == 1);
    return layout->starts[i] + (right ? layout->widths[i] - unicode_width(text) : 0);
}

static void put_cells(TerminalCursor *cursor, const ReportTable *table, const TableLayout *layout,
                      const TableCell *cells) {
    for (size_t i = 0; i < table->column_count; i++) {
        const char *text = cells[i].text;
        if (i == 0 && table->column_count > 1 &&
            unicode_width(text) >= start_of(table, layout, 1, cells[1].text)) {
            put_wrapped(cursor, text); // a label is never cut: it takes a line of its own
        } else if (layout->widths[i] > 0) {
            const size_t start = start_of(table, layout, i, text);
            put_at(cursor, start, text);
            put_at(cursor, start + unicode_width(text), cells[i].mark);
        }
    }
    end_line(cursor);
}

// Each group's name, in a rule that spans its columns.
static void put_groups(TerminalCursor *cursor, const ReportTable *table,
                       const TableLayout *layout) {
    for (size_t start = 0; start < table->column_count; start += table_group_span(table, start)) {
        const char *group = table->columns[start].group;
        const size_t last = start + table_group_span(table, start) - 1;
        const size_t end = layout->starts[last] + layout->widths[last];
        put_at(cursor, layout->starts[start], group);
        for (size_t at = cursor->column + 1; *group && at < end; at++) {
            put_at(cursor, at, "-");
        }
    }
    end_line(cursor);
}

static void put_table(TerminalCursor *cursor, const ReportTable *table) {
    const TableLayout layout = lay_out(table);
    if (table_has_groups(table)) {
        put_groups(cursor, table, &layout);
    }
    TableCell titles[MOST_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++) {
        titles[i] = (TableCell){table->columns[i].title, "", TONE_PLAIN};
    }
    put_cells(cursor, table, &layout, titles);
    for (const TableLine *line = table->first; line; line = line->next) {
        if (line->heading) {
            put_at(cursor, 0, "-- ");
            put_wrapped(cursor, line->heading);
        } else {
            put_cells(cursor, table, &layout, line->cells);
        }
    }
}

static bool is_small_print(const ReportBlock *block) {
    return block->kind == BLOCK_NOTE || block->kind == BLOCK_ITEM;
}

void render_terminal(FILE *stream, const Document *document) {
    TerminalCursor cursor = {stream, 0};
    for (const ReportBlock *block = document->first; block; block = block->next) {
        if (block->kind == BLOCK_TABLE) {
            put_table(&cursor, block->table);
        } else if (block->kind != BLOCK_FIGURE) {
            put_at(&cursor, 0, block_is_tagged(block) ? "[" MODELLED_TAG "] " : "");
            put_at(&cursor, 0, block->lead);
            put_at(&cursor, 0, *block->lead ? " " : "");
            put_wrapped(&cursor, block->text);
        }
        if (block->next && !(is_small_print(block) && is_small_print(block->next))) {
            end_line(&cursor);
        }
    }
}
