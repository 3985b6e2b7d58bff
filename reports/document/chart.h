// What a plot shows, apart from how it is drawn.
#ifndef REPORTS_DOCUMENT_CHART_H
#define REPORTS_DOCUMENT_CHART_H

#include "core/precision.h"

#include <math.h>

enum {
    MOST_POINTS = 40, // in a series, so that a plot of any run stays readable
    MOST_CATEGORIES = MOST_POINTS + 8 * PRECISION_COUNT // a precision's factors take eight bars
};

// 0 or NaN means absent: nearly every axis is logarithmic.
typedef struct {
    double x, y;
    double low, high;      // x's interval, or a bar's ends
    double from_x, from_y; // where an arrow to it starts
    bool modelled;
} ChartPoint;

typedef struct {
    const char *name;
    double roof; // on a roofline, the precision's peak in GFLOP/s
    ChartPoint points[MOST_POINTS];
    size_t count;
} ChartSeries;

typedef enum {
    SCALE_RATIO, // logarithmic, and always takes in 1
    SCALE_POWERS_OF_2,
    SCALE_POWERS_OF_10
} AxisScale;

typedef struct {
    const char *title;
    AxisScale scale;
} ChartAxis;

typedef struct {
    const char *label, *shape;
} ChartCategory;

// In the first two, y is an index into the categories.
typedef enum {
    CHART_DOTS,
    CHART_BARS,
    CHART_CURVES,
    CHART_SCATTER,
    CHART_ROOFLINE,
    CHART_TREND // its axes are linear, and x counts the categories from 1
} ChartKind;

typedef struct {
    ChartKind kind;
    bool narrow;      // for a column of 85 mm
    bool modelled;    // all of it
    double gbps;      // on a roofline, the slope
    const char *name; // of its files
    const char *title, *subtitle;
    const char *detail; // a third line of heading, or NULL
    const char *caption;
    ChartAxis x, y;
    ChartCategory categories[MOST_CATEGORIES];
    const char *headings[MOST_CATEGORIES]; // a full line above that category, or NULL
    bool is_marked[MOST_CATEGORIES];       // in a trend
    size_t category_count;
    ChartSeries series[PRECISION_COUNT];
} Chart;

static inline bool is_drawable(double value) {
    return isfinite(value) && value > 0;
}

static inline void chart_add_point(Chart *chart, Precision precision, ChartPoint point) {
    ChartSeries *series = &chart->series[precision];
    point.modelled |= chart->modelled;
    series->name = series->name ? series->name : precisions[precision].name;
    series->points[series->count++] = point;
}

static inline size_t chart_count_series(const Chart *chart) {
    size_t count = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        count += chart->series[precision].count > 0;
    }
    return count;
}

#endif
