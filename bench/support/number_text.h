// Numbers as spreadsheets, data frames and people write them.
#ifndef SUPPORT_NUMBER_TEXT_H
#define SUPPORT_NUMBER_TEXT_H

#include "support/error.h"

#include <stdint.h>

// Takes 1024.0, 1024,00, 1 024, 1,048,576, 1e6 and 1.024E+03 as well as plain digits. Refuses what
// has two readings (1,024) or may have lost digits (1.02E+03).
bool number_to_whole(const char *text, const char *what, uint64_t least, uint64_t *value,
                     Error *error);

// Is it 1,024 or 1.024, whose mark may be a decimal point or may group thousands?
bool number_is_ambiguous(const char *text);

// Takes the thousands marks out of 9,339.9, 9.339,9 and 9 339 in place: each has only one reading.
void number_ungroup(char *text);

// Is it empty, or NA, NaN or the like?
bool number_is_absent(const char *text);

#endif
