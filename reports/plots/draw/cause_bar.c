// One bar's words: its precision, its speedup and its causes.
#include "reports/document/wording.h"
#include "reports/plots/draw/causes.h"

enum {
    BAR_LINE = 17,
    ROOMY_BAR_LINE = 25,
    MOST_ROOMY_BARS = 6,
    SWATCH_WIDTH = 11
};

static const struct {
    const char *colour, *brief_name;
} cause_styles[STEP_KIND_COUNT] = {[STEP_BYTES] = {"#2b83c6", "bytes"},
                                   [STEP_ARITHMETIC] = {"#ea8a1f", "rate"},
                                   [STEP_TENSOR_CORES] = {"#14a07a", "tensor"},
                                   [STEP_REMAINDER] = {"#8b949e", "rest"}};

static const TextStyle cause_style = {10, INK, false};

const char *cause_colour(CauseStepKind kind) {
    return cause_styles[kind].colour;
}

double bar_line(const Canvas *canvas) {
    const CauseChart *chart = canvas->picture.chart->causes;
    const bool has_room = max_size(chart->panels[0].count, chart->device_count) <= MOST_ROOMY_BARS;
    return canvas->picture.is_wide && has_room ? ROOMY_BAR_LINE : BAR_LINE;
}

static const char *speedup_text(Arena *arena, Speedup speedup) {
    return speedup.ratio < 0.5 ? arena_text(arena, "%s slower", word_ratio(1 / speedup.ratio).text)
                               : arena_text(arena, "%s", word_ratio(speedup.ratio).text);
}

Reach reach_of_bar(const CauseBar *bar) {
    const Speedup speedup = bar->speedup;
    Reach reach = {0, 0};
    if (!isnan(speedup.low + speedup.high)) {
        reach = (Reach){fmax(0, -log2(fmax(speedup.low, speedup.ratio / INTERVAL_REACH))),
                        fmax(0, log2(fmin(speedup.high, speedup.ratio * INTERVAL_REACH)))};
    }
    double reached = 0;
    for (size_t i = 0; i < bar->step_count; i++) {
        reached += log2(bar->steps[i].factor);
        reach = (Reach){fmax(reach.left, -reached), fmax(reach.right, reached)};
    }
    return reach;
}

Reach reach_of_labels(Arena *arena, const CauseBar *bar) {
    return (Reach){LABEL_GAP + text_pixels(bar->precision, plain_style),
                   LABEL_GAP + text_pixels(speedup_text(arena, bar->speedup), bold_style)};
}

static const char *cause_text(Arena *arena, const CauseStep *step, bool is_brief) {
    const char *name = is_brief ? cause_styles[step->kind].brief_name : step->name;
    return step->factor < 0.1 ? arena_text(arena, "%s 1/%.0f", name, 1 / step->factor)
                              : arena_text(arena, "%s %s", name, word_ratio(step->factor).text);
}

double causes_width(Arena *arena, const CauseBar *bar, bool is_brief) {
    double width = -CAUSE_GAP;
    for (const CauseStep *step = bar->steps; step < bar->steps + bar->step_count; step++) {
        width +=
            SWATCH_WIDTH + text_pixels(cause_text(arena, step, is_brief), cause_style) + CAUSE_GAP;
    }
    return width;
}

// Below the start of the bar, or as near to it as the panel allows.
static double start_of_text(const PanelPlace *place, double width) {
    return fmax(place->left, fmin(place->origin, place->right - width));
}

static void draw_cause_names(Canvas *canvas, const PanelPlace *place, const CauseBar *bar,
                             double y) {
    Arena *arena = canvas->arena;
    const bool is_brief = causes_width(arena, bar, false) > place->right - place->left;
    const double width = causes_width(arena, bar, is_brief);
    double x = start_of_text(place, width);
    for (const CauseStep *step = bar->steps; step < bar->steps + bar->step_count; step++) {
        const char *text = cause_text(arena, step, is_brief);
        canvas_fill(canvas, (Box){x, y - 4, x + 8, y + 4}, cause_styles[step->kind].colour);
        canvas_text(canvas, text, cause_style,
                    (TextPlace){x + SWATCH_WIDTH, y, INFINITY, ALIGN_LEFT});
        x += SWATCH_WIDTH + text_pixels(text, cause_style) + CAUSE_GAP;
    }
}

double draw_bar(Canvas *canvas, PanelPlace *place, size_t index, double top) {
    const CauseBar *bar = &place->panel->bars[index];
    const Reach reach = reach_of_bar(bar);
    const double middle = place->middles[index] = top + bar_line(canvas) / 2.0;
    const bool is_loss = bar->speedup.high < 1 || bar->speedup.ratio < 0.5;
    canvas_line(canvas, (Box){place->origin, top, place->origin, top + bar_line(canvas)}, INK);
    canvas_text(canvas, bar->precision, plain_style,
                (TextPlace){place->origin - place->octave * reach.left - LABEL_GAP, middle,
                            INFINITY, ALIGN_RIGHT});
    canvas_text(canvas, speedup_text(canvas->arena, bar->speedup),
                (TextStyle){bold_style.size, is_loss ? ALARM_INK : INK, true},
                (TextPlace){place->origin + place->octave * reach.right + LABEL_GAP, middle,
                            INFINITY, ALIGN_LEFT});
    top += bar_line(canvas);
    draw_cause_names(canvas, place, bar, top + TEXT_LINE / 2.0);
    top += TEXT_LINE;
    canvas_text(canvas, bar->note, small_style,
                (TextPlace){start_of_text(place, text_pixels(bar->note, small_style)),
                            top + TEXT_LINE / 2.0, place->right - place->left, ALIGN_LEFT});
    return top + (*bar->note ? TEXT_LINE : 0) + BAR_GAP;
}
