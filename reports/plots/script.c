// A chart in gnuplot's language. The layout is worked out here, in pixels, because gnuplot only
// guesses at the width of text, and each version guesses differently.
#include "history/time_change.h"
#include "reports/document/wording.h"
#include "reports/plots/gnuplot.h"
#include "support/text.h"
#include "support/unicode.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 520,
    NARROW_WIDTH = 360, // 85 mm in the PDF
    EDGE = 4,
    RIGHT_MARGIN = 22,
    AXIS_MARGIN = 52,
    CURVE_MARGIN = 66,
    CURVE_HEIGHT = 260,
    LINE_HEIGHT = 18,
    CATEGORY_HEIGHT = 32,
    LANE_HEIGHT = 8,
    NARROW_LANE_HEIGHT = 7,
    BAR_HEIGHT = 17,
    CATEGORY_COLUMNS = 37,
    NARROW_CATEGORY_COLUMNS = 19,
    HEADING_COLUMNS = 72,
    NARROW_HEADING_COLUMNS = 51,
    MOST_CATEGORIES_WITH_ONE_SCALE = 10,
    MOST_X_TICKS = 7,
    MOST_Y_TICKS = 11
};

static const double column_pixels = 6.9; // a generous mean for the font below

// For the precisions in their order: Okabe and Ito's colours, then Tol's. A marker's hollow form is
// the number before it.
static const struct {
    const char *colour;
    int marker;
} styles[] = {{"#444444", 7},  {"#0072B2", 5},  {"#D55E00", 9},  {"#009E73", 13},
              {"#CC79A7", 11}, {"#E69F00", 15}, {"#56B4E9", 7},  {"#882255", 5},
              {"#332288", 9},  {"#999933", 11}, {"#AA4499", 13}, {"#117733", 15},
              {"#CC6677", 7},  {"#44AA99", 9},  {"#661100", 13}, {"#888888", 5}};

_Static_assert(COUNT_OF(styles) >= PRECISION_COUNT, "each precision needs a style of its own");

typedef struct {
    FILE *stream;
    Arena *arena;
    const Chart *chart;
    double width, height; // of the whole image
    double left, top;     // where the axes start
    bool for_cairo;
} Canvas;

// One character without a font can black out cairo's whole picture.
static bool may_lack_font(uint32_t code) {
    return code > 0x52f && code != 0x2026;
}

static bool has_rare_character(const char *text) {
    bool found = false;
    while (text && *text) {
        found |= may_lack_font(unicode_next(&text));
    }
    return found;
}

static const char *with_code_points(Arena *arena, const char *text) {
    const char *plain = "";
    while (*text) {
        const char *start = text;
        const uint32_t code = unicode_next(&text);
        plain = may_lack_font(code)
                    ? arena_text(arena, "%s[U+%04X]", plain, (unsigned)code)
                    : arena_text(arena, "%s%.*s", plain, (int)(text - start), start);
    }
    return plain;
}

static void put_string(const Canvas *canvas, const char *text, size_t columns) {
    if (canvas->for_cairo) {
        text = with_code_points(canvas->arena, shorten(canvas->arena, text, columns));
    }
    text = shorten(canvas->arena, text, columns);
    gnuplot_put_string(canvas->stream, text);
}

static void put_label(const Canvas *canvas, const char *text, size_t columns, double x, double y,
                      const char *options) {
    fputs("set label ", canvas->stream);
    put_string(canvas, text, columns);
    fprintf(canvas->stream, " at screen %.4f, %.4f %s\n", x / canvas->width, 1 - y / canvas->height,
            options);
}

static bool has_categories(const Chart *chart) {
    return chart->kind == CHART_DOTS || chart->kind == CHART_BARS;
}

