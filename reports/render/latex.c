// A document for pdflatex. Each table and figure is a file of its own that needs only booktabs and
// graphicx, so that an author can \input it.
#include "reports/render/render.h"
#include "support/embedded.h"
#include "support/unicode.h"

#include <string.h>

enum {
    LINES_ON_A_PAGE = 44,
    LONGEST_CELL = 110,  // in columns; the table is then scaled to the page
    LONGEST_TEXT = 4000, // TeX reads a line at a time into a buffer of fixed size
    BREAK_EVERY = 24     // characters of an unbroken word
};

// Those that every font encoding can set.
static bool is_latin_letter(uint32_t code) {
    return code >= 0xc0 && code <= 0xff && !strchr("\xd0\xd7\xde\xf0\xf7\xfe", (int)code);
}

static const char *command_for(uint32_t code) {
    static const struct {
        uint32_t code;
        const char *command;
    } commands[] = {{'\\', "\\textbackslash{}"},
                    {'<', "\\textless{}"},
                    {'>', "\\textgreater{}"},
                    {'|', "\\textbar{}"},
                    {'~', "$\\sim$"},
                    {'^', "\\^{}"},
                    {'`', "\\`{}"},
                    {'"', "\\texttt{\\char34}"},
                    {'[', "{[}"},
                    {'*', "{*}"},
                    {'$', "$\\mathdollar$"},
                    {'-', "-{}"},
                    {0xd7, "$\\times$"},
                    {0x2026, "\\ldots{}"}};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].code == code) {
            return commands[i].command;
        }
    }
    return NULL;
}

static void put_text(FILE *stream, const char *text, size_t most_columns) {
    const char *end = text + unicode_fit(text, most_columns);
    for (size_t unbroken = 0; text < end;) {
        const char *start = text;
        const uint32_t code = unicode_next(&text);
        const char *command = command_for(code);
        if (command) {
            fputs(command, stream);
        } else if (code < 0x80 || is_latin_letter(code)) {
            fprintf(stream, "%s%.*s", code < 0x80 && strchr("{}&#_%", (int)code) ? "\\" : "",
                    (int)(text - start), start);
        } else {
            fprintf(stream, "{[}U+%04X]", (unsigned)code);
        }
        unbroken = code == ' ' ? 0 : unbroken + 1;
        fputs(unbroken > 0 && unbroken % BREAK_EVERY == 0 ? "\\allowbreak{}" : "", stream);
    }
    fputs(*end ? "\\ldots{}" : "", stream);
}

static void put_between(FILE *stream, const char *before, const char *text, size_t most_columns,
                        const char *after) {
    if (*text) {
        fputs(before, stream);
        put_text(stream, text, most_columns);
        fputs(after, stream);
    }
}

static void put_table_head(FILE *stream, const ReportTable *table) {
    fputs("{\\footnotesize\\setlength{\\tabcolsep}{5pt}\\begin{tabular}{@{}", stream);
    for (size_t i = 0; i < table->column_count; i++) {
        fputc(column_is_number(&table->columns[i]) ? 'r' : 'l', stream);
    }
    fputs("@{\\hspace{1em}}}\n\\toprule\n", stream);
    for (size_t i = 0; table_has_groups(table) && i < table->column_count;
         i += table_group_span(table, i)) {
        fprintf(stream, "%s\\multicolumn{%zu}{c}{", i > 0 ? " & " : "", table_group_span(table, i));
        put_text(stream, table->columns[i].group, LONGEST_CELL);
        fputs(i + table_group_span(table, i) == table->column_count ? "} \\\\\n" : "}", stream);
    }
    for (size_t i = 0; i < table->column_count; i++) {
        fputs(i > 0 ? " & " : "", stream);
        put_text(stream, table->columns[i].title, LONGEST_CELL);
    }
    fputs(" \\\\\n\\midrule\n", stream);
}

static void put_line(FILE *stream, const ReportTable *table, const TableLine *line) {
    if (line->heading) {
        fprintf(stream, "\\multicolumn{%zu}{@{}l@{}}{\\bfseries%s ", table->column_count,
                line->modelled ? "\\itshape" : "");
        put_text(stream, line->heading, LONGEST_CELL);
        fputs("}", stream);
    }
    for (size_t i = 0; !line->heading && i < table->column_count; i++) {
        const bool slanted = line->modelled && column_is_number(&table->columns[i]);
        fputs(i > 0 ? " & " : "", stream);
        put_between(stream, slanted ? "\\textit{" : "{", line->cells[i].text, LONGEST_CELL, "}");
        put_between(stream, "\\rlap{", line->cells[i].mark, LONGEST_CELL, "}");
    }
    fputs(" \\\\\n", stream);
}

// What each table's and figure's file starts with.
static void put_macros(FILE *stream, const char *packages, const char *template, const char *folder,
                       const char *name) {
    fprintf(stream, "%% Needs %s.\n%s%s\\fpLocate{%s}{%s}%%\n", packages,
            embedded_text("reports/templates/part.tex"), embedded_text(template), folder, name);
}

