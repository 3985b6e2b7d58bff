// One page that needs nothing else: no font, no other file, no network.
#include "reports/render/render.h"
#include "support/embedded.h"

#include <stdint.h>
#include <string.h>

#define SVG_ADDRESS "data:image/svg+xml;base64,"

// How a kind of block is opened and closed, and what goes round a run of them.
typedef struct {
    const char *open, *close, *open_run, *close_run;
} BlockTags;

static const BlockTags tags[BLOCK_COUNT] = {
    [BLOCK_TITLE] = {"<h1>", "</h1>", "", ""},
    [BLOCK_HEADING] = {"<h2>", "</h2>", "", ""},
    [BLOCK_SUBHEADING] = {"<h3>", "</h3>", "", ""},
    [BLOCK_FOLD] = {"<details open><summary>", "</summary>", "", ""},
    [BLOCK_APPENDIX] = {"<details><summary>", "</summary>", "", ""},
    [BLOCK_PARAGRAPH] = {"<p>", "</p>", "", ""},
    [BLOCK_ALARM] = {"<p class=\"alarm\">", "</p>", "", ""},
    [BLOCK_NOTE] = {"<p class=\"note\">", "</p>", "", ""},
    [BLOCK_ITEM] = {"<li>", "</li>", "<ul>\n", "</ul>\n"},
    [BLOCK_CODE] = {"<pre><code>", "</code></pre>", "", ""},
    [BLOCK_TABLE] = {"<div class=\"table\" tabindex=\"0\"><table>\n", "</table></div>", "", ""},
    [BLOCK_FIGURE] = {"<figure>", "</figure>", "<div class=\"figures\">\n", "</div>\n"},
};

void render_xml_text(FILE *stream, const char *text) {
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found) {
            fputs(entities[found - special], stream);
        } else {
            fputc(*text, stream);
        }
    }
}

static void put_element(FILE *stream, const char *name, const char *text) {
    if (*text) {
        fprintf(stream, "<%s>", name);
        render_xml_text(stream, text);
        fprintf(stream, "</%s>", name);
    }
}

static void put_cell(FILE *stream, const char *name, const ReportTable *table, size_t i,
                     TableCell cell) {
    static const char *const kinds[] = {[COLUMN_NAME] = "name",
                                        [COLUMN_LABEL] = "label",
                                        [COLUMN_PROSE] = "prose",
                                        [COLUMN_NUMBER] = "number",
                                        [COLUMN_SPARE] = "number"};
    static const char *const tones[TONE_COUNT] = {"", " gain", " quiet", " alarm"};
    const bool starts_group = i > 0 && table_group_span(table, i - 1) == 1;
    fprintf(stream, "<%s class=\"%s%s%s\">", name, kinds[table->columns[i].kind], tones[cell.tone],
            starts_group ? " edge" : "");
    render_xml_text(stream, cell.text);
    put_element(stream, "i", cell.mark);
    fprintf(stream, "</%s>", name);
}

static void put_table_head(FILE *stream, const ReportTable *table) {
    fputs("<thead>", stream);
    if (table_has_groups(table)) {
        fputs("<tr class=\"groups\">", stream);
        for (size_t i = 0; i < table->column_count; i += table_group_span(table, i)) {
            fprintf(stream, "<th colspan=\"%zu\">", table_group_span(table, i));
            render_xml_text(stream, table->columns[i].group);
            fputs("</th>", stream);
        }
        fputs("</tr>", stream);
    }
    fputs("<tr>", stream);
    for (size_t i = 0; i < table->column_count; i++) {
        put_cell(stream, "th", table, i, (TableCell){table->columns[i].title, "", TONE_PLAIN});
    }
    fputs("</tr></thead>\n", stream);
}

