// Pictures with two axes: curves, scatter plots, rooflines and trends.
#include "history/time_change.h"
#include "reports/plots/draw/parts.h"

#include <stdlib.h>

enum {
    FRAME_HEIGHT = 200,
    LEFT_MARGIN = 54,
    RIGHT_MARGIN = 14,
    VALUE_WIDTH = 48,
    VALUE_HEIGHT = 11,
    MOST_RUN_TICKS = 7,
    MOST_SHIFT = 5 // of a series along x
};

typedef struct {
    double y; // in pixels; comes first, for order_doubles
    double value;
    size_t series;
} EndValue;

static ChartPoint last_point(const ChartSeries *series) {
    return series->count > 0 ? series->points[series->count - 1] : (ChartPoint){.x = 0};
}

// The values of the curves that reach the right edge. They are moved apart where they would
// overlap.
static void draw_end_values(Canvas *canvas, Axis axis, Box frame) {
    const Chart *chart = canvas->picture.chart;
    EndValue ends[MOST_SERIES];
    size_t count = 0;
    double edge = 0;
    for (size_t i = 0; i < MOST_SERIES; i++) {
        edge = fmax(edge, last_point(&chart->series[i]).x);
    }
    for (size_t i = 0; i < MOST_SERIES; i++) {
        const ChartPoint last = last_point(&chart->series[i]);
        if (last.x == edge) {
            ends[count++] = (EndValue){axis_pixel(axis, last.y), last.y, i};
        }
    }
    qsort(ends, count, sizeof *ends, order_doubles);
    for (size_t i = 0; i < count; i++) {
        const double highest = i > 0 ? ends[i - 1].y + VALUE_HEIGHT : frame.top;
        const double lowest = frame.bottom - (double)(count - i) * VALUE_HEIGHT + EDGE;
        ends[i].y = fmin(fmax(ends[i].y, highest), lowest);
        canvas_text(canvas, axis_value_text(axis.scale, ends[i].value).text,
                    (TextStyle){small_style.size, series_colour(ends[i].series), false},
                    (TextPlace){frame.right + 3, ends[i].y, INFINITY, ALIGN_LEFT});
    }
}

static void draw_trend_axes(Canvas *canvas, Box frame) {
    const Chart *chart = canvas->picture.chart;
    double low = 1 / DEFAULT_THRESHOLD;
    double high = DEFAULT_THRESHOLD;
    for (const ChartSeries *series = chart->series; series < chart->series + MOST_SERIES;
         series++) {
        for (size_t i = 0; i < series->count; i++) {
            low = fmin(low, series->points[i].y);
            high = fmax(high, series->points[i].y);
        }
    }
    const double slack = 0.05 * (high - low);
    const size_t run_count = chart->category_count;
    canvas_print(canvas,
                 "set xrange [0.5:%zu.5]\nset yrange [%.4e:%.4e]\n"
                 "set xtics nomirror scale 0 font 'Arial,10' tc rgb '" SOFT_INK "' ()\n"
                 "set ytics nomirror scale 0 font 'Arial,10' tc rgb '" SOFT_INK "' format '%%gx'\n"
                 "set xtics offset 0, 0.4\nset ytics offset 0.6, 0\n"
                 "set grid xtics ytics back lt 1 lw 0.8 lc rgb '" RULE_COLOUR "'\n"
                 "set arrow from graph 0, first 1 to graph 1, first 1 nohead back lc rgb '" INK
                 "'\n",
                 run_count, low - slack, high + slack);
    for (size_t run = 0; run < run_count; run++) {
        if ((run_count - 1 - run) % divide_up(run_count, MOST_RUN_TICKS) == 0) {
            canvas_print(canvas, "set xtics add (");
            canvas_string(canvas, chart->categories[run].label);
            canvas_print(canvas, " %zu)\n", run + 1);
        }
        if (chart->is_marked[run]) {
            canvas_print(canvas,
                         "set object rectangle from first %zu.5, graph 0 to first %zu.5, graph 1 "
                         "behind fc rgb '#fbe3b0' fs solid noborder\n",
                         run, run + 1);
        }
    }
    draw_axis_title(canvas, AXIS_X, frame);
    draw_axis_title(canvas, AXIS_Y, frame);
}

