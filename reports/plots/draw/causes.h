// Speedups as bars that start at 1 on a logarithmic scale, so that each cause is a length of its
// own.
#ifndef REPORTS_PLOTS_DRAW_CAUSES_H
#define REPORTS_PLOTS_DRAW_CAUSES_H

#include "reports/plots/draw/parts.h"

enum {
    TEXT_LINE = 13, // below a bar: its causes, or its note
    BAR_GAP = 3,
    LABEL_GAP = 6,
    CAUSE_GAP = 9
};

// Where a panel is, and where its scale has 1.
typedef struct {
    const CausePanel *panel;
    double left, right, origin;
    double octave; // the length of a doubling
    double middles[MOST_BARS];
} PanelPlace;

// How far something reaches to each side of 1.
typedef struct {
    double left, right;
} Reach;

double bar_line(const Canvas *canvas); // the height of a bar's own line
const char *cause_colour(CauseStepKind kind);

Reach reach_of_bar(const CauseBar *bar);                  // in octaves
Reach reach_of_labels(Arena *arena, const CauseBar *bar); // in pixels, beyond that
double causes_width(Arena *arena, const CauseBar *bar, bool is_brief);

// The words round a bar. Notes its place for plot_bars, and returns where it ends.
double draw_bar(Canvas *canvas, PanelPlace *place, size_t index, double top);

// The bars themselves, from the data file.
void plot_bars(const Canvas *canvas, const PanelPlace *places, size_t count);

#endif