static void put_table(FILE *stream, const ReportTable *table) {
    put_table_head(stream, table);
    fputs("<tbody>\n", stream);
    for (const TableLine *line = table->first; line; line = line->next) {
        if (line->heading) {
            fprintf(stream, "<tr class=\"heading\"><th colspan=\"%zu\">", table->column_count);
            put_element(stream, "span", line->heading);
            fputs("</th>", stream);
        } else {
            fputs(line->modelled ? "<tr class=\"modelled\">" : "<tr>", stream);
            for (size_t i = 0; i < table->column_count; i++) {
                put_cell(stream, "td", table, i, line->cells[i]);
            }
        }
        fputs("</tr>\n", stream);
    }
    fputs("</tbody>", stream);
}

static void put_base64(FILE *stream, const char *text) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t length = strlen(text);
    for (size_t at = 0; at < length; at += 3) {
        const size_t taken = min_size(3, length - at);
        uint32_t bits = 0;
        for (size_t i = 0; i < taken; i++) {
            bits |= (uint32_t)(unsigned char)text[at + i] << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; i++) {
            fputc(i <= taken ? digits[bits >> (18 - 6 * i) & 63] : '=', stream);
        }
    }
}

// As an image, a plot keeps its ids and styles to itself, and can run nothing.
static void put_figure(FILE *stream, const ReportBlock *figure) {
    fputs("<picture>", stream);
    if (figure->wide_svg) {
        fputs("<source media=\"(min-width: 46rem)\" srcset=\"" SVG_ADDRESS, stream);
        put_base64(stream, figure->wide_svg);
        fputs("\">", stream);
    }
    fputs("<img alt=\"", stream);
    render_xml_text(stream, figure->chart->title);
    fputs("\" src=\"" SVG_ADDRESS, stream);
    put_base64(stream, figure->svg);
    fputs("\"></picture>", stream);
    put_element(stream, "figcaption", figure->chart->caption);
}

static void put_block(FILE *stream, const ReportBlock *block) {
    fputs(tags[block->kind].open, stream);
    if (block->kind == BLOCK_TABLE) {
        put_table(stream, block->table);
    } else if (block->kind == BLOCK_FIGURE) {
        put_figure(stream, block);
    } else {
        fputs(block_is_tagged(block) ? "<mark>" MODELLED_TAG "</mark> <em>" : "", stream);
        put_element(stream, "strong", block->lead);
        fputs(*block->lead ? " " : "", stream);
        render_xml_text(stream, block->text);
        fputs(block_is_tagged(block) ? "</em>" : "", stream);
    }
    fprintf(stream, "%s\n", tags[block->kind].close);
}

static const char *title_of(const Document *document) {
    const ReportBlock *block = document->first;
    while (block && block->kind != BLOCK_TITLE) {
        block = block->next;
    }
    return block ? block->text : "";
}

// The figure that ends the first screen, or NULL.
static const ReportBlock *opening_figure(const Document *document) {
    const ReportBlock *block = document->first;
    while (block && !block->wide_svg && block->kind != BLOCK_HEADING && !block_folds(block)) {
        block = block->next;
    }
    return block && block->wide_svg ? block : NULL;
}

bool render_html(FILE *stream, const Document *document) {
    fputs(embedded_text("reports/templates/head.html"), stream);
    put_element(stream, "title", title_of(document));
    fprintf(stream, "\n<style>\n%s</style>\n</head>\n<body>\n<main>\n",
            embedded_text("reports/templates/report.css"));
    const ReportBlock *opening = opening_figure(document);
    fputs(opening ? "<header>\n" : "", stream);
    BlockKind previous = BLOCK_COUNT;
    bool folded = false;
    for (const ReportBlock *block = document->first; block; block = block->next) {
        fputs(block->kind != previous ? tags[block->kind].open_run : "", stream);
        put_block(stream, block);
        if (!block->next || block->next->kind != block->kind) {
            fputs(tags[block->kind].close_run, stream);
        }
        fputs(block == opening ? "</header>\n" : "", stream);
        folded |= block_folds(block);
        if (folded && block_ends_fold(block->next)) {
            fputs("</details>\n", stream);
            folded = false;
        }
        previous = block->kind;
    }
    fprintf(stream, "</main>\n<script>\n%s</script>\n</body>\n</html>\n",
            embedded_text("reports/templates/report.js"));
    return true;
}
