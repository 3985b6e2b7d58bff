// A band for each category, with a lane in it for each series, and the values on the right.
#include "reports/plots/draw/parts.h"

enum {
    USUAL_HEIGHT = 620, // of all bands: a page has room for that
    LEAST_BAND_HEIGHT = 26,
    LEAST_LANE_HEIGHT = 5,
    VALUE_HEIGHT = 11,
    HEADING_HEIGHT = 17,
    LEAST_NAME_WIDTH = 70,
    MOST_NAME_WIDTH = 165,
    VALUE_WIDTH = 48
};

// Where there is no room for a value in each lane, a band has only its greatest.
static bool shows_all_values(const Chart *chart) {
    return chart->category_count * (chart_count_series(chart) * VALUE_HEIGHT + EDGE) <=
           USUAL_HEIGHT;
}

static double band_height(const Chart *chart) {
    const double lane = shows_all_values(chart) ? VALUE_HEIGHT : LEAST_LANE_HEIGHT;
    return fmax(LEAST_BAND_HEIGHT, lane * (double)chart_count_series(chart) + EDGE);
}

// A long label gets a line of its own where the plot has room. Otherwise it loses its middle.
static bool has_label_above(const Chart *chart, size_t index) {
    return !chart->headings[index] &&
           text_pixels(chart->categories[index].label, plain_style) > MOST_NAME_WIDTH &&
           (double)chart->category_count * (band_height(chart) + HEADING_HEIGHT) <= USUAL_HEIGHT;
}

// A category's y: its index, and the room that the headings down to it take.
static double line_of(const Chart *chart, size_t index) {
    double line = (double)index;
    for (size_t i = 0; i <= index; i++) {
        const bool has_line_above = chart->headings[i] || has_label_above(chart, i);
        line += has_line_above ? HEADING_HEIGHT / band_height(chart) : 0;
    }
    return line;
}

// From the middle of the band, in its heights.
static double lane_of(const Chart *chart, size_t series) {
    const double count = (double)chart_count_series(chart);
    double place = 0;
    for (size_t i = 0; i < series; i++) {
        place += chart->series[i].count > 0;
    }
    const double pitch = fmin(VALUE_HEIGHT, (band_height(chart) - EDGE) / count);
    return (place - (count - 1) / 2) * pitch / band_height(chart);
}

static double name_width(const Chart *chart) {
    double widest = LEAST_NAME_WIDTH;
    for (size_t i = 0; i < chart->category_count; i++) {
        const char *label = has_label_above(chart, i) ? "" : chart->categories[i].label;
        widest = fmax(widest, fmax(text_pixels(label, plain_style),
                                   text_pixels(chart->categories[i].shape, small_style)));
    }
    return fmin(widest, MOST_NAME_WIDTH);
}

static void draw_values(Canvas *canvas, size_t category, double middle) {
    const Chart *chart = canvas->picture.chart;
    double values[MOST_SERIES] = {0};
    size_t greatest = 0;
    for (size_t i = 0; i < MOST_SERIES; i++) {
        for (size_t at = 0; at < chart->series[i].count; at++) {
            const ChartPoint *point = &chart->series[i].points[at];
            values[i] = (size_t)point->y == category ? point->x : values[i];
        }
        greatest = values[i] > values[greatest] ? i : greatest;
    }
    const bool shows_all = shows_all_values(chart);
    for (size_t i = 0; i < MOST_SERIES; i++) {
        if (values[i] > 0 && (shows_all || i == greatest)) {
            const double y = middle + (shows_all ? lane_of(chart, i) * band_height(chart) : 0);
            canvas_text(canvas, axis_value_text(chart->x.scale, values[i]).text,
                        (TextStyle){small_style.size, series_colour(i), false},
                        (TextPlace){canvas->width - EDGE, y, INFINITY, ALIGN_RIGHT});
        }
    }
}

// It hides the grid behind it.
static void draw_line_above(Canvas *canvas, const char *text, const char *colour, double bottom) {
    canvas_print(canvas,
                 "set object rectangle from screen 0, %.4f to screen 1, %.4f front noclip fc rgb "
                 "'%s' fs solid noborder\n",
                 1 - (bottom - HEADING_HEIGHT) / canvas->height, 1 - bottom / canvas->height,
                 colour);
    canvas_text(
        canvas, text, plain_style,
        (TextPlace){EDGE, bottom - HEADING_HEIGHT / 2.0, canvas->width - 2 * EDGE, ALIGN_LEFT});
}

