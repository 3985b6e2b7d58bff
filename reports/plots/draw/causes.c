// Where the bars go. A column has the panels one below the other, and the wide form side by side.
#include "reports/plots/draw/causes.h"

enum {
    DEVICE_LINE = 17,
    PANEL_HEADING = 33,
    PANEL_GAP = 20,
    MOST_NAME_WIDTH = 200,
    MOST_TEXT_WIDTH = 300, // that a panel is widened for
    MOST_OCTAVE_WIDTH = 200,
    MOST_SHRINKING_STEPS = 300
};

// ---- Across

static double name_width(const CauseChart *chart) {
    double widest = 0;
    for (size_t i = 0; i < chart->device_count; i++) {
        widest = fmax(widest, fmax(text_pixels(chart->devices[i].name, bold_style),
                                   text_pixels(chart->devices[i].note, small_style)));
    }
    return fmin(widest, MOST_NAME_WIDTH);
}

// In pixels, with the bars' labels.
static Reach reach_of_panels(Arena *arena, const CausePanel *panels, size_t count, double octave) {
    Reach all = {0, 0};
    for (const CausePanel *panel = panels; panel < panels + count; panel++) {
        for (const CauseBar *bar = panel->bars; bar < panel->bars + panel->count; bar++) {
            const Reach reach = reach_of_bar(bar);
            const Reach labels = reach_of_labels(arena, bar);
            all.left = fmax(all.left, octave * reach.left + labels.left);
            all.right = fmax(all.right, octave * reach.right + labels.right);
        }
    }
    return all;
}

static double text_width(Arena *arena, const CausePanel *panel) {
    double widest = 2 * EDGE + fmax(text_pixels(panel->title, bold_style),
                                    text_pixels(panel->shape, small_style));
    for (const CauseBar *bar = panel->bars; bar < panel->bars + panel->count; bar++) {
        widest = fmax(widest,
                      fmax(causes_width(arena, bar, false), text_pixels(bar->note, small_style)));
    }
    return fmin(widest + 1, MOST_TEXT_WIDTH);
}

// Gives all panels the largest scale at which they fit.
static void place_panels(const Canvas *canvas, PanelPlace *places, size_t count) {
    const CauseChart *chart = canvas->picture.chart->causes;
    const bool is_wide = canvas->picture.is_wide;
    double spare = -1;
    for (int step = 0; spare < 0 && step < MOST_SHRINKING_STEPS; step++) {
        const double octave = MOST_OCTAVE_WIDTH * pow(0.97, step);
        double left = EDGE + (is_wide ? name_width(chart) + PANEL_GAP : 0);
        for (size_t i = 0; i < count; i++) {
            const Reach reach = is_wide
                                    ? reach_of_panels(canvas->arena, &chart->panels[i], 1, octave)
                                    : reach_of_panels(canvas->arena, chart->panels, count, octave);
            const double right =
                left + fmax(reach.left + reach.right, text_width(canvas->arena, &chart->panels[i]));
            places[i] =
                (PanelPlace){&chart->panels[i], left, right, left + reach.left, octave, {0}};
            spare = canvas->width - EDGE - right;
            left = is_wide ? right + PANEL_GAP : left;
        }
    }
    for (size_t i = is_wide ? count - 1 : 0; i < count; i++) {
        places[i].right += spare;
    }
}

// ---- Down

static size_t count_bars(const CausePanel *panel, size_t device) {
    size_t count = 0;
    for (size_t i = 0; i < panel->count; i++) {
        count += panel->bars[i].device == device;
    }
    return count;
}

static double draw_bars_of_device(Canvas *canvas, PanelPlace *place, size_t device, double top) {
    if (count_bars(place->panel, device) == 0) {
        canvas_text(canvas, "no speedup to show", small_style,
                    (TextPlace){place->left, top + bar_line(canvas) / 2.0, INFINITY, ALIGN_LEFT});
        return top + bar_line(canvas);
    }
    for (size_t i = 0; i < place->panel->count; i++) {
        top = place->panel->bars[i].device == device ? draw_bar(canvas, place, i, top) : top;
    }
    return top;
}

static void draw_panel_heading(Canvas *canvas, const PanelPlace *place, double top) {
    const double room = place->right - place->left - 2 * EDGE;
    canvas_fill(canvas, (Box){place->left, top, place->right, top + PANEL_HEADING - 2},
                WASH_COLOUR);
    canvas_text(canvas, place->panel->title, bold_style,
                (TextPlace){place->left + EDGE, top + 9, room, ALIGN_LEFT});
    canvas_text(canvas, place->panel->shape, small_style,
                (TextPlace){place->left + EDGE, top + 22, room, ALIGN_LEFT});
}

