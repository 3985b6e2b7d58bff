#include "input/arrays/matrix_market.h"

#include "support/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BANNER "MatrixMarket"

enum {
    MOST_WORDS = 5,
    MOST_LINE_LENGTH = 1024 // as the format says; a comment may be longer
};

typedef enum {
    SYMMETRY_GENERAL,
    SYMMETRY_SYMMETRIC,
    SYMMETRY_SKEW,
    SYMMETRY_HERMITIAN // which for real numbers is symmetric
} Symmetry;

typedef struct {
    const char *rest;
    size_t line; // that was read last
    char buffer[MOST_LINE_LENGTH + 1];
    char *words[MOST_WORDS];
    size_t word_count; // may be more than are kept

    bool coordinate, pattern;
    Symmetry symmetry;
    size_t entries, most_elements;
    size_t row, column; // of the entry at hand
    bool above, below;  // the diagonal: where entries have been
    LineSet valued;     // entries of a pattern with a value other than 1
    Array *array;
} MatrixMarketParser;

static const char *after_banner(const char *text) {
    text += strspn(text, " \t\n");
    const size_t signs = strspn(text, "%");
    const bool found = signs > 0 && strncasecmp(text + signs, BANNER, strlen(BANNER)) == 0;
    return found ? text + signs + strlen(BANNER) : NULL;
}

bool matrix_market_has_banner(const char *text) {
    return after_banner(text) != NULL;
}

// Splits the next line that is neither empty nor a comment. At the end there are no words.
static bool next_line(MatrixMarketParser *parser, Error *error) {
    parser->word_count = 0;
    while (*parser->rest && parser->word_count == 0) {
        const char *start = parser->rest + strspn(parser->rest, " \t");
        const char *end = strchrnul(start, '\n');
        const size_t length = strcspn(start, "%\n");
        parser->rest = end + (*end == '\n');
        parser->line++;
        if (length > MOST_LINE_LENGTH) {
            return fail(error, "a line may have at most %d characters", MOST_LINE_LENGTH);
        }
        memcpy(parser->buffer, start, length);
        parser->buffer[length] = '\0';
        char *state = NULL;
        for (char *word = strtok_r(parser->buffer, " \t", &state); word;
             word = strtok_r(NULL, " \t", &state)) {
            parser->words[min_size(parser->word_count++, MOST_WORDS - 1)] = word;
        }
    }
    return true;
}

static bool read_banner(MatrixMarketParser *parser, Error *error) {
    static const char *const layouts[] = {"array", "coordinate"};
    static const char *const fields[] = {"real",    "double", "integer", "unsigned-integer",
                                         "pattern", "complex"};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    char *const *words = parser->words;
    size_t layout = 0;
    size_t field = 0;
    size_t symmetry = 0;
    if (!next_line(parser, error)) {
        return false;
    }
    if (parser->word_count != 4 || strcasecmp(words[0], "matrix") != 0) {
        return fail(error, "expected a line such as %%%%" BANNER " matrix array real general");
    }
    if (!text_choose(words[1], "format", layouts, COUNT_OF(layouts), &layout, error) ||
        !text_choose(words[2], "field", fields, COUNT_OF(fields), &field, error) ||
        !text_choose(words[3], "symmetry", symmetries, COUNT_OF(symmetries), &symmetry, error)) {
        return false;
    }
    if (strcmp(fields[field], "complex") == 0) {
        return fail(error, "it holds complex numbers; save their real or imaginary part");
    }
    parser->coordinate = strcmp(layouts[layout], "coordinate") == 0;
    parser->pattern = strcmp(fields[field], "pattern") == 0;
    parser->symmetry = (Symmetry)symmetry;
    return parser->coordinate || !parser->pattern || fail(error, "an array cannot be a pattern");
}

static bool read_sizes(MatrixMarketParser *parser, Error *error) {
    uint64_t rows = 0;
    uint64_t columns = 0;
    uint64_t entries = 0;
    if (!next_line(parser, error)) {
        return false;
    }
    if (parser->word_count != 2U + parser->coordinate) {
        return fail(error, parser->coordinate ? "expected the numbers of rows, columns and entries"
                                              : "expected the numbers of rows and columns");
    }
    if (!text_to_whole(parser->words[0], "the number of rows", 1, &rows, error) ||
        !text_to_whole(parser->words[1], "the number of columns", 1, &columns, error) ||
        (parser->coordinate &&
         !text_to_whole(parser->words[2], "the number of entries", 0, &entries, error))) {
        return false;
    }
    Array *array = parser->array;
    *array = (Array){.kind = ELEMENT_FLOAT,
                     .element_bytes = sizeof(double),
                     .rank = 2,
                     .dimensions = {rows, columns}};
    if (!array_count(array, error) || array->count > parser->most_elements) {
        return fail(error, "it is %s, and a matrix may have at most %zu elements, with its zeros",
                    array_dimensions(array).text, parser->most_elements);
    }
    if (parser->symmetry != SYMMETRY_GENERAL && rows != columns) {
        return fail(error, "it is %s, and only a square matrix can have a symmetry",
                    array_dimensions(array).text);
    }
    const size_t triangle = rows * (parser->symmetry == SYMMETRY_SKEW ? rows - 1 : rows + 1) / 2;
    const size_t dense = parser->symmetry == SYMMETRY_GENERAL ? array->count : triangle;
    parser->entries = parser->coordinate ? entries : dense;
    if (parser->entries > divide_up(strlen(parser->rest), 2)) {
        return fail(error, "it is cut off: its header promises %zu entries, and %zu bytes follow",
                    parser->entries, strlen(parser->rest));
    }
    return array_allocate(array, error);
}

