// The data file of a picture of causes, and the `plot` command that reads it.
#include "reports/plots/draw/causes.h"

typedef void BarWriter(FILE *stream, const char *start, const CauseBar *bar, const char *names);

static void write_steps(FILE *stream, const char *start, const CauseBar *bar, const char *names) {
    double reached = 1;
    double least = 1;
    double most = 1;
    for (const CauseStep *step = bar->steps; step < bar->steps + bar->step_count; step++) {
        const double end = reached * step->factor;
        const bool goes_back = step->factor < 1 ? least < reached : most > reached;
        fprintf(stream, "%s %d %.9g %.9g %.9g %d # %s: %s\n", start, (int)step->kind, step->factor,
                reached, end, goes_back, names, step->name);
        reached = end;
        least = fmin(least, end);
        most = fmax(most, end);
    }
}

static void write_speedup(FILE *stream, const char *start, const CauseBar *bar, const char *names) {
    const Speedup speedup = bar->speedup;
    fprintf(stream, "%s %.9g %.9g %.9g # %s\n", start, speedup.ratio,
            fmin(speedup.low, speedup.ratio), fmax(speedup.high, speedup.ratio), names);
}

static void write_bars(FILE *stream, const CauseChart *chart, BarWriter *write) {
    for (size_t index = 0, number = 1; index < chart->panel_count; index++) {
        const CausePanel *panel = &chart->panels[index];
        for (const CauseBar *bar = panel->bars; bar < panel->bars + panel->count; bar++) {
            const CauseDevice *device = &chart->devices[bar->device];
            Word start;
            char names[512];
            text_format(start.text, sizeof start.text, "%zu %zu %d", index + 1, number++,
                        device->modelled);
            text_format(names, sizeof names, "%s%s%s, %s", device->name, *device->name ? ", " : "",
                        bar->precision, *bar->note ? bar->note : panel->shape);
            write(stream, start.text, bar, names);
        }
    }
}

void write_causes(FILE *stream, const Chart *chart) {
    fputs(
        "# Columns: panel, bar, 1 if modelled, cause, its factor, the product before it and after "
        "it, 1 if it goes back\n",
        stream);
    write_bars(stream, chart->causes, write_steps);
    fputs("\n\n# Columns: panel, bar, 1 if modelled, speedup, the interval's low and high ends\n",
          stream);
    write_bars(stream, chart->causes, write_speedup);
}

static void put_arrays(const Canvas *canvas, const PanelPlace *places, size_t count) {
    canvas_print(canvas, "array origin[%d]\narray middle[%d]\n", MOST_PANELS,
                 MOST_PANELS * MOST_BARS);
    for (size_t panel = 0, number = 1; panel < count; panel++) {
        canvas_print(canvas, "origin[%zu] = %.1f\n", panel + 1, places[panel].origin);
        for (size_t i = 0; i < places[panel].panel->count; i++) {
            canvas_print(canvas, "middle[%zu] = %.1f\n", number++, places[panel].middles[i]);
        }
    }
}

// A cause that takes back some of the others is thinner, so that it hides none of them.
void plot_bars(const Canvas *canvas, const PanelPlace *places, size_t count) {
    canvas_frame(canvas, (Box){0, 0, canvas->width, canvas->height});
    put_arrays(canvas, places, count);
    const double half = bar_line(canvas) / 2 - 2;
    canvas_print(canvas,
                 "set xrange [0:%.0f]\nset yrange [%.0f:0]\n"
                 "across(ratio) = origin[int(column(1))] + %.4f * log(ratio) / log(2)\n"
                 "down(offset) = middle[int(column(2))] + offset\n"
                 "near(end) = end > %g * column(4) ? %g * column(4) : end < column(4) / %g ? "
                 "column(4) / %g : end\nplot NaN",
                 canvas->width, canvas->height, places->octave, INTERVAL_REACH, INTERVAL_REACH,
                 INTERVAL_REACH, INTERVAL_REACH);
    for (int cause = 0; cause < STEP_KIND_COUNT; cause++) {
        for (int modelled = 0; modelled <= 1; modelled++) {
            canvas_print(
                canvas,
                ", \\\n  data index 0 using ($3==%d && $4==%d ? across($6) : NaN):(down(0))"
                ":(across($6)):(across($7)):(down($8==1 ? %.1f : -%.1f)):(down(%.1f)) with "
                "boxxyerror lc rgb '%s' lw 1 %s",
                modelled, cause, half / 4, half, half, cause_colour((CauseStepKind)cause),
                modelled ? "dt (4,2) fs solid 0.55 border" : "fs solid noborder");
        }
    }
    for (int end = 5; end <= 6; end++) {
        for (int is_cut = 0; is_cut <= 1; is_cut++) {
            canvas_print(canvas,
                         ", \\\n  data index 1 using ((near($%d) != $%d) == %d ? across($4) : NaN)"
                         ":(down(0)):(across(near($%d)) - across($4)):(0) with vectors %s lw 1 "
                         "lc rgb '" INK "'",
                         end, end, is_cut, end, is_cut ? "head size first 5, 30 fixed" : "nohead");
        }
    }
    canvas_print(canvas,
                 ", \\\n  data index 1 using (across($4)):(down(0)) with points pt 7 lc rgb '" INK
                 "'\n");
}
