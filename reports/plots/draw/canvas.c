#include "reports/plots/draw/canvas.h"

#include "reports/document/wording.h"
#include "support/unicode.h"

enum {
    MOST_COLUMNS_OF_TEXT = 200, // more than fit on any picture
    MOST_PARAGRAPH_LINES = 3
};

void canvas_print(const Canvas *canvas, const char *format, ...) {
    if (canvas->stream) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(canvas->stream, format, arguments);
        va_end(arguments);
    }
}

// One character without a font can black out cairo's whole picture.
static bool may_lack_font(uint32_t code) {
    return code > 0x52f && code != 0x2026;
}

static double character_ems(uint32_t code) {
    static const struct {
        const char *characters;
        double ems;
    } widths[] = {{" ',./:;IJ\\ijl|", 0.32}, {"!()-[]frt", 0.4}, {"\"*?_`cksxyvz", 0.57},
                  {"#%&+<=>@MW^mw~", 0.95},  {"DGHNOQU", 0.78},  {"ABCRSVXZ", 0.69}};
    for (size_t i = 0; code < 0x80 && i < COUNT_OF(widths); i++) {
        if (strchr(widths[i].characters, (int)code)) {
            return widths[i].ems;
        }
    }
    return code < 0x80 ? 0.64 : code < 0x180 ? 0.75 : 1.1;
}

double text_pixels(const char *text, TextStyle style) {
    double ems = 0;
    while (*text) {
        ems += character_ems(unicode_next(&text));
    }
    return ems * style.size * (style.is_bold ? 1.13 : 1);
}

// gnuplot copies "&#x" and "]]>" into SVG as they are, where they are not text.
static bool needs_joiner_after(const char *at) {
    return strncmp(at, "&#", 2) == 0 || strncmp(at, "]>", 2) == 0;
}

// Octal escapes are read after backquotes and macros have been looked for, so they stay text.
// One that starts with 0 takes four digits.
void canvas_string(const Canvas *canvas, const char *text) {
    canvas_print(canvas, "\"");
    for (const char *at = text; *at; at++) {
        if (strchr("\"'`@\\#;$", *at)) {
            canvas_print(canvas, *at < 0100 ? "\\%04o" : "\\%03o", (unsigned)*at);
        } else {
            canvas_print(canvas, "%c", *at);
        }
        canvas_print(canvas, "%s", needs_joiner_after(at) ? "\u2060" : "");
    }
    canvas_print(canvas, "\"");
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

static const char *fit_text(Arena *arena, const char *text, TextStyle style, double room) {
    const char *fitted = text;
    size_t columns = min_size(unicode_width(text), MOST_COLUMNS_OF_TEXT);
    while (columns > 3 && text_pixels(fitted, style) > room) {
        fitted = shorten(arena, text, --columns);
    }
    return fitted;
}

void canvas_text(Canvas *canvas, const char *text, TextStyle style, TextPlace place) {
    static const char *const alignments[] = {"left", "center", "right", "center rotate by 90"};
    if (!canvas->stream || !*text) {
        return;
    }
    text = fit_text(canvas->arena, shorten(canvas->arena, text, MOST_COLUMNS_OF_TEXT), style,
                    place.room);
    for (const char *rest = text; *rest;) {
        canvas->has_rare_text |= may_lack_font(unicode_next(&rest));
    }
    if (canvas->for_cairo) {
        text = fit_text(canvas->arena, with_code_points(canvas->arena, text), style, place.room);
    }
    canvas_print(canvas, "set label ");
    canvas_string(canvas, text);
    canvas_print(canvas, " at screen %.4f, %.4f %s front font 'Arial%s,%g' tc rgb '%s'\n",
                 place.x / canvas->width, 1 - place.y / canvas->height, alignments[place.align],
                 style.is_bold ? " Bold" : "", style.size, style.colour);
}

// The length of as many words as fit, and of one at least.
static size_t first_line(Arena *arena, const char *text, TextStyle style, double room) {
    size_t length = strcspn(text, " ");
    while (text[length]) {
        const size_t longer = length + 1 + strcspn(text + length + 1, " ");
        if (text_pixels(arena_text(arena, "%.*s", (int)longer, text), style) > room) {
            break;
        }
        length = longer;
    }
    return length;
}

double canvas_paragraph(Canvas *canvas, const char *text, TextStyle style, double top) {
    const double room = canvas->width - 2 * EDGE;
    const double pitch = style.size + 4;
    for (size_t line = 1; *text; line++) {
        const size_t length = line < MOST_PARAGRAPH_LINES
                                  ? first_line(canvas->arena, text, style, room)
                                  : strlen(text);
        canvas_text(canvas, arena_text(canvas->arena, "%.*s", (int)length, text), style,
                    (TextPlace){EDGE, top + pitch / 2, room, ALIGN_LEFT});
        text += length + (text[length] == ' ');
        top += pitch;
    }
    return top;
}

static void put_corners(const Canvas *canvas, const char *command, Box box) {
    canvas_print(canvas, "%s from screen %.4f, %.4f to screen %.4f, %.4f", command,
                 box.left / canvas->width, 1 - box.top / canvas->height, box.right / canvas->width,
                 1 - box.bottom / canvas->height);
}

void canvas_fill(const Canvas *canvas, Box box, const char *colour) {
    put_corners(canvas, "set object rectangle", box);
    canvas_print(canvas, " back noclip fc rgb '%s' fs solid noborder\n", colour);
}

void canvas_line(const Canvas *canvas, Box ends, const char *colour) {
    put_corners(canvas, "set arrow", ends);
    canvas_print(canvas, " nohead back lw 0.8 lc rgb '%s'\n", colour);
}

void canvas_frame(const Canvas *canvas, Box box) {
    canvas_print(canvas,
                 "set lmargin at screen %.4f\nset rmargin at screen %.4f\n"
                 "set tmargin at screen %.4f\nset bmargin at screen %.4f\n",
                 box.left / canvas->width, box.right / canvas->width, 1 - box.top / canvas->height,
                 1 - box.bottom / canvas->height);
}