static double category_height(const Chart *chart) {
    if (chart->narrow) {
        return fmax(LINE_HEIGHT, NARROW_LANE_HEIGHT * (double)(chart_count_series(chart) + 1));
    }
    return chart->kind == CHART_BARS
               ? BAR_HEIGHT
               : fmax(CATEGORY_HEIGHT, LANE_HEIGHT * (double)(chart_count_series(chart) + 1));
}

// A category's y: its index, and the room that the headings down to it take.
static double line_of(const Chart *chart, size_t index) {
    double line = (double)index;
    for (size_t i = 0; i <= index; i++) {
        line += chart->headings[i] ? LINE_HEIGHT / category_height(chart) : 0;
    }
    return line;
}

static double count_lines(const Chart *chart) {
    return chart->category_count > 0 ? line_of(chart, chart->category_count - 1) + 1 : 0;
}

static size_t category_columns(const Chart *chart) {
    return chart->narrow ? NARROW_CATEGORY_COLUMNS : CATEGORY_COLUMNS;
}

static double text_pixels(const char *text, size_t most_columns) {
    return column_pixels * (double)min_size(unicode_width(text), most_columns);
}

typedef struct {
    double x, y;
} KeyPlace;

// Flows the key's entries into lines below the headings, and returns where the last line is.
static double place_key(const Chart *chart, double image_width, KeyPlace *places) {
    KeyPlace next = {EDGE, 2 + LINE_HEIGHT * (chart->detail ? 4 : 3)};
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const ChartSeries *series = &chart->series[precision];
        if (series->count > 0) {
            const double width = 26 + text_pixels(series->name, HEADING_COLUMNS);
            if (next.x > EDGE && next.x + width > image_width) {
                next = (KeyPlace){EDGE, next.y + LINE_HEIGHT};
            }
            places[precision] = next;
            next.x += width;
        }
    }
    return next.y;
}

static void put_headings(const Canvas *canvas, const KeyPlace *key) {
    const Chart *chart = canvas->chart;
    put_label(canvas, chart->title, HEADING_COLUMNS, EDGE, 12, "font ',15'");
    put_label(canvas, chart->subtitle, HEADING_COLUMNS, EDGE, 13 + LINE_HEIGHT, "tc rgb '#59626d'");
    if (chart->detail) {
        put_label(canvas, chart->detail, HEADING_COLUMNS, EDGE, 13 + 2 * LINE_HEIGHT, "");
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (chart->series[precision].count > 0) {
            char options[64];
            text_format(options, sizeof options, "point ls %d pt %d offset 0.7, -0.25",
                        (int)precision + 1, styles[precision].marker - chart->modelled);
            put_label(canvas, chart->series[precision].name, HEADING_COLUMNS, key[precision].x + 6,
                      key[precision].y, options);
        }
    }
}

typedef struct {
    double low, high;
} AxisRange;

// A wide interval may run off the plot, so that it does not squeeze every other point.
static AxisRange extent_of(const Chart *chart, char axis) {
    AxisRange extent = {INFINITY, 0};
    for (const ChartSeries *series = chart->series; series < chart->series + PRECISION_COUNT;
         series++) {
        for (const ChartPoint *point = series->points; point < series->points + series->count;
             point++) {
            const double value = axis == 'x' ? point->x : point->y;
            const bool spans = axis == 'x' && is_drawable(point->low) && is_drawable(point->high);
            const double reach = chart->kind == CHART_BARS ? INFINITY : 1.1;
            extent.low = fmin(extent.low, spans ? fmax(point->low, value / reach) : value);
            extent.high = fmax(extent.high, spans ? fmin(point->high, value * reach) : value);
            extent.high = fmax(extent.high, axis == 'y' ? series->roof : 0);
        }
    }
    return extent.high > 0 ? extent : (AxisRange){1, 1};
}

