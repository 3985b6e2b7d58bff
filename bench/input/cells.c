#include "input/cells.h"

#include "support/number_text.h"
#include "support/text.h"

#include <ctype.h>
#include <string.h>

ColumnName column_key(const char *name) {
    ColumnName key = {""};
    for (size_t length = 0; *name && length + 1 < sizeof key.text; name++) {
        if (!strchr(" \t\n_-.()", *name)) {
            key.text[length++] = (char)tolower((unsigned char)*name);
        }
    }
    return key;
}

size_t cell_length(const char *line, char delimiter) {
    const char stops[] = {delimiter, '\n', '\0'};
    return strcspn(line, stops);
}

typedef struct {
    size_t cells, numbers;
} CellCount;

static CellCount count_cells(const char *line, char delimiter) {
    CellCount count = {0, 0};
    for (bool more = true; more; line++) {
        const size_t length = cell_length(line, delimiter);
        const size_t signs = strspn(line, "#%\"+-. ");
        count.cells += delimiter != ' ' || signs < length;
        count.numbers += signs < length && isdigit((unsigned char)line[signs]);
        line += length;
        more = *line == delimiter;
    }
    return count;
}

static bool is_in_capitals(const char *word) {
    for (const char *letter = word; *letter; letter++) {
        if (!isupper((unsigned char)*letter) && isascii(*letter) && *letter != '_') {
            return false;
        }
    }
    return strlen(word) > 1;
}

bool starts_with_sheet_error(const char *line, char delimiter) {
    char cell[64];
    line += strspn(line, " \"");
    text_format(cell, sizeof cell, "%.*s", (int)min_size(cell_length(line, delimiter), sizeof cell),
                line);
    cell[strcspn(cell, "\"")] = '\0';
    const char *name = text_trim(cell + (cell[0] == '#'));
    if (cell[0] != '#' || name != cell + 1 || !name[0] || strchr(name, ' ')) {
        return false;
    }
    const char *slash = strchr(name, '/');
    if (strchr("!?", name[strlen(name) - 1]) ||
        (slash == name + 1 && strlen(name) <= 4 && isalpha((unsigned char)name[0]))) {
        return true;
    }
    // These have no mark of their own, so the rest of the row has to show what they are.
    const bool is_unmarked =
        !name[strspn(name, "#")] ||
        (is_in_capitals(name) && !text_is_among(name, "gemm conv qr nn nt tn tt true false"));
    const char *rest = line + cell_length(line, delimiter);
    return is_unmarked && *rest == delimiter &&
           (delimiter == ' ' ? count_cells(rest, ' ').numbers == count_cells(rest, ' ').cells
                             : count_cells(rest, delimiter).numbers > 0 || rest[1] == '#');
}

bool comment_resembles_row(const char *line, char delimiter, size_t width) {
    line += strspn(line, " ");
    const CellCount count = count_cells(line, delimiter);
    // People leave a space after the sign when they write a remark.
    const size_t least = line[1] == ' ' ? width : min_size(width, 2);
    return count.numbers > 0 && count.cells >= least &&
           (delimiter != ' ' || 2 * count.numbers >= count.cells);
}

bool table_plain_number(char *cell, bool typed, Error *error) {
    if (typed && strchr(cell, ',') && number_is_ambiguous(cell)) {
        return fail(error, "'%s' may hold a decimal or a thousands comma; use a point or none",
                    cell);
    }
    number_ungroup(cell);
    char *comma = strchr(cell, ',');
    if (comma && !strchr(cell, '.') && !strchr(comma + 1, ',')) {
        *comma = '.';
    }
    return true;
}

bool table_refuse_doubtful(const char *cell, const char *what, Error *error) {
    return !number_is_ambiguous(cell) ||
           fail(error,
                "%s '%s' may hold a decimal or a thousands mark; write digits alone, or other "
                "than three decimals",
                what, cell);
}

bool table_refuse_summary(const char *name, Error *error) {
    Word word;
    text_format(word.text, sizeof word.text, "%.*s", (int)strcspn(name, ":"), name);
    return !text_is_among(column_key(word.text).text,
                          "total totals subtotal grandtotal sum average mean") ||
           fail(error, "'%.60s' sums up others; remove it, or give it another name", name);
}
