// A run's hold on its folder: the plan file, which it locks while it lasts, and which tells
// --resume what run the folder is of.
#ifndef OUTPUT_CLAIM_H
#define OUTPUT_CLAIM_H

#include "output/provenance.h"
#include "support/messages.h"

#include <limits.h>

// All zeros holds nothing.
typedef struct {
    bool held;
    int descriptor;
    char path[PATH_MAX];
} Claim;

// EXIT_USAGE where another run holds the folder, or its plan or analysis.csv is someone else's.
// EXIT_FAILED where it cannot be written.
Exit claim_take(Claim *claim, const char *folder, Error *error);

// `found` tells whether the folder has a whole record of a run. If so, that must have been of this
// plan, which is cut up in comparing, and the provenance becomes that run's.
bool claim_recall(const Claim *claim, char *plan, Provenance *provenance, bool *found,
                  Error *error);

// It is on the disk before any row is.
bool claim_record(const Claim *claim, const char *plan, const Provenance *provenance, Error *error);

// Removes the file if it is empty, or is to be forgotten.
void claim_release(Claim *claim, bool forget);

#endif
