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
} Reader;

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
static bool next_line(Reader *reader, Error *error) {
    reader->word_count = 0;
    while (*reader->rest && reader->word_count == 0) {
        const char *start = reader->rest + strspn(reader->rest, " \t");
        const char *end = strchrnul(start, '\n');
        const size_t length = strcspn(start, "%\n");
        reader->rest = end + (*end == '\n');
        reader->line++;
        if (length > MOST_LINE_LENGTH) {
            return fail(error, "a line may have at most %d characters", MOST_LINE_LENGTH);
        }
        memcpy(reader->buffer, start, length);
        reader->buffer[length] = '\0';
        char *state = NULL;
        for (char *word = strtok_r(reader->buffer, " \t", &state); word;
             word = strtok_r(NULL, " \t", &state)) {
            reader->words[min_size(reader->word_count++, MOST_WORDS - 1)] = word;
        }
    }
    return true;
}

static bool read_banner(Reader *reader, Error *error) {
    static const char *const layouts[] = {"array", "coordinate"};
    static const char *const fields[] = {"real",    "double", "integer", "unsigned-integer",
                                         "pattern", "complex"};
    static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    char *const *words = reader->words;
    size_t layout = 0;
    size_t field = 0;
    size_t symmetry = 0;
    if (!next_line(reader, error)) {
        return false;
    }
    if (reader->word_count != 4 || strcasecmp(words[0], "matrix") != 0) {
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
    reader->coordinate = strcmp(layouts[layout], "coordinate") == 0;
    reader->pattern = strcmp(fields[field], "pattern") == 0;
    reader->symmetry = (Symmetry)symmetry;
    return reader->coordinate || !reader->pattern || fail(error, "an array cannot be a pattern");
}

static bool read_sizes(Reader *reader, Error *error) {
    uint64_t rows = 0;
    uint64_t columns = 0;
    uint64_t entries = 0;
    if (!next_line(reader, error)) {
        return false;
    }
    if (reader->word_count != 2U + reader->coordinate) {
        return fail(error, "expected the numbers of rows%s",
                    reader->coordinate ? ", columns and entries" : " and columns");
    }
    if (!text_to_whole(reader->words[0], "the number of rows", 1, &rows, error) ||
        !text_to_whole(reader->words[1], "the number of columns", 1, &columns, error) ||
        (reader->coordinate &&
         !text_to_whole(reader->words[2], "the number of entries", 0, &entries, error))) {
        return false;
    }
    Array sized = {.rank = 2, .dimensions = {rows, columns}};
    if (!array_count(&sized, error) || sized.count > reader->most_elements) {
        return fail(error, "it is %s, and a matrix may have at most %zu elements, with its zeros",
                    array_dimensions(&sized).text, reader->most_elements);
    }
    if (reader->symmetry != SYMMETRY_GENERAL && rows != columns) {
        return fail(error, "it is %s, and only a square matrix can have a symmetry",
                    array_dimensions(&sized).text);
    }
    const size_t triangle = rows * (reader->symmetry == SYMMETRY_SKEW ? rows - 1 : rows + 1) / 2;
    const size_t dense = reader->symmetry == SYMMETRY_GENERAL ? sized.count : triangle;
    reader->entries = reader->coordinate ? entries : dense;
    if (reader->entries > divide_up(strlen(reader->rest), 2)) {
        return fail(error, "it is cut off: its header promises %zu entries, and %zu bytes follow",
                    reader->entries, strlen(reader->rest));
    }
    return array_new_matrix(rows, columns, reader->array, error);
}

static size_t first_row(const Reader *reader) {
    return reader->symmetry == SYMMETRY_GENERAL
               ? 0
               : reader->column + (reader->symmetry == SYMMETRY_SKEW);
}

static bool read_value(char *word, double *value, Error *error) {
    char *exponent = strpbrk(word, "dD"); // as Fortran writes a double's
    if (exponent && exponent > word && !isalpha((unsigned char)exponent[-1])) {
        *exponent = 'e';
    }
    return array_read_number(word, value) || fail(error, "'%.40s' is not a number", word);
}

// Entries for one place add up, as they do in SciPy and MATLAB.
static bool add_entry(Reader *reader, double value, Error *error) {
    double *values = reader->array->data;
    const size_t columns = reader->array->dimensions[1];
    values[reader->row * columns + reader->column] += value;
    if (reader->symmetry == SYMMETRY_GENERAL) {
        return true;
    }
    if (reader->row == reader->column) {
        return reader->symmetry != SYMMETRY_SKEW || value == 0 ||
               fail(error, "a skew-symmetric matrix has nothing on its diagonal");
    }
    values[reader->column * columns + reader->row] +=
        reader->symmetry == SYMMETRY_SKEW ? -value : value;
    *(reader->row < reader->column ? &reader->above : &reader->below) = true;
    return !(reader->above && reader->below) ||
           fail(error, "a file with a symmetry holds one triangle, and this has entries in both");
}

static bool read_place(Reader *reader, Error *error) {
    uint64_t row = 0;
    uint64_t column = 0;
    if (!text_to_whole(reader->words[0], "the row", 1, &row, error) ||
        !text_to_whole(reader->words[1], "the column", 1, &column, error)) {
        return false;
    }
    reader->row = row - 1;
    reader->column = column - 1;
    return (row <= reader->array->dimensions[0] && column <= reader->array->dimensions[1]) ||
           fail(error, "row %zu, column %zu is outside a matrix of %s", (size_t)row, (size_t)column,
                array_dimensions(reader->array).text);
}

static bool read_entry(Reader *reader, Error *error) {
    const size_t words = (reader->coordinate ? 2U : 0U) + !reader->pattern;
    double value = 1;
    // Some collections write values into a pattern. SciPy takes its entries for 1 all the same.
    const bool has_idle_value = reader->pattern && reader->word_count > words;
    if (has_idle_value && strtod(reader->words[words], NULL) != 1) {
        line_set_add(&reader->valued, reader->line);
    }
    if (reader->word_count != words && !has_idle_value) {
        return fail(error, "the line has %zu numbers, and an entry has %zu", reader->word_count,
                    words);
    }
    if ((reader->coordinate && !read_place(reader, error)) ||
        (!reader->pattern && !read_value(reader->words[words - 1], &value, error)) ||
        !add_entry(reader, value, error)) {
        return false;
    }
    if (!reader->coordinate && ++reader->row == reader->array->dimensions[0]) {
        reader->column++;
        reader->row = first_row(reader);
    }
    return true;
}

static bool read_entries(Reader *reader, Error *error) {
    reader->row = first_row(reader);
    for (size_t done = 0; next_line(reader, error); done++) {
        if (reader->word_count == 0) {
            return done == reader->entries ||
                   fail(error, "it is cut off after %zu of its %zu entries", done, reader->entries);
        }
        if (done == reader->entries) {
            return fail(error, "there are more entries than the %zu that its header promises",
                        done);
        }
        if (!read_entry(reader, error)) {
            return false;
        }
    }
    return false;
}

bool matrix_market_parse(const char *name, const char *text, size_t most_elements, Array *array,
                         Notes *notes, Error *error) {
    *array = (Array){.data = NULL};
    Reader reader = {.rest = after_banner(text), .most_elements = most_elements, .array = array};
    if (!reader.rest) {
        return fail(error, "%s does not start with %%%%" BANNER, name);
    }
    for (const char *before = text; before < reader.rest; before++) {
        reader.line += *before == '\n';
    }
    if (!read_banner(&reader, error) || !read_sizes(&reader, error) ||
        !read_entries(&reader, error)) {
        return fail(error, "%s:%zu: %s", name, reader.line, error->message);
    }
    return reader.valued.count == 0 ||
           notes_add(notes, error,
                     "%s: every entry of a pattern is 1, so the values in %s are ignored", name,
                     line_set_text(&reader.valued).text);
}
