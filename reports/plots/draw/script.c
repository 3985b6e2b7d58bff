#include "reports/plots/draw/script.h"

#include "reports/plots/draw/parts.h"

static const struct {
    double (*draw)(Canvas *canvas, double top);
    void (*write)(FILE *stream, const Chart *chart);
} kinds[] = {
    [CHART_DOTS] = {draw_dots, write_dots},         [CHART_CAUSES] = {draw_causes, write_causes},
    [CHART_CURVES] = {draw_curves, write_curves},   [CHART_SCATTER] = {draw_curves, write_curves},
    [CHART_ROOFLINE] = {draw_curves, write_curves}, [CHART_TREND] = {draw_curves, write_curves}};

// Returns the picture's height.
static double draw(Canvas *canvas) {
    const Chart *chart = canvas->picture.chart;
    canvas_print(canvas,
                 "reset\nunset key\nunset border\nunset tics\nset clip two\nset pointsize 0.7\n"
                 "data = '%s.dat'\n",
                 canvas->picture.name);
    double top = canvas_paragraph(canvas, chart->title, title_style, 2);
    if (canvas->picture.is_wide) {
        canvas_text(canvas, chart->subtitle, soft_style,
                    (TextPlace){canvas->width - EDGE, top - 8, canvas->width / 2, ALIGN_RIGHT});
    } else {
        top = canvas_paragraph(canvas, chart->subtitle, soft_style, top);
    }
    top = canvas_paragraph(canvas, chart->detail ? chart->detail : "", plain_style, top);
    return ceil(kinds[chart->kind].draw(canvas, top));
}

// The same layout at another scale. The factors make each terminal's text and markers match.
static void put_other_formats(const Canvas *canvas) {
    const double cm_per_pixel = 8.5 / COLUMN_WIDTH;
    const char *name = canvas->picture.name;
    canvas_print(
        canvas,
        "if (strstrt(GPVAL_TERMINALS, 'pdfcairo') > 0) {\n"
        "  set terminal pngcairo size %.0f, %.0f noenhanced font 'Arial,12' fontscale 1.5 "
        "linewidth 2 dashlength 2\n"
        "  set output '%s.png'\n  set pointsize 2.1\n  replot\n"
        "  set terminal pdfcairo size %.3fcm, %.3fcm noenhanced font 'Arial,12' fontscale 0.5 "
        "linewidth 0.67 dashlength 2\n"
        "  set output '%s.pdf'\n  set pointsize 0.62\n  replot\n"
        "}\nunset output\n",
        2 * canvas->width, 2 * canvas->height, name, cm_per_pixel * canvas->width,
        cm_per_pixel * canvas->height, name);
}

void picture_write_script(FILE *stream, Arena *arena, Picture picture) {
    Canvas canvas = {.arena = arena,
                     .picture = picture,
                     .width = picture.is_wide ? PAGE_WIDTH : COLUMN_WIDTH,
                     .height = 1};
    canvas.height = draw(&canvas);
    canvas.stream = stream;
    canvas_print(
        &canvas,
        "# Run `gnuplot %s.gp` in this folder.\n"
        "set encoding utf8\n"
        "set terminal svg size %.0f, %.0f noenhanced font 'Arial,12' background '#ffffff'\n"
        "set output '%s.svg'\n",
        picture.name, canvas.width, canvas.height, picture.name);
    draw(&canvas);
    if (canvas.has_rare_text) {
        canvas.for_cairo = true;
        canvas_print(&canvas, "unset output\nset terminal unknown\n");
        draw(&canvas);
    }
    put_other_formats(&canvas);
}

void picture_write_data(FILE *stream, Arena *arena, Picture picture) {
    const Chart *chart = picture.chart;
    fprintf(stream, "# %s\n# %s\n", chart->title,
            chart->detail ? arena_text(arena, "%s; %s", chart->subtitle, chart->detail)
                          : chart->subtitle);
    kinds[chart->kind].write(stream, chart);
}