static Word tick_text(AxisScale scale, double value) {
    Word word;
    if (scale == SCALE_RATIO) {
        text_format(word.text, sizeof word.text, value < 1 ? "1/%.0f" : "%.0fx",
                    value < 1 ? 1 / value : value);
    } else if (scale == SCALE_POWERS_OF_10 && value != 1) {
        text_format(word.text, sizeof word.text, "1e%.0f", log10(value));
    } else {
        text_format(word.text, sizeof word.text, value < 1e7 ? "%.0f" : "%.2g", value);
    }
    return word;
}

// A tall plot has its scale at the top as well.
static bool has_upper_scale(const Chart *chart) {
    return has_categories(chart) && chart->category_count > MOST_CATEGORIES_WITH_ONE_SCALE;
}

static void put_axis(const Canvas *canvas, char name, ChartAxis axis) {
    FILE *stream = canvas->stream;
    const AxisRange extent = extent_of(canvas->chart, name);
    const double base = axis.scale == SCALE_POWERS_OF_10 ? 10 : 2;
    int low = (int)floor(log(extent.low) / log(base) + 1e-9);
    int high = (int)ceil(log(extent.high) / log(base) - 1e-9);
    if (axis.scale == SCALE_RATIO) {
        low = low < -1 ? low : -1;
        high = high > 1 ? high : 1;
    } else if (high == low) {
        high++;
    }
    const int most_ticks = name == 'x' ? MOST_X_TICKS : MOST_Y_TICKS;
    const int step = (high - low) / most_ticks + 1;
    const double slack = 0.04 * (high - low);
    fprintf(stream, "set logscale %c\nset %crange [%.4e:%.4e]\nset %ctics nomirror scale 0 ()\n",
            name, name, pow(base, low - slack), fmin(pow(base, high + slack), 1e308), name);
    for (int power = low; power <= high; power++) {
        if (power % step != 0) {
            continue;
        }
        const double value = pow(base, power);
        const Word tick = tick_text(axis.scale, value);
        fprintf(stream, "set %ctics add ('%s' %.6e)\n", name, tick.text, value);
        if (has_upper_scale(canvas->chart)) {
            fprintf(stream,
                    "set label '%s' at %.6e, graph 1 center offset 0, 0.5 tc rgb '#59626d'\n",
                    tick.text, value);
        }
    }
    if (axis.scale == SCALE_RATIO) {
        fputs("set arrow from 1, graph 0 to 1, graph 1 nohead back lc rgb '#1c2128'\n", stream);
    }
}

static void put_trend_axes(FILE *stream, const Chart *chart) {
    double low = 1 / DEFAULT_THRESHOLD;
    double high = DEFAULT_THRESHOLD;
    for (const ChartSeries *series = chart->series; series < chart->series + PRECISION_COUNT;
         series++) {
        for (size_t i = 0; i < series->count; i++) {
            low = fmin(low, series->points[i].y);
            high = fmax(high, series->points[i].y);
        }
    }
    const double slack = 0.05 * (high - low);
    const size_t run_count = chart->category_count;
    fprintf(stream,
            "set xrange [0.5:%zu.5]\nset yrange [%.4e:%.4e]\nset xtics nomirror scale 0 ()\n"
            "set ytics nomirror scale 0 format '%%gx'\n"
            "set arrow from graph 0, first 1 to graph 1, first 1 nohead back lc rgb '#1c2128'\n",
            run_count, low - slack, high + slack);
    for (size_t run = 0; run < run_count; run++) {
        if ((run_count - 1 - run) % divide_up(run_count, MOST_X_TICKS) == 0) {
            fputs("set xtics add (", stream);
            gnuplot_put_string(stream, chart->categories[run].label);
            fprintf(stream, " %zu)\n", run + 1);
        }
        if (chart->is_marked[run]) {
            fprintf(stream,
                    "set object rectangle from first %zu.5, graph 0 to first %zu.5, graph 1 behind "
                    "fc rgb '#fbe3b0' fs solid noborder\n",
                    run, run + 1);
        }
    }
}

