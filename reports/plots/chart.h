// What a plot shows, apart from how it is drawn.
#ifndef REPORTS_PLOTS_CHART_H
#define REPORTS_PLOTS_CHART_H

#include "reports/analysis/comparison.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_POINTS = 40 // in a series, so that a plot of any run stays readable
};

// 0 or NaN means absent: nearly every axis is logarithmic.
typedef struct {
    double x, y;
    double low, high;      // x's interval, or a bar's ends
    double from_x, from_y; // where an arrow to it starts
    bool modelled;
} Point;

typedef struct {
    const char *name;
    double roof; // on a roofline, the precision's peak in GFLOP/s
    Point points[MOST_POINTS];
    size_t count;
} Series;

typedef enum {
    SCALE_RATIO, // logarithmic, and always takes in 1
    SCALE_POWERS_OF_2,
    SCALE_POWERS_OF_10
} Scale;

typedef struct {
    const char *title;
    Scale scale;
} ChartAxis;

typedef struct {
    const char *label, *shape;
} Category;

// In the first two, y is an index into the categories.
typedef enum {
    CHART_DOTS,
    CHART_BARS,
    CHART_CURVES,
    CHART_SCATTER,
    CHART_ROOFLINE,
    CHART_TREND // its axes are linear, and x counts the categories from 1
} ChartKind;

typedef struct Chart {
    struct Chart *next;
    ChartKind kind;
    bool narrow;      // for a column of 85 mm
    bool modelled;    // all of it
    double gbps;      // on a roofline, the slope
    const char *name; // of its files
    const char *title, *subtitle;
    const char *detail; // a third line of heading, or NULL
    const char *caption;
    ChartAxis x, y;
    Category categories[MOST_POINTS];
    const char *headings[MOST_POINTS]; // a full line above that category, or NULL
    bool is_marked[MOST_POINTS];       // in a trend
    size_t category_count;
    Series series[PRECISION_COUNT];
} Chart;

// A list of those that have something to show. `prefix` starts their names.
Chart *charts_of_device(Arena *arena, const DeviceResults *device, const char *prefix);

static inline bool is_drawable(double value) {
    return isfinite(value) && value > 0;
}

// There always is one, unless the pool fails.
Chart *chart_of_study(Arena *arena, const Study *study);

// NULL where no two devices have a speedup on one of the cases that it tries.
Chart *chart_across_devices(Arena *arena, const Study *study);

// A script NAME.gp that draws NAME.svg, .png and .pdf from NAME.dat. The caller checks the stream.
void chart_write_script(FILE *stream, Arena *arena, const Chart *chart);
void chart_write_data(FILE *stream, const Chart *chart);

#endif
