// Finds and reads the files that a case names as its operands.
#ifndef CASES_OPERAND_CACHE_H
#define CASES_OPERAND_CACHE_H

#include "input/arrays/operand_files.h"
#include "input/suite.h"
#include "support/text.h"

// A case as the user wrote it.
typedef struct {
    Workload workload;
    const char *shape;
    const char *label;
    const char *operands; // a list's cell, or NULL
    const Suite *suite;   // that names it, or NULL
    const char *list;     // the path of the table that names it, or NULL
    bool by_user;         // so its sizes may be row-major; those that we wrote never are
} CaseText;

bool case_text_names_files(const CaseText *text);

typedef struct {
    OperandSpec spec;
    OperandFiles files;
    char text[MOST_OPERANDS * sizeof(HashedName) + sizeof(Word)]; // for the `operands` column
} LoadedOperands;

// Start with {0}, and free `items`.
typedef struct {
    LoadedOperands *items;
    size_t count;
} OperandCache;

// Files that several cases name in the same way are read once. The result lasts until the next
// call; NULL on failure.
const LoadedOperands *operand_cache_load(OperandCache *cache, const CaseText *text, Notes *notes,
                                         Error *error);

#endif
