// Between commas, an unquoted 1,760 becomes two cells, and pushes the rest of its row to the right.
#ifndef INPUT_CUT_NUMBERS_H
#define INPUT_CUT_NUMBERS_H

#include "input/decimal_marks.h"
#include "input/table_header.h"

// Start with {0}.
typedef struct {
    PlacedNumber in_long_row; // which has more commas than the header
    bool has_spare_commas;    // at the end of a row where no number can have been cut
    // In a row that would still have all its sizes, and may have left out its last cell.
    PlacedNumber possible, likely;
    LineSet lines; // of all such rows
    bool has_short_row;
} CutNumbers;

// Looks at the latest row.
void cut_numbers_see(CutNumbers *cuts, const CsvRecords *records, const TableHeader *header);

bool cut_numbers_check(const CutNumbers *cuts, const char *file, Notes *notes, Error *error);

#endif
