// Text and shapes on a picture, in pixels from its top left corner. The layout is worked out here
// because gnuplot only guesses at the width of text, and each version guesses differently.
#ifndef REPORTS_PLOTS_DRAW_CANVAS_H
#define REPORTS_PLOTS_DRAW_CANVAS_H

#include "reports/document/chart.h"
#include "support/arena.h"

#include <stdio.h>

enum {
    COLUMN_WIDTH = 360, // 85 mm in the PDF, where 10 pixels are 6.7 points
    PAGE_WIDTH = 860,
    EDGE = 4
};

#define INK "#1c2128"
#define SOFT_INK "#505964"
#define ALARM_INK "#b3261e"
#define RULE_COLOUR "#d9dee4"
#define WASH_COLOUR "#f1f4f7"

typedef struct {
    double size;
    const char *colour;
    bool is_bold;
} TextStyle;

static const TextStyle title_style = {13, INK, true};
static const TextStyle plain_style = {11, INK, false};
static const TextStyle bold_style = {11, INK, true};
static const TextStyle soft_style = {11, SOFT_INK, false};
static const TextStyle small_style = {10, SOFT_INK, false};

typedef struct {
    FILE *stream; // NULL while the picture is only being measured
    Arena *arena;
    Picture picture;
    double width, height;
    bool for_cairo;
    bool has_rare_text; // which cairo must be given in another form
} Canvas;

typedef struct {
    double left, top, right, bottom;
} Box;

void canvas_print(const Canvas *canvas, const char *format, ...) PRINTF_LIKE(2);

// In DejaVu Sans, the widest font that stands in for Arial.
double text_pixels(const char *text, TextStyle style);

typedef enum {
    ALIGN_LEFT,
    ALIGN_CENTRE,
    ALIGN_RIGHT,
    ALIGN_UPWARDS // centred, too
} TextAlign;

typedef struct {
    double x, y; // y is the middle of the line
    double room; // text that is wider loses its middle
    TextAlign align;
} TextPlace;

// gnuplot finds nothing but text in these.
void canvas_string(const Canvas *canvas, const char *text);
void canvas_text(Canvas *canvas, const char *text, TextStyle style, TextPlace place);

// Wraps the text to the picture's width, from `top` down. Returns where it ends.
double canvas_paragraph(Canvas *canvas, const char *text, TextStyle style, double top);

// Behind the plot.
void canvas_fill(const Canvas *canvas, Box box, const char *colour);
void canvas_line(const Canvas *canvas, Box ends, const char *colour);

// Puts the axes round the box.
void canvas_frame(const Canvas *canvas, Box box);

#endif
