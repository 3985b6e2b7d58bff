#include "reports/document/document.h"

#include <assert.h>
#include <string.h>

static Block *add_block(Document *document, BlockKind kind) {
    Block *block = arena_take(document->arena, 1, sizeof *block);
    if (block) {
        *block = (Block){.kind = kind, .modelled = document->modelled, .lead = "", .text = ""};
        *(document->last ? &document->last->next : &document->first) = block;
        document->last = block;
    }
    return block;
}

void document_add(Document *document, BlockKind kind, const char *format, ...) {
    Block *block = add_block(document, kind);
    if (block) {
        va_list arguments;
        va_start(arguments, format);
        block->text = arena_text_list(document->arena, format, arguments);
        va_end(arguments);
    }
}

void document_add_fold(Document *document, Priority priority, const char *heading) {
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

void document_add_table(Document *document, const Table *table) {
    Table *copy = table->first ? arena_take(document->arena, 1, sizeof *copy) : NULL;
    Block *block = copy ? add_block(document, BLOCK_TABLE) : NULL;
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

void document_add_figure(Document *document, Figure figure) {
    Block *block = add_block(document, BLOCK_FIGURE);
    if (block) {
        block->figure = figure;
    }
}

Table document_table(const Document *document, const char *name, const Column *columns,
                     size_t count) {
    Table table = {.arena = document->arena,
                   .name = arena_text(document->arena, "%s%s", document->prefix, name),
                   .modelled = document->modelled,
                   .most_lines = document->most_lines};
    for (size_t i = 0; i < count; i++) {
        table_add_column(&table, columns[i].group, columns[i].title, columns[i].kind);
    }
    return table;
}

bool table_has_room(Table *table) {
    table->left_out += table->lines >= table->most_lines;
    return table->lines < table->most_lines;
}

void table_add_column(Table *table, const char *group, const char *title, ColumnKind kind) {
    assert(!table->first && table->column_count < MOST_COLUMNS);
    table->columns[table->column_count++] = (Column){group, title, kind};
}

static Line *add_line(Table *table, size_t cells) {
    Line *line = arena_take(table->arena, 1, sizeof *line + cells * sizeof(Cell));
    if (line) {
        line->modelled = table->modelled;
        table->lines++;
        for (size_t i = 0; i < cells; i++) {
            line->cells[i] = (Cell){"", "", TONE_PLAIN};
        }
        *(table->last ? &table->last->next : &table->first) = line;
        table->last = line;
    }
    return line;
}

void table_add_heading(Table *table, const char *heading) {
    Line *line = add_line(table, 0);
    if (line) {
        line->heading = arena_text(table->arena, "%s", heading);
    }
}

void table_add_line(Table *table) {
    add_line(table, table->column_count);
}

void table_add_cell(Table *table, Tone tone, const char *format, ...) {
    if (table->arena->failure.status != STATUS_OK) {
        return;
    }
    Line *line = table->last;
    assert(!line->heading && line->filled < table->column_count);
    va_list arguments;
    va_start(arguments, format);
    line->cells[line->filled++] =
        (Cell){arena_text_list(table->arena, format, arguments), "", tone};
    va_end(arguments);
}

void table_mark_cell(Table *table, const char *mark) {
    if (table->last && table->last->filled > 0) {
        Cell *cell = &table->last->cells[table->last->filled - 1];
        cell->mark = arena_text(table->arena, "%s%s", cell->mark, mark);
    }
}

size_t table_group_span(const Table *table, size_t start) {
    size_t end = start + 1;
    while (end < table->column_count &&
           strcmp(table->columns[end].group, table->columns[start].group) == 0) {
        end++;
    }
    return end - start;
}

bool table_has_groups(const Table *table) {
    return *table->columns[0].group || table_group_span(table, 0) < table->column_count;
}
