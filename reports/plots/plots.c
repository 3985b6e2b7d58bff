#include "reports/plots/plots.h"

#include "reports/folder/entry.h"
#include "reports/folder/files.h"
#include "reports/plots/chart.h"
#include "reports/plots/gnuplot.h"
#include "reports/publish/publish.h"
#include "support/folder.h"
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

// The folder's own path has been checked, with room to spare, by writing a script in it.
static Path file_of(Arena *arena, const Path *folder, const char *name, const char *extension) {
    Path path = {""};
    Error unused;
    (void)path_join(&path, folder->text, arena_text(arena, "%s.%s", name, extension), &unused);
    return path;
}

static bool write_inputs(Arena *arena, const Path *folder, const Chart *chart, const char *script,
                         Error *error) {
    Path path;
    FILE *stream = file_create(folder->text, script, &path, error);
    if (!stream) {
        return false;
    }
    chart_write_script(stream, arena, chart);
    if (!file_finish(stream, &path, error)) {
        return false;
    }
    stream = file_create(folder->text, arena_text(arena, "%s.dat", chart->name), &path, error);
    if (!stream) {
        return false;
    }
    chart_write_data(stream, chart);
    return file_finish(stream, &path, error);
}

// gnuplot does not check its writes. Where a picture is not whole, a write of ours to its end tells
// whether the disk is why. Such a picture is removed.
static bool keep_if_whole(Arena *arena, const Path *folder, const char *name, Error *error) {
    static const char filler[1 << 12];
    const FolderEntry picture = entry_read(arena, folder->text, name);
    if (entry_is_whole_picture(&picture)) {
        return true;
    }
    Path path;
    if (!arena_check(arena, error) || !path_join(&path, folder->text, name, error)) {
        return false;
    }
    FILE *stream = fopen(path.text, "ae");
    if (!stream) {
        return fail(error, "cannot write %.400s: %s", path.text, strerror(errno));
    }
    fwrite(filler, 1, sizeof filler, stream);
    return file_finish(stream, &path, error) &&
           (unlink(path.text) == 0 ||
            fail(error, "cannot remove %.400s: %s", path.text, strerror(errno)));
}

static bool keep_whole_pictures(Arena *arena, const Path *folder, const Chart *charts,
                                Error *error) {
    static const char *const forms[] = {"svg", "png", "pdf"};
    for (const Chart *chart = charts; chart; chart = chart->next) {
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            const char *name = arena_text(arena, "%s.%s", chart->name, forms[i]);
            if (!keep_if_whole(arena, folder, name, error)) {
                return false;
            }
        }
    }
    return true;
}

static void collect(Arena *arena, const Path *folder, Figure *figure, Error *trouble) {
    const Path picture = file_of(arena, folder, figure->name, "svg");
    figure->svg = file_read(arena, &picture);
    if (trouble->status == STATUS_OK && !figure->svg) {
        error_set(trouble, STATUS_ERROR, "gnuplot left no whole picture");
    } else if (trouble->status == STATUS_OK &&
               access(file_of(arena, folder, figure->name, "pdf").text, F_OK) != 0) {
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

bool plots_draw(const char *draft, const Plotter *plotter, Document *document, Error *warning,
                Error *error) {
    Arena *arena = document->arena;
    const char **scripts = arena_take(arena, plotter->count + 1, sizeof *scripts);
    Path folder;
    if (!arena_check(arena, error) || !path_join(&folder, draft, "plots", error) ||
        !folder_make(folder.text, error)) {
        return false;
    }
    size_t count = 0;
    for (const Chart *chart = plotter->first; chart; chart = chart->next) {
        scripts[count] = arena_text(arena, "%s.gp", chart->name);
        if (!write_inputs(arena, &folder, chart, scripts[count++], error)) {
            return false;
        }
    }
    Error trouble = {.status = STATUS_OK};
    (void)gnuplot_run(folder.text, scripts, count, gnuplot_limit_s, &trouble);
    if (!keep_whole_pictures(arena, &folder, plotter->first, error)) {
        return false;
    }
    settle_figures(document, &folder, &trouble);
    if (trouble.status != STATUS_OK) {
        error_set(warning, trouble.status,
                  "%s, so the report lacks plots; install %s, then run 'gnuplot *.gp' in %s/plots",
                  trouble.message,
                  trouble.status == STATUS_UNSUPPORTED
                      ? "it (Debian and Ubuntu: apt install gnuplot-nox)"
                      : "gnuplot 5.2 or later",
                  plotter->folder);
        unicode_clean(warning->message);
    }
    return true;
}
