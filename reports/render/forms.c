// The files that a document becomes.
#include "reports/folder/files.h"
#include "reports/render/render.h"
#include "support/folder.h"
#include "support/text.h"

static bool write_latex_part(const char *folder, const Block *block, Error *error) {
    const bool is_table = block->kind == BLOCK_TABLE;
    char name[128];
    Path path;
    text_format(name, sizeof name, "%s/%s.tex", is_table ? "tables" : "plots",
                is_table ? block->table->name : block->figure.name);
    FILE *stream = file_create(folder, name, &path, error);
    if (stream && is_table) {
        render_latex_table(stream, block->table);
    } else if (stream) {
        render_latex_figure(stream, &block->figure);
    }
    return stream && file_finish(stream, &path, error);
}

bool render_files(const char *folder, const Document *document, Error *error) {
    static const struct {
        const char *name;
        bool (*render)(FILE *stream, const Document *document);
    } forms[] = {
        {"report.md", render_markdown}, {"report.html", render_html}, {"report.tex", render_latex}};
    Path path;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        FILE *stream = file_create(folder, forms[i].name, &path, error);
        const bool rendered = stream && (forms[i].render(stream, document) ||
                                         fail(error, "out of memory for %s", forms[i].name));
        if (!stream || !file_finish(stream, &path, error) || !rendered) {
            return false;
        }
    }
    bool ok = path_join(&path, folder, "tables", error) && folder_make(path.text, error);
    for (const Block *block = document->first; ok && block; block = block->next) {
        ok = (block->kind != BLOCK_TABLE && block->kind != BLOCK_FIGURE) ||
             write_latex_part(folder, block, error);
    }
    return ok;
}