static void put_category(const Canvas *canvas, const ChartCategory *category, double middle) {
    static const char small[] = "font ',11' tc rgb '#59626d'";
    const size_t columns = category_columns(canvas->chart);
    if (*category->label && *category->shape) {
        put_label(canvas, category->label, columns, EDGE, middle - 7, "");
        put_label(canvas, category->shape, columns + 4, EDGE, middle + 7, small);
    } else if ((canvas->chart->kind == CHART_BARS || canvas->chart->narrow) && *category->shape) {
        put_label(canvas, category->shape, columns + 4, canvas->chart->narrow ? EDGE : 4 * EDGE,
                  middle, small);
    } else {
        put_label(canvas, *category->label ? category->label : category->shape, columns, EDGE,
                  middle, "");
    }
}

static void put_categories(const Canvas *canvas) {
    const Chart *chart = canvas->chart;
    fprintf(canvas->stream, "set yrange [%.3f:-0.5]\nunset ytics\n", count_lines(chart) - 0.5);
    for (size_t i = 0; i < chart->category_count; i++) {
        const ChartCategory *category = &chart->categories[i];
        const double line = line_of(chart, i);
        const double top = canvas->top + line * category_height(chart);
        if (chart->headings[i]) {
            fprintf(canvas->stream,
                    "set object rectangle from screen 0, first %.3f to screen 1, first %.3f front "
                    "noclip fc rgb '#e9edf1' fs solid noborder\n",
                    line - 0.5 - LINE_HEIGHT / category_height(chart), line - 0.5);
            put_label(canvas, chart->headings[i], NARROW_HEADING_COLUMNS, EDGE,
                      top - LINE_HEIGHT / 2.0, "front");
        }
        if (chart->kind == CHART_BARS ? *category->label != '\0' : !chart->narrow && i % 2 == 0) {
            fprintf(canvas->stream,
                    "set object rectangle from screen 0, first %.1f to graph 1, first %.1f behind "
                    "noclip fc rgb '#f4f6f8' fs solid noborder\n",
                    line - 0.5, line + 0.5);
        }
        put_category(canvas, category, top + category_height(chart) / 2);
    }
}

static double left_margin(const Chart *chart) {
    const size_t columns = category_columns(chart);
    double widest = 0;
    for (size_t i = 0; i < chart->category_count; i++) {
        const ChartCategory *category = &chart->categories[i];
        const double shape = text_pixels(category->shape, columns + 4);
        // Code points take more room than the characters that they stand for.
        widest = fmax(widest, has_rare_character(category->label)
                                  ? INFINITY
                                  : text_pixels(category->label, columns));
        widest = fmax(widest, *category->label ? shape * 11 / 12 : shape);
    }
    return has_categories(chart) ? fmin(widest, column_pixels * (double)columns) + 3 * EDGE
                                 : CURVE_MARGIN;
}

// The clauses of `plot` for one series, which is block `index` of the data. Column 7 is 1 where a
// point is modelled.
static void put_series(FILE *stream, const Chart *chart, Precision precision, size_t index,
                       double lane) {
    const int style = (int)precision + 1;
    const int dashes = chart->modelled ? 2 : 1;
    char source[48];
    text_format(source, sizeof source, ", \\\n  data index %zu using", index);
    if (chart->kind == CHART_BARS) {
        fprintf(stream, "%s 1:2:3:4:($2-0.28):($2+0.28) with boxxyerror ls %d lw 1 fs %s", source,
                style, chart->modelled ? "empty" : "solid");
        return;
    }
    for (int modelled = 0; chart->kind == CHART_DOTS && modelled <= 1; modelled++) {
        fprintf(stream,
                "%s ($7==%d ? $3 : NaN):($2%+.3f):($4-$3):(0) with vectors nohead ls %d dt %s",
                source, modelled, lane, style, modelled ? "(2,2)" : "1");
    }
    if (chart->kind == CHART_CURVES || chart->kind == CHART_TREND) {
        fprintf(stream, "%s 1:2 with lines ls %d dt %d", source, style, dashes);
    }
    if (chart->kind == CHART_ROOFLINE) {
        const double roof = chart->series[precision].roof;
        fprintf(stream, ", \\\n  (%.6e * x < %.6e ? %.6e * x : %.6e) ls %d lw 1 dt %d", chart->gbps,
                roof, chart->gbps, roof, style, dashes);
    }
    if (chart->kind == CHART_ROOFLINE && precision != PRECISION_FP32) {
        fprintf(stream,
                "%s 5:6:($1-$5):($2-$6) with vectors head size screen 0.018, 20 fixed lw 1 lc rgb "
                "'#59626d'",
                source);
    }
    fprintf(stream, "%s 1:($2%+.3f):(%d-$7) with points ls %d pt variable", source, lane,
            styles[precision].marker, style);
}

