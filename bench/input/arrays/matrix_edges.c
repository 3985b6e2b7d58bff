#include "input/arrays/matrix_edges.h"

#include "support/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

void matrix_edges_see_first_row(MatrixEdges *edges, char *const *cells, size_t count) {
    bool rest_is_whole = true;
    for (size_t i = 1; i < count; i++) {
        rest_is_whole &= !cells[i][strspn(cells[i], DIGITS)];
    }
    const char *end = count > 0 ? cells[0] + strspn(cells[0], DIGITS) : "";
    edges->is_whole = rest_is_whole && !*end;
    edges->is_marked_data = rest_is_whole && text_is_among(end, ".0 ,0");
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

void matrix_edges_see_name(MatrixEdges *edges, const char *name) {
    if (edges->name_count < 2) {
        ColumnName *kept = edges->name_count == 0 ? &edges->name : &edges->second_name;
        text_copy(kept->text, sizeof kept->text, name);
    } else if (!edges->names_differ) {
        edges->names_differ =
            strcmp(without_digits(name).text, without_digits(edges->second_name.text).text) != 0;
    }
    edges->name_count++;
}

// As "sample" does above "s1" and "s2".
static bool name_is_a_heading(const MatrixEdges *edges) {
    static const char words[] = "id index idx name names label sample samples sampleid gene "
                                "feature variable row time date year country wavelength";
    const bool others_are_numbered =
        edges->name_count > 2 && !edges->names_differ && strpbrk(edges->second_name.text, DIGITS);
    return text_is_among(column_key(edges->name.text).text, words) ||
           (others_are_numbered && !strpbrk(edges->name.text, DIGITS));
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

static Progression progression_of(const MatrixEdges *edges, const Array *matrix) {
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
                       (edges->is_whole && !edges->has_whole_below);
    return row;
}

// Whether `count` values, `stride` apart, go up by ones.
static bool counts_up(const double *values, size_t count, size_t stride) {
    size_t i = 1;
    while (i < count && values[i * stride] == values[0] + (double)i) {
        i++;
    }
    return i == count;
}

// A row of sizes, or of headings that are measured values.
static bool check_first_row(const MatrixEdges *edges, const Array *matrix, bool *is_doubtful,
                            Error *error) {
    const bool named = edges->named;
    const bool has_header = edges->heading_cells >= matrix->dimensions[1] + edges->margin - named;
    if (!named && !has_header && edges->is_whole && matrix->dimensions[0] > 2 &&
        gives_sizes(matrix)) {
        return fail(error, "the row may only give the sizes of the matrix; remove it, or write .0 "
                           "after its first number");
    }
    const Progression row = matrix->dimensions[1] > 1 ? progression_of(edges, matrix)
                                                      : (Progression){.is_sorted = false};
    const bool is_odd = row.is_sorted && row.stands_apart;
    if (!has_header &&
        ((is_odd && (named || row.is_even)) || (named && name_is_a_heading(edges)))) {
        return fail(error, "the row may be a header whose headings are numbers; remove it, or put "
                           "a line of names above it");
    }
    *is_doubtful |= is_odd || (named && !has_header);
    return true;
}

bool matrix_edges_check(const MatrixEdges *edges, const Array *matrix, const char *file,
                        Notes *notes, Error *error) {
    const size_t rows = matrix->dimensions[0];
    const size_t columns = matrix->dimensions[1];
    const double *values = matrix->data;
    const bool has_header = edges->heading_cells == edges->margin + columns;
    const bool row_counts = rows > 1 && (!has_header || edges->heading_cells == 1) &&
                            edges->is_whole && counts_up(values, columns, 1);
    const bool column_counts = columns > 1 && !edges->has_fraction_in_first_column &&
                               values[0] >= 0 && counts_up(values, rows, columns);
    if (has_header && edges->corner > edges->margin) {
        return fail(error, "column %zu has values and no heading; remove it, or give it one",
                    edges->corner);
    }
    if (row_counts && (values[0] == 0 ? columns > 2 || !edges->has_whole_below
                                      : columns > 2 && !edges->has_whole_below)) {
        return fail(error,
                    "the row may only number the columns, as pandas' header does; remove it, or "
                    "start it with %.1f",
                    values[0]);
    }
    if (column_counts && rows > 2 && (edges->heading_cells > 0 || edges->has_fractions)) {
        return fail(
            error,
            "column %zu may only number the rows; remove it, or write .0 after its first number",
            edges->margin + 1);
    }
    if (has_header && columns > 1 && !table_refuse_summary(edges->last_heading.text, error)) {
        return false;
    }
    // Headers and indices count from 0 or 1. A row from 1 that the next continues is hardly one.
    bool doubts_row =
        row_counts && (values[0] == 0 || (values[0] == 1 && !counts_up(values, columns + 1, 1)));
    const bool doubts_column = column_counts && values[0] <= 1 && (double)rows > values[0] + 1;
    if (rows > 1 && !edges->is_marked_data && !check_first_row(edges, matrix, &doubts_row, error)) {
        return false;
    }
    return (!edges->named ||
            notes_add(notes, error,
                      "%s: column %zu, which starts with '%s', is skipped as the rows' names", file,
                      edges->margin, edges->name.text)) &&
           (!doubts_row ||
            notes_add(notes, error,
                      "%s:%zu: this row is read as data; if it is a header, remove it", file,
                      edges->line)) &&
           (!doubts_column ||
            notes_add(notes, error,
                      "%s: column %zu is read as data; if it only numbers the rows, remove it",
                      file, edges->margin + 1));
}
