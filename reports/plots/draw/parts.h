// The kinds of picture, and what they share.
#ifndef REPORTS_PLOTS_DRAW_PARTS_H
#define REPORTS_PLOTS_DRAW_PARTS_H

#include "reports/plots/draw/canvas.h"
#include "support/text.h"

// Each draws from `top` down, ends with gnuplot's `plot`, and returns the picture's height.
double draw_dots(Canvas *canvas, double top);
double draw_curves(Canvas *canvas, double top); // also scatter plots, rooflines and trends
double draw_causes(Canvas *canvas, double top);

void write_dots(FILE *stream, const Chart *chart);
void write_curves(FILE *stream, const Chart *chart);
void write_causes(FILE *stream, const Chart *chart);

// ---- Axes

// Logarithmic. It takes the value `low` to the pixel `from`, and `high` to `to`.
typedef struct {
    AxisScale scale;
    double low, high;
    double from, to;
} Axis;

typedef enum {
    AXIS_X,
    AXIS_Y
} AxisName;

Axis axis_of(const Chart *chart, AxisName name, Box frame); // wide enough for every series
double axis_pixel(Axis axis, double value);
Word axis_value_text(AxisScale scale, double value);

// Grid lines across the frame, and their values left of it or below it.
void draw_grid(Canvas *canvas, AxisName name, Axis axis, Box frame);

// Also gnuplot's own range, the line at 1 of a ratio, and the axis's title.
void draw_axis(Canvas *canvas, AxisName name, Axis axis, Box frame);
void draw_axis_title(Canvas *canvas, AxisName name, Box frame);

enum {
    TICKS_HEIGHT = 20,
    AXIS_HEIGHT = 40 // with its title
};

// ---- Series

const char *series_colour(size_t index);
int series_marker(size_t index); // its hollow form is the number before it

// Defines each series's line style, and draws the key. Returns where that ends.
double draw_key(Canvas *canvas, double top);

// A line of the data file, without its end.
void write_point(FILE *stream, ChartPoint point, double unsure_value);

#define POINT_COLUMNS "the interval's low and high ends, an arrow's start, 1 if modelled"

#endif
