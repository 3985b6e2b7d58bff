// The files that a document becomes.
#include "reports/render/render.h"
#include "support/text.h"

static bool write_latex_table(Draft *draft, const ReportTable *table, TableCaption caption,
                              Error *error) {
    char name[128];
    text_format(name, sizeof name, "tables/%s.tex", table->name);
    FILE *stream = draft_open(draft, name, error);
    if (!stream) {
        return false;
    }
    render_latex_table(stream, table,
                       table->caption ? (TableCaption){table->caption, ""} : caption);
    return draft_close(draft, stream, error);
}

static bool write_latex_figure(Draft *draft, Picture picture, Error *error) {
    char name[128];
    text_format(name, sizeof name, "plots/%s.tex", picture.name);
    FILE *stream = draft_open(draft, name, error);
    if (!stream) {
        return false;
    }
    render_latex_figure(stream, picture);
    return draft_close(draft, stream, error);
}

static bool write_latex_parts(Draft *draft, const Document *document, Error *error) {
    TableCaption caption = {"", ""};
    bool ok = true;
    for (const ReportBlock *block = document->first; ok && block; block = block->next) {
        if (block->kind == BLOCK_TITLE || block->kind == BLOCK_HEADING) {
            caption = (TableCaption){block->text, ""};
        } else if (block->kind == BLOCK_SUBHEADING || block_folds(block)) {
            caption.subheading = block->text;
        } else if (block->kind == BLOCK_TABLE) {
            ok = write_latex_table(draft, block->table, caption, error);
        } else if (block->kind == BLOCK_FIGURE) {
            Picture pictures[MOST_PICTURES];
            const size_t count = block_pictures(document->arena, block, pictures);
            for (size_t i = 0; ok && i < count; i++) {
                ok = write_latex_figure(draft, pictures[i], error);
            }
        }
    }
    return ok && arena_check(document->arena, error);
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
    return write_latex_parts(draft, document, error);
}
