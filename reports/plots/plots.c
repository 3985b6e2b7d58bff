#include "reports/plots/plots.h"

#include "reports/plots/chart.h"
#include "reports/plots/gnuplot.h"
#include "reports/publish/publish.h"
#include "support/unicode.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const double gnuplot_limit_s = 120;

void plots_add(Plotter *plotter, Document *document, Chart *charts) {
    *(plotter->last ? &plotter->last->next : &plotter->first) = charts;
    for (Chart *chart = charts; chart; chart = chart->next) {
        document_add_figure(document, (Figure){chart->name, NULL, chart->title, chart->caption});
        plotter->last = chart;
        plotter->count++;
    }
}

void add_summary_plot(Plotter *plotter, Document *document, const Study *study) {
    document_add_fold(document, PRIORITY_ESSENTIAL, "Summary figures");
    plots_add(plotter, document, chart_of_study(document->arena, study));
    plots_add(plotter, document, chart_across_devices(document->arena, study));
}

void add_device_plots(Plotter *plotter, Document *document, const DeviceResults *device) {
    Chart *charts = charts_of_device(document->arena, device, document->prefix);
    if (charts) {
        document_add_fold(document, PRIORITY_HIGH, "Plots");
        plots_add(plotter, document, charts);
    }
}

static const char *file_of(Arena *arena, const char *plot, const char *ending) {
    return arena_text(arena, "plots/%s%s", plot, ending);
}

static bool write_inputs(Arena *arena, Draft *draft, const Chart *chart, Error *error) {
    FILE *stream = draft_open(draft, file_of(arena, chart->name, ".gp"), error);
    if (!stream) {
        return false;
    }
    chart_write_script(stream, arena, chart);
    if (!draft_close(draft, stream, error)) {
        return false;
    }
    stream = draft_open(draft, file_of(arena, chart->name, ".dat"), error);
    if (!stream) {
        return false;
    }
    chart_write_data(stream, chart);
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

static bool keep_whole_pictures(Arena *arena, Draft *draft, const Chart *charts, Error *error) {
    for (const Chart *chart = charts; chart; chart = chart->next) {
        for (size_t i = 0; i < COUNT_OF(picture_endings); i++) {
            const char *name = file_of(arena, chart->name, picture_endings[i]);
            if (!keep_if_whole(arena, draft, name, error)) {
                return false;
            }
        }
    }
    return true;
}

static void collect(Arena *arena, const Path *folder, Figure *figure, Error *trouble) {
    figure->svg = file_read(arena, folder->text, file_of(arena, figure->name, ".svg")).bytes;
    if (trouble->status == STATUS_OK && !figure->svg) {
        error_set(trouble, STATUS_ERROR, "gnuplot left no whole picture");
    } else if (trouble->status == STATUS_OK &&
               file_type(folder->text, file_of(arena, figure->name, ".pdf")) == FILE_ABSENT) {
        error_set(trouble, STATUS_ERROR, "this gnuplot has no cairo, which PNG and PDF need");
    }
}

static void settle_figures(Document *document, const Path *folder, Error *trouble) {
    for (Block *previous = NULL, *block = document->first; block; block = block->next) {
        if (block->kind == BLOCK_FIGURE) {
            collect(document->arena, folder, &block->figure, trouble);
        }
        if (previous && block->kind == BLOCK_FIGURE && !block->figure.svg) {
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
}

bool plots_draw(Draft *draft, const Plotter *plotter, Document *document, Error *warning,
                Error *error) {
    Arena *arena = document->arena;
    const char **scripts = arena_take(arena, plotter->count + 1, sizeof *scripts);
    Path folder;
    if (!arena_check(arena, error) || !path_join(&folder, draft->path.text, "plots", error)) {
        return false;
    }
    size_t count = 0;
    for (const Chart *chart = plotter->first; chart; chart = chart->next) {
        scripts[count++] = arena_text(arena, "%s.gp", chart->name);
        if (!write_inputs(arena, draft, chart, error)) {
            return false;
        }
    }
    Error trouble = {.status = STATUS_OK};
    (void)gnuplot_run(folder.text, scripts, count, gnuplot_limit_s, &trouble);
    if (!keep_whole_pictures(arena, draft, plotter->first, error)) {
        return false;
    }
    settle_figures(document, &draft->path, &trouble);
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