static void put_plot(FILE *stream, const Chart *chart) {
    const size_t count = chart_count_series(chart);
    fprintf(stream, "data = '%s.dat'\nplot NaN", chart->name);
    size_t index = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (chart->series[precision].count > 0) {
            // Each precision has its own lane in a case's band, so none hides another.
            const double lane = ((double)index - (double)(count - 1) / 2) / (double)(count + 1);
            put_series(stream, chart, precision, index++, chart->kind == CHART_DOTS ? lane : 0);
        }
    }
    fputc('\n', stream);
}

// The same layout at another scale. The factors make each terminal's text and markers match.
static void put_other_formats(const Canvas *canvas) {
    const double cm_per_pixel = 8.5 / NARROW_WIDTH;
    const char *name = canvas->chart->name;
    fprintf(canvas->stream,
            "if (strstrt(GPVAL_TERMINALS, 'pdfcairo') > 0) {\n"
            "  set terminal pngcairo size %.0f, %.0f noenhanced font 'Arial,12' fontscale 1.5 "
            "linewidth 2 dashlength 1\n"
            "  set output '%s.png'\n  set pointsize 2.8\n  replot\n"
            "  set terminal pdfcairo size %.3fcm, %.3fcm noenhanced font 'Arial,12' fontscale 0.5 "
            "linewidth 0.67\n"
            "  set output '%s.pdf'\n  set pointsize 0.75\n  replot\n"
            "}\nunset output\n",
            2 * canvas->width, 2 * canvas->height, name, cm_per_pixel * canvas->width,
            cm_per_pixel * canvas->height, name);
}

static void put_frame(const Canvas *canvas) {
    const char *name = canvas->chart->name;
    fprintf(canvas->stream,
            "# Run `gnuplot %s.gp` in this folder.\n"
            "reset\n"
            "set encoding utf8\n"
            "set terminal svg size %.0f, %.0f noenhanced font 'Arial,12' background '#ffffff'\n"
            "set output '%s.svg'\n"
            "set lmargin at screen %.4f\nset rmargin at screen %.4f\n"
            "set tmargin at screen %.4f\nset bmargin at screen %.4f\n"
            "set border 1 lc rgb '#59626d'\n"
            "set grid xtics ytics back lt 1 lw 0.7 lc rgb '#d9dee4'\n"
            "set clip two\n"
            "set pointsize 0.9\n"
            "unset key\n",
            name, canvas->width, canvas->height, name, canvas->left / canvas->width,
            1 - RIGHT_MARGIN / canvas->width, 1 - canvas->top / canvas->height,
            AXIS_MARGIN / canvas->height);
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        if (canvas->chart->series[precision].count > 0) {
            fprintf(canvas->stream, "set style line %d lc rgb '%s' lw 1.5 pt %d # %s\n",
                    (int)precision + 1, styles[precision].colour, styles[precision].marker,
                    precisions[precision].name);
        }
    }
}