static bool has_intervals(const Chart *chart) {
    return chart->kind == CHART_CURVES && chart->y.scale == SCALE_RATIO;
}

// A factor of x that sets the series a few pixels apart, so that no interval hides another.
static double shift_of(const Chart *chart, size_t block, Box frame) {
    if (!has_intervals(chart)) {
        return 1;
    }
    const Axis axis = axis_of(chart, AXIS_X, frame);
    const double middle = (double)(chart_count_series(chart) - 1) / 2;
    const double pixels = ((double)block - middle) * MOST_SHIFT / fmax(middle, 2);
    return pow(axis.high / axis.low, pixels / (axis.to - axis.from));
}

// The clauses of `plot` for one series, which is that block of the data. Column 7 is 1 where a
// point is modelled.
static void put_series(const Canvas *canvas, size_t index, size_t block, double shift) {
    const Chart *chart = canvas->picture.chart;
    const size_t style = index + 1;
    const char *dashes = chart->series[index].points[0].modelled ? "(5,3)" : "1";
    const char *source = arena_text(canvas->arena, "data index %zu using", block);
    const char *x = arena_text(canvas->arena, "($1*%.6g)", shift);
    if (has_intervals(chart)) {
        canvas_print(canvas, ", \\\n  %s %s:3:(0):($4-$3) with vectors nohead ls %zu lw 0.7",
                     source, x, style);
    }
    if (chart->kind == CHART_CURVES || chart->kind == CHART_TREND) {
        canvas_print(canvas, ", \\\n  %s %s:2 with lines ls %zu dt %s", source, x, style, dashes);
    }
    if (chart->kind == CHART_ROOFLINE) {
        const double roof = chart->series[index].roof;
        canvas_print(canvas, ", \\\n  (%.6e * x < %.6e ? %.6e * x : %.6e) ls %zu lw 1 dt %s",
                     chart->gbps, roof, chart->gbps, roof, style, dashes);
    }
    if (chart->kind == CHART_ROOFLINE && index != PRECISION_FP32) {
        canvas_print(canvas,
                     ", \\\n  %s 5:6:($1-$5):($2-$6) with vectors head size screen 0.02, 20 fixed "
                     "lw 0.8 lc rgb '" SOFT_INK "'",
                     source);
    }
    canvas_print(canvas, ", \\\n  %s %s:2:(%d-$7) with points ls %zu pt variable", source, x,
                 series_marker(index), style);
}

double draw_curves(Canvas *canvas, double top) {
    const Chart *chart = canvas->picture.chart;
    top = draw_key(canvas, top) + 2;
    const Box frame = {LEFT_MARGIN, top,
                       canvas->width - (chart->kind == CHART_CURVES ? VALUE_WIDTH : RIGHT_MARGIN),
                       top + FRAME_HEIGHT};
    canvas_frame(canvas, frame);
    if (chart->kind == CHART_TREND) {
        draw_trend_axes(canvas, frame);
    } else {
        draw_axis(canvas, AXIS_X, axis_of(chart, AXIS_X, frame), frame);
        draw_axis(canvas, AXIS_Y, axis_of(chart, AXIS_Y, frame), frame);
    }
    if (chart->kind == CHART_CURVES) {
        draw_end_values(canvas, axis_of(chart, AXIS_Y, frame), frame);
    }
    canvas_print(canvas, "plot NaN");
    for (size_t i = 0, block = 0; i < MOST_SERIES; i++) {
        if (chart->series[i].count > 0) {
            put_series(canvas, i, block, shift_of(chart, block, frame));
            block++;
        }
    }
    canvas_print(canvas, "\n");
    return frame.bottom + AXIS_HEIGHT;
}

void write_curves(FILE *stream, const Chart *chart) {
    fprintf(stream, "# Columns: x (%s), y (%s), " POINT_COLUMNS "\n", chart->x.title,
            chart->y.title);
    for (const ChartSeries *series = chart->series; series < chart->series + MOST_SERIES;
         series++) {
        if (series->count == 0) {
            continue;
        }
        fprintf(stream, "# %s\n", series->name);
        for (const ChartPoint *point = series->points; point < series->points + series->count;
             point++) {
            write_point(stream, *point, has_intervals(chart) ? point->y : point->x);
            fputc('\n', stream);
        }
        fputs("\n\n", stream);
    }
}
