// The error that a card's arithmetic makes on a case's real inputs.
#ifndef EMULATE_EMULATE_H
#define EMULATE_EMULATE_H

#include "kernels/emulated/sums.h"
#include "results/row.h"

typedef struct {
    Summation how;
    Accuracy accuracy; // comes in absent, and stays so beyond the work budget
    Error outcome;     // ok or overflow; with a reason where the error is absent
} Emulation;

// Both fail only for lack of memory.
bool emulate_product(const Problem *problem, Emulation *emulations, size_t count, Error *error);
bool emulate_qr(const Problem *problem, Emulation *emulations, size_t count, Error *error);

#endif
