// The files that a document becomes.
#include "reports/render/render.h"
#include "support/text.h"

static bool write_latex_part(Draft *draft, const ReportBlock *block, Error *error) {
    const bool is_table = block->kind == BLOCK_TABLE;
    char name[128];
    text_format(name, sizeof name, "%s/%s.tex", is_table ? "tables" : "plots",
                is_table ? block->table->name : block->chart->name);
    FILE *stream = draft_open(draft, name, error);
    if (!stream) {
        return false;
    }
    if (is_table) {
        render_latex_table(stream, block->table);
    } else {
        render_latex_figure(stream, block->chart);
    }
    return draft_close(draft, stream, error);
}

bool render_files(Draft *draft, const Document *document, Error *error) {
    static const struct {
        const char *name;
        bool (*render)(FILE *stream, const Document *document);
    } forms[] = {
        {"report.md", render_markdown}, {"report.html", render_html}, {"report.tex", render_latex}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        FILE *stream = draft_open(draft, forms[i].name, error);
        if (!stream) {
            return false;
        }
        const bool rendered = forms[i].render(stream, document);
        if (!draft_close(draft, stream, error)) {
            return false;
        }
        if (!rendered) {
            return fail(error, "out of memory for %s", forms[i].name);
        }
    }
    bool ok = true;
    for (const ReportBlock *block = document->first; ok && block; block = block->next) {
        ok = (block->kind != BLOCK_TABLE && block->kind != BLOCK_FIGURE) ||
             write_latex_part(draft, block, error);
    }
    return ok;
}