// Returns the line after the page's last.
static const TableLine *put_table_page(FILE *stream, const ReportTable *table,
                                       const TableLine *line) {
    put_table_head(stream, table);
    bool modelled = false;
    for (size_t i = 0; line && i < LINES_ON_A_PAGE; i++, line = line->next) {
        put_line(stream, table, line);
        modelled |= line->modelled;
    }
    fputs("\\bottomrule\n", stream);
    if (modelled) {
        fprintf(stream,
                "\\multicolumn{%zu}{@{}l@{}}{\\itshape Figures in italics are modelled, not "
                "measured.} \\\\\n",
                table->column_count);
    }
    fputs("\\end{tabular}}", stream);
    return line;
}

void render_latex_table(FILE *stream, const ReportTable *table, TableCaption caption) {
    put_macros(stream, "booktabs and graphicx", "reports/templates/table.tex", "tables",
               table->name);
    fputs("\\fpTable{\\caption{", stream);
    put_text(stream, caption.heading, LONGEST_TEXT);
    put_between(stream, ": ", caption.subheading, LONGEST_TEXT, "");
    fputs("}\\label{\\fpLabel}}%\n", stream);
    for (const TableLine *line = table->first; (line = put_table_page(stream, table, line));) {
        fputs("{}%\n\\fpTable{}%\n", stream);
    }
    fputc('{', stream);
    put_text(stream, table->key ? table->key : "", LONGEST_TEXT);
    fputs("}%\n\\endgroup\n", stream);
}

void render_latex_figure(FILE *stream, Picture picture) {
    const Chart *figure = picture.chart;
    const char *name = picture.name;
    put_macros(stream, "graphicx", "reports/templates/figure.tex", "plots", name);
    if (picture.is_wide) {
        fprintf(stream, "\\fpFigure{figure*}{%s}{", name);
    } else if (figure->has_wide_form) {
        fprintf(stream, "\\fpEither{%s}{%s" WIDE_SUFFIX "}{", name, name);
    } else {
        fprintf(stream, "\\fpFigure{figure}{%s}{", name);
    }
    put_text(stream, figure->title, LONGEST_TEXT);
    put_between(stream, " (", figure->subtitle, LONGEST_TEXT, ")");
    put_between(stream, ": ", figure->detail ? figure->detail : "", LONGEST_TEXT, "");
    put_between(stream, ". ", figure->caption, LONGEST_TEXT, "");
    fputs("}%\n\\endgroup\n", stream);
}

static void put_block(FILE *stream, const ReportBlock *block) {
    static const char *const marks[BLOCK_COUNT][2] = {
        [BLOCK_TITLE] = {"{\\LARGE\\bfseries ", "\\par}\\medskip"},
        [BLOCK_HEADING] = {"\\section*{", "}"},
        [BLOCK_SUBHEADING] = {"\\subsection*{", "}"},
        [BLOCK_FOLD] = {"\\subsection*{", "}"},
        [BLOCK_APPENDIX] = {"\\subsection*{", "}"},
        [BLOCK_PARAGRAPH] = {"{", "}"},
        [BLOCK_ALARM] = {"\\begin{quote}", "\\end{quote}"},
        [BLOCK_NOTE] = {"{\\footnotesize ", "\\par}"},
        [BLOCK_ITEM] = {"\\item{", "}"},
        [BLOCK_CODE] = {"{\\small\\ttfamily\\raggedright ", "\\par}"}};
    if (block->kind == BLOCK_TABLE) {
        fprintf(stream, "\\input{tables/%s.tex}", block->table->name);
    } else if (block->kind == BLOCK_FIGURE) {
        const char *form = block->wide_svg ? WIDE_SUFFIX : "";
        fprintf(stream, "\\IfFileExists{plots/%s%s.pdf}{\\input{plots/%s%s.tex}}{}%%",
                block->chart->name, form, block->chart->name, form);
    } else if (!block->is_key) {
        fprintf(stream, "%s%s", marks[block->kind][0],
                block_is_tagged(block) ? "\\itshape{[}" MODELLED_TAG "] " : "");
        put_between(stream, "\\textbf{", block->lead, LONGEST_TEXT, "} ");
        put_text(stream, block->text, LONGEST_TEXT);
        fputs(marks[block->kind][1], stream);
    }
    const bool figures_go_on =
        block->kind == BLOCK_FIGURE && block->next && block->next->kind == BLOCK_FIGURE;
    fputs(figures_go_on ? "\n" : "\n\n", stream);
}

bool render_latex(FILE *stream, const Document *document) {
    fputs(embedded_text("reports/templates/preamble.tex"), stream);
    BlockKind previous = BLOCK_COUNT;
    for (const ReportBlock *block = document->first; block;
         previous = block->kind, block = block->next) {
        const BlockKind next = block->next ? block->next->kind : BLOCK_COUNT;
        fputs(block->kind == BLOCK_ITEM && previous != BLOCK_ITEM ? "\\begin{itemize}\n" : "",
              stream);
        put_block(stream, block);
        fputs(block->kind == BLOCK_ITEM && next != BLOCK_ITEM ? "\\end{itemize}\n\n" : "", stream);
    }
    fputs("\\end{document}\n", stream);
    return true;
}
