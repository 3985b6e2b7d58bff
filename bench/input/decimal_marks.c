#include "input/decimal_marks.h"

#include "support/number_text.h"

#include <string.h>

void placed_number_keep_first(PlacedNumber *first, const char *text, size_t line) {
    if (first->line == 0) {
        first->line = line;
        text_copy(first->text.text, sizeof first->text.text, text);
    }
}

void decimal_marks_count(DecimalMarks *marks, const char *text, size_t line) {
    const char *mark = strpbrk(text, ".,");
    if (!mark || strpbrk(mark + 1, ".,")) {
        return;
    }
    if (!number_is_ambiguous(text)) {
        *(*mark == '.' ? &marks->has_point : &marks->has_comma) = true;
        return;
    }
    placed_number_keep_first(*mark == '.' ? &marks->unclear_point : &marks->unclear_comma, text,
                             line);
    if (text[strlen(text) - 1] == '0') {
        placed_number_keep_first(&marks->padded, text, line);
    }
}

void decimal_marks_see(DecimalMarks *marks, const char *number, size_t line) {
    Word copy;
    text_copy(copy.text, sizeof copy.text, number ? number : "");
    char *text = text_trim(copy.text);
    number_ungroup(text);
    decimal_marks_count(marks, text, line);
}

void decimal_marks_see_shape(DecimalMarks *marks, const char *shape, size_t line) {
    const char *condition = shape ? strcasestr(shape, "cond") : NULL;
    const char *equals = condition ? strchr(condition, '=') : NULL;
    decimal_marks_see(marks, equals ? equals + 1 : NULL, line);
}

bool decimal_marks_check(const DecimalMarks *marks, const char *file, Notes *notes, Error *error) {
    const PlacedNumber *number = marks->padded.line > 0 ? &marks->padded : &marks->unclear_point;
    if (number->line == 0) {
        return true;
    }
    if (!marks->has_point && (marks->has_comma || marks->padded.line > 0)) {
        return fail(error,
                    "%s:%zu: '%s' may hold a decimal point or a thousands mark; write digits "
                    "alone, or other than three decimals",
                    file, number->line, number->text.text);
    }
    return notes_add(notes, error,
                     "%s:%zu: the point in '%s' is read as decimal, not as a thousands mark", file,
                     number->line, number->text.text);
}

bool table_check_marks(char *const *numbers, size_t count, Error *error) {
    DecimalMarks marks = {.has_point = false};
    for (size_t i = 0; i < count; i++) {
        decimal_marks_count(&marks, text_trim(numbers[i]), 1);
    }
    const PlacedNumber *number = marks.has_comma ? &marks.unclear_point : &marks.unclear_comma;
    return marks.has_point == marks.has_comma || number->line == 0 ||
           fail(error,
                "'%s' seems to hold a thousands mark, since the row has decimal %s; write digits "
                "alone",
                number->text.text, marks.has_comma ? "commas" : "points");
}
