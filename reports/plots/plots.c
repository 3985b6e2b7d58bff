#include "reports/plots/plots.h"

#include "reports/plots/draw/script.h"
#include "reports/plots/gnuplot.h"
#include "reports/publish/publish.h"
#include "support/unicode.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const double gnuplot_limit_s = 120;

static const char *file_of(Arena *arena, Picture picture, const char *ending) {
    return arena_text(arena, "plots/%s%s", picture.name, ending);
}

static bool write_inputs(Arena *arena, Draft *draft, Picture picture, Error *error) {
    FILE *stream = draft_open(draft, file_of(arena, picture, ".gp"), error);
    if (!stream) {
        return false;
    }
    picture_write_script(stream, arena, picture);
    if (!draft_close(draft, stream, error)) {
        return false;
    }
    stream = draft_open(draft, file_of(arena, picture, ".dat"), error);
    if (!stream) {
        return false;
    }
    picture_write_data(stream, arena, picture);
    return draft_close(draft, stream, error);
}

// Whether a PNG, PDF or SVG file has its last bytes.
static bool is_whole_picture(FileContents file) {
    static const char *const endings[] = {"IEND\xae\x42\x60\x82", "%%EOF\n", "</svg>\n",
                                          "</svg>\n\n"};
    for (size_t i = 0; file.bytes && i < COUNT_OF(endings); i++) {
        const size_t length = strlen(endings[i]);
        if (file.size >= length && strcmp(file.bytes + file.size - length, endings[i]) == 0) {
            return true;
        }
    }
    return false;
}

// gnuplot does not check its writes. Where a picture is not whole, a write of ours to its end tells
// whether the disk is why. Such a picture is removed.
static bool keep_if_whole(Arena *arena, Draft *draft, const char *name, Error *error) {
    static const char filler[1 << 12];
    if (is_whole_picture(file_read(arena, draft->path.text, name))) {
        return true;
    }
    FILE *stream = arena_check(arena, error) ? draft_open(draft, name, error) : NULL;
    if (!stream) {
        return false;
    }
    fwrite(filler, 1, sizeof filler, stream);
    Path path;
    if (!draft_close(draft, stream, error) || !path_join(&path, draft->path.text, name, error)) {
        return false;
    }
    return unlink(path.text) == 0 ||
           fail(error, "cannot remove %.300s/%s: %s", draft->folder, name, strerror(errno));
}

// Reads the picture's SVG, where that is whole. `trouble` keeps the first thing that is missing.
static bool load_picture(Arena *arena, Draft *draft, Picture picture, const char **svg,
                         Error *trouble, Error *error) {
    for (size_t i = 0; i < COUNT_OF(picture_endings); i++) {
        if (!keep_if_whole(arena, draft, file_of(arena, picture, picture_endings[i]), error)) {
            return false;
        }
    }
    *svg = file_read(arena, draft->path.text, file_of(arena, picture, ".svg")).bytes;
    if (trouble->status == STATUS_OK && !*svg) {
        error_set(trouble, STATUS_ERROR, "gnuplot left no whole picture");
    } else if (trouble->status == STATUS_OK &&
               file_type(draft->path.text, file_of(arena, picture, ".pdf")) == FILE_ABSENT) {
        error_set(trouble, STATUS_ERROR, "this gnuplot has no cairo, which PNG and PDF need");
    }
    return true;
}

// Neighbouring figures without a picture become one note.
static bool load_pictures(Document *document, Draft *draft, Error *trouble, Error *error) {
    for (ReportBlock *previous = NULL, *block = document->first; block; block = block->next) {
        Picture pictures[MOST_PICTURES];
        for (size_t i = 0, count = block_pictures(document->arena, block, pictures); i < count;
             i++) {
            const char **svg = pictures[i].is_wide ? &block->wide_svg : &block->svg;
            if (!load_picture(document->arena, draft, pictures[i], svg, trouble, error)) {
                return false;
            }
        }
        if (previous && block->kind == BLOCK_FIGURE && !block->svg) {
            if (previous->kind == BLOCK_NOTE) {
                previous->next = block->next;
                continue;
            }
            block->kind = BLOCK_NOTE;
            block->text = arena_text(document->arena,
                                     "Plots are missing because %s. To draw them, run \"gnuplot "
                                     "*.gp\" in the folder plots.",
                                     publish_message(document->arena, trouble->message));
        }
        previous = block;
    }
    return true;
}

bool plots_draw(Draft *draft, Document *document, Error *warning, Error *error) {
    Arena *arena = document->arena;
    size_t blocks = 0;
    for (const ReportBlock *block = document->first; block; block = block->next) {
        blocks++;
    }
    const char **scripts = arena_take(arena, MOST_PICTURES * blocks, sizeof *scripts);
    Path folder;
    if (!arena_check(arena, error) || !path_join(&folder, draft->path.text, "plots", error)) {
        return false;
    }
    size_t count = 0;
    for (const ReportBlock *block = document->first; block; block = block->next) {
        Picture pictures[MOST_PICTURES];
        for (size_t i = 0, forms = block_pictures(arena, block, pictures); i < forms; i++) {
            scripts[count++] = arena_text(arena, "%s.gp", pictures[i].name);
            if (!write_inputs(arena, draft, pictures[i], error)) {
                return false;
            }
        }
    }
    Error trouble = {.status = STATUS_OK};
    (void)gnuplot_run(folder.text, scripts, count, gnuplot_limit_s, &trouble);
    if (!load_pictures(document, draft, &trouble, error)) {
        return false;
    }
    if (trouble.status != STATUS_OK) {
        error_set(warning, trouble.status,
                  "%s, so the report lacks plots; install %s, then run 'gnuplot *.gp' in %s/plots",
                  trouble.message,
                  trouble.status == STATUS_UNSUPPORTED
                      ? "it (Debian and Ubuntu: apt install gnuplot-nox)"
                      : "gnuplot 5.2 or later",
                  draft->folder);
        unicode_clean(warning->message);
    }
    return true;
}
