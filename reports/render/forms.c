// The files that a document becomes.
#include "reports/render/render.h"
#include "support/text.h"

static bool write_latex_part(Draft *draft, const Block *block, Error *error) {
    const bool is_table = block->kind == BLOCK_TABLE;
    char name[128];
    text_format(name, sizeof name, "%s/%s.tex", is_table ? "tables" : "plots",
                is_table ? block->table->name : block->figure.name);
    FILE *stream = draft_open(draft, name, error);
    if (stream && is_table) {
        render_latex_table(stream, block->table);
    } else if (stream) {
        render_latex_figure(stream, &block->figure);
    }
    return stream && draft_close(draft, stream, error);
}

bool render_files(Draft *draft, const Document *document, Error *error) {
    static const struct {
        const char *name;
        bool (*render)(FILE *stream, const Document *document);
    } forms[] = {
        {"report.md", render_markdown}, {"report.html", render_html}, {"report.tex", render_latex}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        FILE *stream = draft_open(draft, forms[i].name, error);
        const bool rendered = stream && (forms[i].render(stream, document) ||
                                         fail(error, "out of memory for %s", forms[i].name));
        if (!stream || !draft_close(draft, stream, error) || !rendered) {
            return false;
        }
    }
    bool ok = true;
    for (const Block *block = document->first; ok && block; block = block->next) {
        ok = (block->kind != BLOCK_TABLE && block->kind != BLOCK_FIGURE) ||
             write_latex_part(draft, block, error);
    }
    return ok;
}
