#include "input/arrays/first_row.h"

#include "support/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

void first_row_see_cells(FirstRow *first, char *const *cells, size_t count) {
    bool rest_is_whole = true;
    for (size_t i = 1; i < count; i++) {
        rest_is_whole &= !cells[i][strspn(cells[i], DIGITS)];
    }
    const char *end = count > 0 ? cells[0] + strspn(cells[0], DIGITS) : "";
    first->is_whole = rest_is_whole && !*end;
    first->is_vouched_for = rest_is_whole && text_is_among(end, ".0 ,0");
}

static ColumnName without_digits(const char *name) {
    ColumnName stem = {""};
    for (size_t length = 0; *name && length + 1 < sizeof stem.text; name++) {
        if (!isdigit((unsigned char)*name)) {
            stem.text[length++] = *name;
        }
    }
    return stem;
}

void first_row_see_name(FirstRow *first, const char *name) {
    if (first->name_count < 2) {
        ColumnName *kept = first->name_count == 0 ? &first->name : &first->second_name;
        text_copy(kept->text, sizeof kept->text, name);
    } else if (!first->names_differ) {
        first->names_differ =
            strcmp(without_digits(name).text, without_digits(first->second_name.text).text) != 0;
    }
    first->name_count++;
}

// As "sample" does above "s1" and "s2".
static bool name_is_a_heading(const FirstRow *first) {
    static const char words[] = "id index idx name names label sample samples sampleid gene "
                                "feature variable row time date year country wavelength";
    const bool others_are_numbered =
        first->name_count > 2 && !first->names_differ && strpbrk(first->second_name.text, DIGITS);
    return text_is_among(column_key(first->name.text).text, words) ||
           (others_are_numbered && !strpbrk(first->name.text, DIGITS));
}

static bool gives_sizes(const Array *matrix) {
    const double *values = matrix->data;
    const double below = (double)matrix->dimensions[0] - 1;
    switch (matrix->dimensions[1]) {
    case 1: // a count of the values, or rows and columns on a line each
        return values[0] == below || (below > 4 && values[0] * values[1] == below - 1);
    case 2: // rows and columns, in either order
        return values[0] * values[1] == 2 * below && (values[0] == 2 || values[1] == 2);
    case 3: // rows, columns and entries, as Matrix Market has them; or rows, columns and their
            // product
        return (values[2] == below && values[0] * values[1] >= below &&
                values[3] == floor(values[3]) && values[4] == floor(values[4]) &&
                values[3] <= values[0] && values[4] <= values[1]) ||
               (values[0] == below && values[1] == 3 && values[2] == 3 * below);
    default:
        return false;
    }
}

typedef struct {
    bool is_sorted, is_even; // in its steps
    bool stands_apart;       // from the rows below, by its size or by being whole
} Progression;

static Progression progression_of(const FirstRow *first, const Array *matrix) {
    const double *values = matrix->data;
    const size_t columns = matrix->dimensions[1];
    const double step = values[1] - values[0];
    Progression row = {.is_sorted = true, .is_even = columns > 2};
    for (size_t i = 1; i < columns; i++) {
        row.is_sorted &= (values[i] - values[i - 1]) * step > 0;
        row.is_even &= fabs(values[i] - values[i - 1] - step) <= 1e-6 * fabs(step);
    }
    double largest_below = 0;
    for (size_t i = columns; row.is_sorted && i < matrix->count; i++) {
        largest_below = fmax(largest_below, fabs(values[i]));
    }
    row.stands_apart = fmin(values[0], values[columns - 1]) > 10 * largest_below ||
                       (first->is_whole && !first->has_whole_below);
    return row;
}

bool first_row_check(const FirstRow *first, const Array *matrix, const char *file, Notes *notes,
                     Error *error) {
    const bool named = first->name_count > 0;
    if (matrix->dimensions[0] < 2 || first->is_vouched_for) {
        return true;
    }
    if (!named && !first->has_header && first->is_whole && matrix->dimensions[0] > 2 &&
        gives_sizes(matrix)) {
        return fail(error,
                    "%s:%zu: the row may only give the sizes of the matrix; remove it, or write .0 "
                    "after its first number",
                    file, first->line);
    }
    const Progression row = matrix->dimensions[1] > 1 ? progression_of(first, matrix)
                                                      : (Progression){.is_sorted = false};
    const bool is_odd = row.is_sorted && row.stands_apart;
    if (!first->has_header &&
        ((is_odd && (named || row.is_even)) || (named && name_is_a_heading(first)))) {
        return fail(error,
                    "%s:%zu: the row may be a header whose headings are numbers; remove it, or put "
                    "a line of names above it",
                    file, first->line);
    }
    return !(is_odd || (named && !first->has_header)) ||
           notes_add(notes, error, "%s:%zu: this row is read as data; if it is a header, remove it",
                     file, first->line);
}