static size_t first_row(const MatrixMarketParser *parser) {
    return parser->symmetry == SYMMETRY_GENERAL
               ? 0
               : parser->column + (parser->symmetry == SYMMETRY_SKEW);
}

static bool read_value(char *word, double *value, Error *error) {
    char *exponent = strpbrk(word, "dD"); // as Fortran writes a double's
    if (exponent && exponent > word && !isalpha((unsigned char)exponent[-1])) {
        *exponent = 'e';
    }
    return array_read_number(word, value) || fail(error, "'%.40s' is not a number", word);
}

// Entries for one place add up, as they do in SciPy and MATLAB.
static bool add_entry(MatrixMarketParser *parser, double value, Error *error) {
    double *values = parser->array->data;
    const size_t columns = parser->array->dimensions[1];
    values[parser->row * columns + parser->column] += value;
    if (parser->symmetry == SYMMETRY_GENERAL) {
        return true;
    }
    if (parser->row == parser->column) {
        return parser->symmetry != SYMMETRY_SKEW || value == 0 ||
               fail(error, "a skew-symmetric matrix has nothing on its diagonal");
    }
    values[parser->column * columns + parser->row] +=
        parser->symmetry == SYMMETRY_SKEW ? -value : value;
    *(parser->row < parser->column ? &parser->above : &parser->below) = true;
    return !(parser->above && parser->below) ||
           fail(error, "a file with a symmetry holds one triangle, and this has entries in both");
}

static bool read_place(MatrixMarketParser *parser, Error *error) {
    uint64_t row = 0;
    uint64_t column = 0;
    if (!text_to_whole(parser->words[0], "the row", 1, &row, error) ||
        !text_to_whole(parser->words[1], "the column", 1, &column, error)) {
        return false;
    }
    parser->row = row - 1;
    parser->column = column - 1;
    return (row <= parser->array->dimensions[0] && column <= parser->array->dimensions[1]) ||
           fail(error, "row %zu, column %zu is outside a matrix of %s", (size_t)row, (size_t)column,
                array_dimensions(parser->array).text);
}

static bool read_entry(MatrixMarketParser *parser, Error *error) {
    const size_t words = (parser->coordinate ? 2U : 0U) + !parser->pattern;
    double value = 1;
    // Some collections write values into a pattern. SciPy takes its entries for 1 all the same.
    const bool has_extra_value = parser->pattern && parser->word_count > words;
    if (has_extra_value && strtod(parser->words[words], NULL) != 1) {
        line_set_add(&parser->valued, parser->line);
    }
    if (parser->word_count != words && !has_extra_value) {
        return fail(error, "the line has %zu numbers, and an entry has %zu", parser->word_count,
                    words);
    }
    if ((parser->coordinate && !read_place(parser, error)) ||
        (!parser->pattern && !read_value(parser->words[words - 1], &value, error)) ||
        !add_entry(parser, value, error)) {
        return false;
    }
    if (!parser->coordinate && ++parser->row == parser->array->dimensions[0]) {
        parser->column++;
        parser->row = first_row(parser);
    }
    return true;
}

static bool read_entries(MatrixMarketParser *parser, Error *error) {
    parser->row = first_row(parser);
    for (size_t done = 0; next_line(parser, error); done++) {
        if (parser->word_count == 0) {
            return done == parser->entries ||
                   fail(error, "it is cut off after %zu of its %zu entries", done, parser->entries);
        }
        if (done == parser->entries) {
            return fail(error, "there are more entries than the %zu that its header promises",
                        done);
        }
        if (!read_entry(parser, error)) {
            return false;
        }
    }
    return false;
}

bool matrix_market_parse(const char *name, const char *text, size_t most_elements, Array *array,
                         Notes *notes, Error *error) {
    *array = (Array){.data = NULL};
    MatrixMarketParser parser = {
        .rest = after_banner(text), .most_elements = most_elements, .array = array};
    if (!parser.rest) {
        return fail(error, "%s does not start with %%%%" BANNER, name);
    }
    for (const char *before = text; before < parser.rest; before++) {
        parser.line += *before == '\n';
    }
    if (!read_banner(&parser, error) || !read_sizes(&parser, error) ||
        !read_entries(&parser, error)) {
        return fail(error, "%s:%zu: %s", name, parser.line, error->message);
    }
    return parser.valued.count == 0 ||
           notes_add(notes, error,
                     "%s: every entry of a pattern is 1, so the values in %s are ignored", name,
                     line_set_text(&parser.valued).text);
}