static void draw_band(Canvas *canvas, size_t index, Box frame) {
    const Chart *chart = canvas->picture.chart;
    const ChartCategory *category = &chart->categories[index];
    const double height = band_height(chart);
    const double top = frame.top + line_of(chart, index) * height;
    const double middle = top + height / 2;
    const bool is_shaded = index % 2 == 1 && !chart->headings[index];
    const char *label = category->label;
    if (is_shaded) {
        canvas_fill(canvas, (Box){0, top, canvas->width, top + height}, WASH_COLOUR);
    }
    if (chart->headings[index]) {
        draw_line_above(canvas, chart->headings[index], "#e3e8ed", top);
    } else if (has_label_above(chart, index)) {
        draw_line_above(canvas, label, is_shaded ? WASH_COLOUR : "#ffffff", top);
        label = "";
    }
    const double apart = *label && *category->shape ? 6 : 0;
    const double room = frame.left - 2 * EDGE;
    canvas_text(canvas, label, plain_style, (TextPlace){EDGE, middle - apart, room, ALIGN_LEFT});
    canvas_text(canvas, category->shape, small_style,
                (TextPlace){EDGE, middle + apart, room, ALIGN_LEFT});
    draw_values(canvas, index, middle);
}

// Column 7 of the data is 1 where a point is modelled.
static void put_plot(const Canvas *canvas) {
    const Chart *chart = canvas->picture.chart;
    canvas_print(canvas, "plot NaN");
    for (size_t i = 0, block = 0; i < MOST_SERIES; i++) {
        if (chart->series[i].count == 0) {
            continue;
        }
        for (int modelled = 0; modelled <= 1; modelled++) {
            canvas_print(canvas,
                         ", \\\n  data index %zu using ($7==%d ? $3 : NaN):($2%+.3f):($4-$3):(0) "
                         "with vectors nohead ls %zu dt %s",
                         block, modelled, lane_of(chart, i), i + 1, modelled ? "(3,2)" : "1");
        }
        canvas_print(canvas,
                     ", \\\n  data index %zu using 1:($2%+.3f):(%d-$7) with points ls %zu pt "
                     "variable",
                     block++, lane_of(chart, i), series_marker(i), i + 1);
    }
    canvas_print(canvas, "\n");
}

double draw_dots(Canvas *canvas, double top) {
    const Chart *chart = canvas->picture.chart;
    top = draw_key(canvas, top);
    if (!shows_all_values(chart)) {
        canvas_text(canvas, "greatest", small_style,
                    (TextPlace){canvas->width - EDGE, top + 1, INFINITY, ALIGN_RIGHT});
        top += 8;
    }
    const double lines = line_of(chart, chart->category_count - 1) + 1;
    const Box frame = {name_width(chart) + 2 * EDGE + 1, top, canvas->width - VALUE_WIDTH,
                       top + lines * band_height(chart)};
    canvas_frame(canvas, frame);
    canvas_print(canvas, "set yrange [%.3f:-0.5]\n", lines - 0.5);
    for (size_t i = 0; i < chart->category_count; i++) {
        draw_band(canvas, i, frame);
    }
    draw_axis(canvas, AXIS_X, axis_of(chart, AXIS_X, frame), frame);
    put_plot(canvas);
    return frame.bottom + AXIS_HEIGHT;
}

static void write_names(FILE *stream, const Chart *chart, size_t index) {
    const char *heading = "";
    for (size_t i = 0; i <= index; i++) {
        heading = chart->headings[i] ? chart->headings[i] : heading;
    }
    const char *const names[] = {chart->categories[index].shape, chart->categories[index].label,
                                 heading};
    for (size_t i = 0, shown = 0; i < COUNT_OF(names); i++) {
        if (*names[i]) {
            fprintf(stream, "%s%s", shown++ ? ", " : " # ", names[i]);
        }
    }
}

void write_dots(FILE *stream, const Chart *chart) {
    fprintf(stream, "# Columns: x (%s), y (line), " POINT_COLUMNS "\n", chart->x.title);
    for (const ChartSeries *series = chart->series; series < chart->series + MOST_SERIES;
         series++) {
        if (series->count == 0) {
            continue;
        }
        fprintf(stream, "# %s\n", series->name);
        for (size_t i = 0; i < series->count; i++) {
            ChartPoint point = series->points[i];
            const size_t category = (size_t)point.y;
            point.y = line_of(chart, category);
            write_point(stream, point, point.x);
            write_names(stream, chart, category);
            fputc('\n', stream);
        }
        fputs("\n\n", stream);
    }
}
