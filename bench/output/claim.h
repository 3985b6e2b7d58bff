// A run claims its folder by locking the plan file, which also tells --resume what run the folder
// belongs to.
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

// `found` tells whether the folder has a whole plan file. If so, it must agree with `plan`, which
// is cut up in comparing, and the provenance becomes that run's.
bool claim_read_plan(const Claim *claim, char *plan, Provenance *provenance, bool *found,
                     Error *error);

// It is on the disk before any row is.
bool claim_write_plan(const Claim *claim, const char *plan, const Provenance *provenance,
                      Error *error);

// An empty plan file is always removed.
void claim_release(Claim *claim, bool removes_plan);

#endif