// A scale below the bars, with no grid to cross their text.
static void draw_scale(Canvas *canvas, const PanelPlace *place, double y) {
    Reach reach = {0, 1};
    for (size_t i = 0; i < place->panel->count; i++) {
        const Reach own = reach_of_bar(&place->panel->bars[i]);
        reach = (Reach){fmax(reach.left, own.left), fmax(reach.right, own.right)};
    }
    const double left = fmax(place->left, place->origin - place->octave * (reach.left + 0.3));
    const double right = fmin(place->right, place->origin + place->octave * (reach.right + 0.3));
    const Axis axis = {SCALE_RATIO, exp2(fmax((left - place->origin) / place->octave, -900)),
                       exp2(fmin((right - place->origin) / place->octave, 900)), left, right};
    draw_grid(canvas, AXIS_X, axis, (Box){left, y - 4, right, y});
    canvas_line(canvas, (Box){place->left, y, place->right, y}, SOFT_INK);
}

static double draw_in_a_column(Canvas *canvas, PanelPlace *place, double top) {
    const CauseChart *chart = canvas->picture.chart->causes;
    draw_panel_heading(canvas, place, top);
    top += PANEL_HEADING;
    for (size_t i = 0; i < chart->device_count; i++) {
        const CauseDevice *device = &chart->devices[i];
        if (i > 0) {
            canvas_line(canvas, (Box){place->left, top, place->right, top}, RULE_COLOUR);
        }
        if (*device->name) {
            const double y = top + 1 + DEVICE_LINE / 2.0;
            const double room =
                place->right - place->left - text_pixels(device->note, small_style) - CAUSE_GAP;
            canvas_text(canvas, device->name, bold_style,
                        (TextPlace){place->left, y, room, ALIGN_LEFT});
            canvas_text(canvas, device->note, small_style,
                        (TextPlace){place->right, y, INFINITY, ALIGN_RIGHT});
            top += DEVICE_LINE;
        }
        top = draw_bars_of_device(canvas, place, i, top);
    }
    draw_scale(canvas, place, top + EDGE);
    return top + EDGE + TICKS_HEIGHT + 2;
}

static double draw_side_by_side(Canvas *canvas, PanelPlace *places, size_t count, double top) {
    const CauseChart *chart = canvas->picture.chart->causes;
    const double room = name_width(chart);
    for (size_t i = 0; i < count; i++) {
        draw_panel_heading(canvas, &places[i], top);
    }
    top += PANEL_HEADING;
    for (size_t device = 0; device < chart->device_count; device++) {
        if (device > 0) {
            canvas_line(canvas, (Box){EDGE, top, canvas->width - EDGE, top}, RULE_COLOUR);
        }
        top += BAR_GAP;
        canvas_text(canvas, chart->devices[device].name, bold_style,
                    (TextPlace){EDGE, top + bar_line(canvas) / 2.0, room, ALIGN_LEFT});
        canvas_text(canvas, chart->devices[device].note, small_style,
                    (TextPlace){EDGE, top + bar_line(canvas) + TEXT_LINE / 2.0, room, ALIGN_LEFT});
        double bottom = top + bar_line(canvas) + TEXT_LINE + BAR_GAP;
        for (size_t i = 0; i < count; i++) {
            bottom = fmax(bottom, draw_bars_of_device(canvas, &places[i], device, top));
        }
        top = bottom;
    }
    for (size_t i = 0; i < count; i++) {
        draw_scale(canvas, &places[i], top + EDGE);
    }
    return top + EDGE + TICKS_HEIGHT + 2;
}

double draw_causes(Canvas *canvas, double top) {
    const size_t count = min_size(canvas->picture.chart->causes->panel_count, MOST_PANELS);
    const CausePanel *panels = canvas->picture.chart->causes->panels;
    PanelPlace places[MOST_PANELS] = {{.panel = &panels[0]}, {.panel = &panels[1]}};
    place_panels(canvas, places, count);
    top += EDGE;
    if (canvas->picture.is_wide) {
        top = draw_side_by_side(canvas, places, count, top);
    }
    for (size_t i = 0; !canvas->picture.is_wide && i < count; i++) {
        top = draw_in_a_column(canvas, &places[i], top);
    }
    plot_bars(canvas, places, count);
    return top;
}
