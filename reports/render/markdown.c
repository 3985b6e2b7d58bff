// GitHub's Markdown, short enough to paste into an issue.
#include "reports/render/render.h"
#include "support/unicode.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_BYTES = 59000, // GitHub takes 65,536 characters, and the author wants a few
    MOST_HIGH_FOLDS = 36
};

typedef struct {
    FoldPriority least; // of the folds that are shown
    size_t lines;       // of a table in a fold that could be dropped
    size_t other_lines; // of any other table
    size_t columns;     // of a text
} LengthLimits;

// Each is tried in turn, until the document fits.
static const LengthLimits attempts[] = {{PRIORITY_APPENDIX, SIZE_MAX, SIZE_MAX, SIZE_MAX},
                                        {PRIORITY_LOW, SIZE_MAX, SIZE_MAX, 2000},
                                        {PRIORITY_LOW, 40, SIZE_MAX, 2000},
                                        {PRIORITY_HIGH, 40, SIZE_MAX, 2000},
                                        {PRIORITY_ESSENTIAL, 0, SIZE_MAX, 2000},
                                        {PRIORITY_ESSENTIAL, 0, 60, 600},
                                        {PRIORITY_ESSENTIAL, 0, 12, 120}};

typedef struct {
    FILE *stream;
    LengthLimits limits;
    size_t high_folds; // how many of that priority are shown, where it is the least
} MarkdownWriter;

static void put_text(const MarkdownWriter *writer, const char *text) {
    FILE *stream = writer->stream;
    const char *end = text + unicode_fit(text, writer->limits.columns);
    for (const char *at = text; at < end; at++) {
        const bool starts_link =
            strncmp(at, "://", 3) == 0 || (at - text >= 3 && strncmp(at - 3, "www.", 4) == 0);
        if (*at == '<') {
            fputs("&lt;", stream);
        } else if (*at == '&') {
            fputs("&amp;", stream);
        } else if (*at == '@') {
            fputs("@&#8288;", stream); // or GitHub would notify whoever has that name
        } else {
            fputs(starts_link || strchr("\\`*_[]>|~#$", *at) ? "\\" : "", stream);
            fputc(*at, stream);
        }
    }
    fputs(*end ? "\u2026" : "", stream);
}

static void put_between(const MarkdownWriter *writer, const char *before, const char *text,
                        const char *after) {
    if (*text) {
        fputs(before, writer->stream);
        put_text(writer, text);
        fputs(after, writer->stream);
    }
}

static void put_line(const MarkdownWriter *writer, const ReportTable *table,
                     const TableLine *line) {
    for (size_t i = 0; i < table->column_count; i++) {
        fputs("| ", writer->stream);
        if (line->heading) {
            put_between(writer, "**", i == 0 ? line->heading : "", "**");
        } else {
            const TableCell *cell = &line->cells[i];
            const char *slant = line->modelled && column_is_number(&table->columns[i]) ? "*" : "";
            const char *stress = cell->tone == TONE_ALARM ? "**" : slant;
            put_between(writer, stress, cell->text, stress);
            put_text(writer, cell->mark);
        }
        fputc(' ', writer->stream);
    }
    fputs("|\n", writer->stream);
}

static void put_table(const MarkdownWriter *writer, const ReportTable *table) {
    FILE *stream = writer->stream;
    for (size_t i = 0; i < table->column_count; i++) {
        fputs("| ", stream);
        put_between(writer, "", table->columns[i].group, " ");
        put_between(writer, "", table->columns[i].title, " ");
    }
    fputs("|\n", stream);
    for (size_t i = 0; i < table->column_count; i++) {
        fputs(column_is_number(&table->columns[i]) ? "|--:" : "|---", stream);
    }
    fputs("|\n", stream);
    const TableLine *line = table->first;
    for (size_t i = 0; line && i < writer->limits.lines; i++, line = line->next) {
        put_line(writer, table, line);
    }
    fputs(line ? "\nThe table goes on in report.html.\n" : "", stream);
}

