#include "input/cut_numbers.h"

#include "support/number_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Sizes tend to be multiples of 16 or 32. So 8,192 may well be two of them, but hardly 1,760.
static bool is_likelier_one(const char *head, const char *tail) {
    const unsigned long thousands = strtoul(head, NULL, 10);
    const unsigned long rest = strtoul(tail, NULL, 10);
    return thousands < 100 &&
           (rest % 16 != 0 || (rest % 32 != 0 && (1000 * thousands + rest) % 32 == 0));
}

static bool is_digits(const char *cell) {
    return isdigit((unsigned char)cell[0]) && !cell[strspn(cell, "0123456789. ")];
}

void cut_numbers_see(CutNumbers *cuts, const CsvRecords *records, const TableHeader *header) {
    if (records->delimiter != ',') {
        return;
    }
    const bool is_long = records->count > header->width && !header->is_own;
    const bool can_shift = records->count <= header->width && header->needed_width > 0 &&
                           records->count > header->needed_width &&
                           is_digits(records->cells[header->needed_width]);
    cuts->has_short_row |= records->count < header->width;
    bool found = false;
    for (size_t i = 1; (is_long || can_shift) && i < records->count; i++) {
        char *const *cells = records->cells + i - 1;
        Word pair;
        if (strlen(cells[1]) != 3 || !records_have_pair(records, cells, &pair) ||
            !number_is_ambiguous(pair.text)) {
            continue;
        }
        found = true;
        placed_number_keep_first(is_long ? &cuts->in_long_row : &cuts->possible, pair.text,
                                 records->row_line);
        if (!is_long && is_likelier_one(cells[0], cells[1])) {
            placed_number_keep_first(&cuts->likely, pair.text, records->row_line);
        }
    }
    cuts->has_spare_commas |= is_long && !found;
    if (found && !is_long) {
        line_set_add(&cuts->lines, records->row_line);
    }
}

bool cut_numbers_check(const CutNumbers *cuts, const char *file, Notes *notes, Error *error) {
    if (cuts->in_long_row.line > 0 && !cuts->has_spare_commas) {
        return fail(error,
                    "%s:%zu: the row has more commas than the header, so '%s' may be one number; "
                    "remove the comma in it, or else the one at the row's end",
                    file, cuts->in_long_row.line, cuts->in_long_row.text.text);
    }
    if (cuts->has_short_row && cuts->likely.line > 0) {
        return fail(error,
                    "%s:%zu: some rows leave out their last cell, so '%s' may be one number; "
                    "remove the comma in it, or else put a space after that comma",
                    file, cuts->likely.line, cuts->likely.text.text);
    }
    const PlacedNumber *doubt = cuts->likely.line > 0 ? &cuts->likely : &cuts->possible;
    if (cuts->lines.count > 1) {
        return notes_add(notes, error,
                         "%s:%zu: '%s' is read as two cells, as are such pairs in %s; if one is a "
                         "single number, remove its comma",
                         file, doubt->line, doubt->text.text, line_set_text(&cuts->lines).text);
    }
    return doubt->line == 0 ||
           notes_add(notes, error,
                     "%s:%zu: '%s' is read as two cells; if it is one number, remove its comma",
                     file, doubt->line, doubt->text.text);
}
