#include "reports/document/document.h"

#include <assert.h>
#include <string.h>

static ReportBlock *add_block(Document *document, BlockKind kind) {
    ReportBlock *last = document->last;
    const bool replaces = last && last->kind == BLOCK_FOLD && kind <= BLOCK_APPENDIX;
    ReportBlock *block = replaces ? last : arena_take(document->arena, 1, sizeof *block);
    if (block) {
        *(last ? &last->next : &document->first) = block;
        *block =
            (ReportBlock){.kind = kind, .modelled = document->modelled, .lead = "", .text = ""};
        document->last = block;
    }
    return block;
}

void document_add(Document *document, BlockKind kind, const char *format, ...) {
    ReportBlock *block = add_block(document, kind);
    if (block) {
        va_list arguments;
        va_start(arguments, format);
        block->text = arena_text_list(document->arena, format, arguments);
        va_end(arguments);
    }
}

void document_add_fold(Document *document, FoldPriority priority, const char *heading) {
    document_add(document, BLOCK_FOLD, "%s", heading);
    if (document->last) {
        document->last->priority = priority;
    }
}

void document_lead(Document *document, const char *format, ...) {
    if (document->last) {
        va_list arguments;
        va_start(arguments, format);
        document->last->lead = arena_text_list(document->arena, format, arguments);
        va_end(arguments);
    }
}

void document_continue(Document *document, const char *format, ...) {
    if (document->last) {
        va_list arguments;
        va_start(arguments, format);
        const char *more = arena_text_list(document->arena, format, arguments);
        va_end(arguments);
        document->last->text = arena_text(document->arena, "%s%s", document->last->text, more);
    }
}

void document_add_table(Document *document, const ReportTable *table) {
    ReportTable *copy = table->first ? arena_take(document->arena, 1, sizeof *copy) : NULL;
    ReportBlock *block = copy ? add_block(document, BLOCK_TABLE) : NULL;
    if (block) {
        *copy = *table;
        block->table = copy;
    }
    if (block && table->key) {
        document_add(document, BLOCK_NOTE, "%s", table->key);
        document->last->is_key = true;
    }
    if (block && table->left_out > 0) {
        document_add(document, BLOCK_NOTE, "%zu more are left out; the CSV has them all.",
                     table->left_out);
    }
}

void document_add_chart(Document *document, const Chart *chart) {
    Chart *copy = arena_take(document->arena, 1, sizeof *copy);
    ReportBlock *block = copy ? add_block(document, BLOCK_FIGURE) : NULL;
    if (block) {
        *copy = *chart;
        block->chart = copy;
    }
}

size_t block_pictures(Arena *arena, const ReportBlock *block, Picture pictures[MOST_PICTURES]) {
    const Chart *chart = block->chart;
    if (!chart) {
        return 0;
    }
    pictures[0] = (Picture){chart, chart->name, false};
    pictures[1] = (Picture){chart, arena_text(arena, "%s" WIDE_SUFFIX, chart->name), true};
    return chart->has_wide_form ? 2 : 1;
}

ReportTable document_table(const Document *document, const char *name, const TableColumn *columns,
                           size_t count) {
    ReportTable table = {.arena = document->arena,
                         .name = arena_text(document->arena, "%s%s", document->prefix, name),
                         .modelled = document->modelled,
                         .most_lines = document->most_lines};
    for (size_t i = 0; i < count; i++) {
        table_add_column(&table, columns[i].group, columns[i].title, columns[i].kind);
    }
    return table;
}

bool table_has_room(ReportTable *table) {
    table->left_out += table->lines >= table->most_lines;
    return table->lines < table->most_lines;
}

void table_add_column(ReportTable *table, const char *group, const char *title, ColumnKind kind) {
    assert(!table->first && table->column_count < MOST_COLUMNS);
    table->columns[table->column_count++] = (TableColumn){group, title, kind};
}

static TableLine *add_line(ReportTable *table, size_t cells) {
    TableLine *line = arena_take(table->arena, 1, sizeof *line + cells * sizeof(TableCell));
    if (line) {
        line->modelled = table->modelled;
        table->lines++;
        for (size_t i = 0; i < cells; i++) {
            line->cells[i] = (TableCell){"", "", TONE_PLAIN};
        }
        *(table->last ? &table->last->next : &table->first) = line;
        table->last = line;
    }
    return line;
}

void table_add_heading(ReportTable *table, const char *heading) {
    TableLine *line = add_line(table, 0);
    if (line) {
        line->heading = table->heading = arena_text(table->arena, "%s", heading);
    }
}

void table_keep_heading(ReportTable *table, const char *heading) {
    if (!table->heading || strcmp(table->heading, heading) != 0) {
        table_add_heading(table, heading);
    }
}

void table_add_texts(ReportTable *table, bool starts_line, const char *const *texts) {
    if (starts_line) {
        add_line(table, table->column_count);
    }
    for (; *texts; texts++) {
        table_add_cell(table, TONE_PLAIN, "%s", *texts);
    }
}

void table_add_cell(ReportTable *table, CellTone tone, const char *format, ...) {
    if (table->arena->failure.status != STATUS_OK) {
        return;
    }
    TableLine *line = table->last;
    assert(!line->heading && line->filled < table->column_count);
    va_list arguments;
    va_start(arguments, format);
    line->cells[line->filled++] =
        (TableCell){arena_text_list(table->arena, format, arguments), "", tone};
    va_end(arguments);
}

void table_mark_cell(ReportTable *table, const char *mark) {
    if (table->last && table->last->filled > 0) {
        TableCell *cell = &table->last->cells[table->last->filled - 1];
        cell->mark = arena_text(table->arena, "%s%s", cell->mark, mark);
    }
}

size_t table_group_span(const ReportTable *table, size_t start) {
    size_t end = start + 1;
    while (end < table->column_count &&
           strcmp(table->columns[end].group, table->columns[start].group) == 0) {
        end++;
    }
    return end - start;
}

bool table_has_groups(const ReportTable *table) {
    return *table->columns[0].group || table_group_span(table, 0) < table->column_count;
}
