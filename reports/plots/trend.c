#include "reports/plots/trend.h"

#include "reports/gate/words.h"
#include "reports/plots/gnuplot.h"

#include <string.h>

enum {
    MOST_TICKS = 7
};

_Static_assert((int)MOST_NIGHTS <= (int)MOST_POINTS, "a series has a point for each night");

// Of "2031-05-17T02:30:00Z", the day, or the hour where all fall on one day.
static const char *night_label(Arena *arena, const Trend *trend, size_t night) {
    const char *stamp = trend->timestamps[night];
    if (strlen(stamp) != strlen("2031-05-17T02:30:00Z")) {
        return arena_text(arena, "%zu", night + 1);
    }
    const bool is_one_day = strncmp(trend->timestamps[0], trend->timestamps[trend->nights - 1],
                                    strlen("2031-05-17")) == 0;
    return arena_text(arena, "%.5s",
                      stamp + (is_one_day ? strlen("2031-05-17T") : strlen("2031-")));
}

static void add_night(Chart *chart, const Course *courses, size_t count, size_t night) {
    double logarithms[PRECISION_COUNT] = {0};
    size_t counts[PRECISION_COUNT] = {0};
    for (const Course *course = courses; course < courses + count; course++) {
        const Precision precision = course->track->latest->precision;
        if (course->rows[night]) {
            logarithms[precision] += log(course->relative[night]);
            counts[precision]++;
        }
        chart->is_marked[night] |= course->change[night] > 0;
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        Series *series = &chart->series[precision];
        if (counts[precision] > 0) {
            series->points[series->count++] =
                (Point){.x = (double)night + 1,
                        .y = exp(logarithms[precision] / (double)counts[precision])};
        }
    }
}

Chart *chart_of_trend(Arena *arena, const Trend *trend, const Course *courses, size_t count) {
    Chart *chart = arena_take(arena, 1, sizeof *chart);
    if (!chart) {
        return NULL;
    }
    *chart = (Chart){.kind = CHART_TREND,
                     .x = {.title = "runs, by their start in UTC"},
                     .y = {.title = "time over its first level"},
                     .category_count = trend->nights};
    for (size_t night = 0; night < trend->nights; night++) {
        chart->categories[night] = (Category){night_label(arena, trend, night), ""};
        add_night(chart, courses, count, night);
    }
    for (const Course *course = courses; course < courses + count; course++) {
        chart->series[course->track->latest->precision].name =
            track_precision(arena, course->track);
    }
    return chart;
}

void chart_write_trend_axes(FILE *stream, const Chart *chart) {
    double low = 1 / DEFAULT_THRESHOLD;
    double high = DEFAULT_THRESHOLD;
    for (const Series *series = chart->series; series < chart->series + PRECISION_COUNT; series++) {
        for (size_t i = 0; i < series->count; i++) {
            low = fmin(low, series->points[i].y);
            high = fmax(high, series->points[i].y);
        }
    }
    const double slack = 0.05 * (high - low);
    const size_t nights = chart->category_count;
    fprintf(stream,
            "set xrange [0.5:%zu.5]\nset yrange [%.4e:%.4e]\nset xtics nomirror scale 0 ()\n"
            "set ytics nomirror scale 0 format '%%gx'\n"
            "set arrow from graph 0, first 1 to graph 1, first 1 nohead back lc rgb '#1c2128'\n",
            nights, low - slack, high + slack);
    for (size_t night = 0; night < nights; night++) {
        if ((nights - 1 - night) % divide_up(nights, MOST_TICKS) == 0) {
            fputs("set xtics add (", stream);
            gnuplot_put_string(stream, chart->categories[night].label);
            fprintf(stream, " %zu)\n", night + 1);
        }
        if (chart->is_marked[night]) {
            fprintf(stream,
                    "set object rectangle from first %zu.5, graph 0 to first %zu.5, graph 1 behind "
                    "fc rgb '#fbe3b0' fs solid noborder\n",
                    night, night + 1);
        }
    }
}
