// How series are told apart.
#include "reports/plots/draw/parts.h"

enum {
    KEY_LINE_HEIGHT = 15,
    KEY_MARKER_WIDTH = 14,
    KEY_GAP = 9
};

// Okabe and Ito's colours, then Tol's.
static const struct {
    const char *colour;
    int marker;
} styles[MOST_SERIES] = {{"#444444", 7},  {"#0072B2", 5},  {"#D55E00", 9},  {"#009E73", 13},
                         {"#CC79A7", 11}, {"#E69F00", 15}, {"#332288", 7},  {"#CC6677", 5},
                         {"#117733", 9},  {"#56B4E9", 11}, {"#AA4499", 13}, {"#999933", 15},
                         {"#882255", 7},  {"#44AA99", 9},  {"#661100", 13}, {"#888888", 5}};

const char *series_colour(size_t index) {
    return styles[index].colour;
}

int series_marker(size_t index) {
    return styles[index].marker;
}

static bool is_all_modelled(const ChartSeries *series) {
    for (size_t i = 0; i < series->count; i++) {
        if (!series->points[i].modelled) {
            return false;
        }
    }
    return true;
}

double draw_key(Canvas *canvas, double top) {
    const double room = canvas->width - 2 * EDGE - KEY_MARKER_WIDTH;
    double x = EDGE;
    double y = top + 2 + KEY_LINE_HEIGHT / 2.0;
    for (size_t i = 0; i < MOST_SERIES; i++) {
        const ChartSeries *series = &canvas->picture.chart->series[i];
        if (series->count == 0) {
            continue;
        }
        const double width = KEY_MARKER_WIDTH + text_pixels(series->name, plain_style);
        if (x > EDGE && x + width > canvas->width - EDGE) {
            x = EDGE;
            y += KEY_LINE_HEIGHT;
        }
        canvas_print(canvas,
                     "set style line %zu lc rgb '%s' lw 1.3 pt %d\n"
                     "set label '' at screen %.4f, %.4f point ls %zu pt %d\n",
                     i + 1, styles[i].colour, styles[i].marker, (x + 5) / canvas->width,
                     1 - y / canvas->height, i + 1, styles[i].marker - is_all_modelled(series));
        canvas_text(canvas, series->name, plain_style,
                    (TextPlace){x + KEY_MARKER_WIDTH, y, room, ALIGN_LEFT});
        x += width + KEY_GAP;
    }
    return y + KEY_LINE_HEIGHT / 2.0 + 6;
}

void write_point(FILE *stream, ChartPoint point, double unsure_value) {
    const bool spans = is_drawable(point.low) && is_drawable(point.high);
    fprintf(stream, "%.9g %.9g %.9g %.9g %.9g %.9g %d", point.x, point.y,
            spans ? point.low : unsure_value, spans ? point.high : unsure_value,
            is_drawable(point.from_x) ? point.from_x : point.x,
            is_drawable(point.from_y) ? point.from_y : point.y, point.modelled);
}