static void put_block(const MarkdownWriter *writer, const ReportBlock *block) {
    static const char *const openings[BLOCK_COUNT] = {
        [BLOCK_TITLE] = "# ",   [BLOCK_HEADING] = "## ", [BLOCK_SUBHEADING] = "### ",
        [BLOCK_PARAGRAPH] = "", [BLOCK_ALARM] = "> ",    [BLOCK_NOTE] = "",
        [BLOCK_ITEM] = "- "};
    FILE *stream = writer->stream;
    if (block->kind == BLOCK_TABLE) {
        put_table(writer, block->table);
        return;
    }
    if (block->kind == BLOCK_FIGURE) {
        const char *name = block->chart->name;
        put_between(writer, block->wide_svg ? "[![" : "![", block->chart->title, "]");
        if (block->wide_svg) {
            fprintf(stream, "(plots/%s" WIDE_SUFFIX ".svg)]", name); // and links to the narrow one
        }
        fprintf(stream, "(plots/%s.svg)\n\n", name);
        put_text(writer, block->chart->caption);
    } else if (block_folds(block)) {
        put_between(writer, "<details><summary>", block->text, "</summary>"); // our words alone
    } else if (block->kind == BLOCK_CODE) {
        // Unlike a fence, no text can close an indent.
        const size_t length = unicode_fit(block->text, writer->limits.columns);
        fprintf(stream, "    %.*s%s", (int)length, block->text,
                block->text[length] ? " \u2026" : "");
    } else {
        fprintf(stream, "%s%s", openings[block->kind],
                block_is_tagged(block) ? "*\\[" MODELLED_TAG "\\]* " : "");
        put_between(writer, "**", block->lead, "** ");
        put_text(writer, block->text);
    }
    fputc('\n', stream);
}

static void put_document(const MarkdownWriter *writer, const Document *document) {
    const ReportBlock *fold = NULL;
    bool hidden = false;
    bool cut = false;
    size_t high_folds = 0;
    for (const ReportBlock *block = document->first; block; block = block->next) {
        if (block_folds(block)) {
            fold = block;
            hidden = block->priority < writer->limits.least ||
                     (block->priority == PRIORITY_HIGH && writer->limits.least == PRIORITY_HIGH &&
                      high_folds++ >= writer->high_folds);
            cut |= hidden;
        }
        if (!hidden) {
            MarkdownWriter own = *writer;
            if (!fold || fold->priority == PRIORITY_ESSENTIAL) {
                own.limits.lines = own.limits.other_lines;
            }
            put_block(&own, block);
            const bool goes_on = (block->kind == BLOCK_ITEM || block->kind == BLOCK_CODE) &&
                                 block->next && block->next->kind == block->kind;
            fputs(goes_on ? "" : "\n", writer->stream);
        }
        if (fold && block_ends_fold(block->next)) {
            fputs(hidden ? "" : "</details>\n\n", writer->stream);
            fold = NULL;
            hidden = false;
        }
    }
    fputs(cut ? "Some details are left out to keep this short. report.html has them.\n" : "",
          writer->stream);
}

bool render_markdown(FILE *stream, const Document *document) {
    for (size_t i = 0, high_folds = MOST_HIGH_FOLDS;;) {
        char *text = NULL;
        size_t length = 0;
        const MarkdownWriter writer = {open_memstream(&text, &length), attempts[i], high_folds};
        if (!writer.stream) {
            return false;
        }
        put_document(&writer, document);
        const bool whole = !ferror(writer.stream);
        const bool made = fclose(writer.stream) == 0 && whole;
        const bool done = !made || length <= MOST_BYTES || i + 1 == COUNT_OF(attempts);
        if (made && done) {
            // Names made of nothing but escapes could defeat even the last attempt.
            const char *end = memrchr(text, '\n', min_size(length, MOST_BYTES));
            fwrite(text, 1, end ? (size_t)(end - text) + 1 : 0, stream);
        }
        free(text);
        if (done) {
            return made;
        }
        // The plots and tables of cases go one at a time, the last device's first.
        if (attempts[i].least != PRIORITY_HIGH || --high_folds == 0) {
            i++;
        }
    }
}