static void put_annotations(const Canvas *canvas, const KeyPlace *key) {
    put_headings(canvas, key);
    const Chart *chart = canvas->chart;
    put_label(canvas, chart->x.title, HEADING_COLUMNS,
              (canvas->left + canvas->width - RIGHT_MARGIN) / 2, canvas->height - 12, "center");
    if (has_categories(chart)) {
        put_axis(canvas, 'x', chart->x);
        put_categories(canvas);
        return;
    }
    put_label(canvas, chart->y.title, HEADING_COLUMNS, 10, canvas->top + CURVE_HEIGHT / 2.0,
              "center rotate by 90");
    if (chart->kind == CHART_TREND) {
        put_trend_axes(canvas->stream, chart);
    } else {
        put_axis(canvas, 'x', chart->x);
        put_axis(canvas, 'y', chart->y);
    }
}

static bool has_rare_text(const Chart *chart) {
    bool found = has_rare_character(chart->subtitle) || has_rare_character(chart->detail);
    for (size_t i = 0; i < chart->category_count; i++) {
        found |= has_rare_character(chart->categories[i].label) ||
                 has_rare_character(chart->headings[i]);
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        found |= has_rare_character(chart->series[precision].name);
    }
    return found;
}

void chart_write_script(FILE *stream, Arena *arena, const Chart *chart) {
    KeyPlace key[PRECISION_COUNT] = {{0, 0}};
    Canvas canvas = {stream, arena, chart, .width = chart->narrow ? NARROW_WIDTH : WIDTH,
                     .left = left_margin(chart)};
    canvas.top = place_key(chart, canvas.width, key) + (has_upper_scale(chart) ? 30 : 16);
    canvas.height =
        canvas.top + AXIS_MARGIN +
        (has_categories(chart) ? count_lines(chart) * category_height(chart) : CURVE_HEIGHT);
    put_frame(&canvas);
    put_annotations(&canvas, key);
    put_plot(stream, chart);
    if (has_rare_text(chart)) {
        canvas.for_cairo = true;
        fputs("unset label\nunset object\nunset arrow\n", stream);
        put_annotations(&canvas, key);
    }
    put_other_formats(&canvas);
}

static void put_point(FILE *stream, const Chart *chart, const ChartPoint *point) {
    const bool spans = is_drawable(point->low) && is_drawable(point->high);
    const double y = has_categories(chart) ? line_of(chart, (size_t)point->y) : point->y;
    fprintf(stream, "%.9g %.9g %.9g %.9g %.9g %.9g %d", point->x, y, spans ? point->low : point->x,
            spans ? point->high : point->x, is_drawable(point->from_x) ? point->from_x : point->x,
            is_drawable(point->from_y) ? point->from_y : y, point->modelled);
    if (has_categories(chart)) {
        const ChartCategory *category = &chart->categories[(size_t)point->y];
        const char *heading = "";
        for (size_t i = 0; i <= (size_t)point->y; i++) {
            heading = chart->headings[i] ? chart->headings[i] : heading;
        }
        const char *const names[] = {category->shape, category->label, heading};
        for (size_t i = 0, shown = 0; i < COUNT_OF(names); i++) {
            if (*names[i]) {
                fprintf(stream, "%s%s", shown++ ? ", " : " # ", names[i]);
            }
        }
    }
    fputc('\n', stream);
}

void chart_write_data(FILE *stream, const Chart *chart) {
    fprintf(stream,
            "# %s\n# %s\n# Columns: x (%s), y (%s), x's low and high ends, an arrow's start, 1 if "
            "modelled\n",
            chart->title, chart->subtitle, chart->x.title,
            has_categories(chart) ? "line" : chart->y.title);
    for (const ChartSeries *series = chart->series; series < chart->series + PRECISION_COUNT;
         series++) {
        if (series->count > 0) {
            fprintf(stream, "# %s\n", series->name);
            for (size_t i = 0; i < series->count; i++) {
                put_point(stream, chart, &series->points[i]);
            }
            fputs("\n\n", stream);
        }
    }
}
