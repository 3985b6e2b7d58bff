#include "results/csv_line.h"

#include "results/columns.h"
#include "support/home.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

// Text that already starts with apostrophes gets one more, so that taking one off is always right.
static bool needs_apostrophe(const char *text) {
    const char first = text[strspn(text, "' \t\r\n")];
    return first != '\0' && strchr("=+-@", first);
}

const char *csv_original_text(const char *cell) {
    return cell + (cell[0] == '\'' && needs_apostrophe(cell + 1));
}

// Other delimiters are quoted too: a spreadsheet may be set to split at any of them.
static bool needs_quotes(const char *text) {
    const size_t length = strlen(text);
    return strpbrk(text, ",;\t\"\r\n") ||
           (length > 0 && (text[0] == ' ' || text[length - 1] == ' '));
}

bool csv_cell_print(FILE *stream, const char *text) {
    char *guarded = NULL;
    if (needs_apostrophe(text) && asprintf(&guarded, "'%s", text) < 0) {
        return false;
    }
    const char *cell = guarded ? guarded : text;
    const int status =
        needs_quotes(cell) ? csv_fwrite(stream, cell, strlen(cell)) : fputs(cell, stream);
    free(guarded);
    return status != EOF;
}

bool csv_path_cell_print(FILE *stream, const char *text) {
    if (!strchr(text, '/')) {
        return csv_cell_print(stream, text);
    }
    char *brief = strdup(text);
    if (!brief) {
        return false;
    }
    home_abbreviate(brief);
    const bool printed = csv_cell_print(stream, brief);
    free(brief);
    return printed;
}

bool csv_line_print(FILE *stream, const char *const *names, const Row *row) {
    for (size_t i = 0; names ? names[i] != NULL : i < csv_column_count; i++) {
        const CsvColumn *column = names ? column_named(names[i]) : &csv_columns[i];
        CellText room;
        const char *text = row ? column_print(column, row, &room) : column->name;
        if ((i > 0 && fputc(',', stream) == EOF) || !csv_path_cell_print(stream, text)) {
            return false;
        }
    }
    return fputc('\n', stream) != EOF;
}

size_t csv_line_length(const char *text) {
    bool quoted = false;
    for (size_t i = 0; text[i]; i++) {
        quoted ^= text[i] == '"';
        if (text[i] == '\n' && !quoted) {
            return i + 1;
        }
    }
    return 0;
}
