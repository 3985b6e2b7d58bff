#include "input/comments.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    size_t cells, numbers;
} CellCount;

static CellCount count_cells(const char *line, char delimiter) {
    const char stops[] = {delimiter, '\n', '\0'};
    CellCount count = {0, 0};
    for (bool more = true; more; line++) {
        const size_t length = strcspn(line, stops);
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
    const char stops[] = {delimiter, '\n', '\0'};
    char cell[64];
    line += strspn(line, " \"");
    text_format(cell, sizeof cell, "%.*s", (int)min_size(strcspn(line, stops), sizeof cell), line);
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
    const char *rest = line + strcspn(line, stops);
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

bool notes_add_skipped(Notes *notes, const char *file, const LineSet *titles,
                       const LineSet *comments, Error *error) {
    return (titles->count == 0 || notes_add(notes, error, "%s: skipped as a title or heading: %s",
                                            file, line_set_text(titles).text)) &&
           (comments->count == 0 ||
            notes_add(notes, error, "%s: skipped as a comment, though it looks like a row: %s",
                      file, line_set_text(comments).text));
}
