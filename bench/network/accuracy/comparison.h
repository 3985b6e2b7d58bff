// How far a value in half lies from the same value in fp32.
#ifndef NETWORK_ACCURACY_COMPARISON_H
#define NETWORK_ACCURACY_COMPARISON_H

#include "network/runtime/runtime.h"

// What does not apply is NaN.
typedef struct {
    // Of reals, relative in the Frobenius norm, in the worst part; else the share that differ.
    double error;
    double part;      // the size of that part's values, unless it is the whole
    double nonfinite; // entries that are Inf or NaN where the exact one is not
    double top;       // the class of the first row
    double rows, rows_changed,
        rows_tied; // the last two with another top class: for good, or in a tie
} OutputChange;

// `parts` numbers each entry by the tensor that it was joined from, or is NULL.
bool output_change(const RuntimeValue *exact, const RuntimeValue *parts, const RuntimeValue *other,
                   double tolerance, OutputChange *change, Error *error);

// Rounding breaks a few ties in any network. Where it breaks more, it decides the answer.
bool are_too_many_ties(const OutputChange *change);
void count_ties_as_changes(OutputChange *change);

// ---- Its pieces, for tensors of fp32 that have the same sizes ----

// An entry that says "never" in both, though the half is not as far below zero.
bool is_masked(float exact, float other);

// Raises the error to that of a part whose values are far smaller than the others.
bool judge_parts(const RuntimeValue *exact, const RuntimeValue *other, OutputChange *change,
                 Error *error);

// Likewise, for the parts that it was joined from.
bool judge_joined(const RuntimeValue *exact, const RuntimeValue *parts, const RuntimeValue *other,
                  OutputChange *change, Error *error);

void judge_classes(const RuntimeValue *exact, const RuntimeValue *other, double tolerance,
                   OutputChange *change);

size_t count_differences(const RuntimeValue *exact, const RuntimeValue *other); // of any type

static inline bool values_are_alike(const RuntimeValue *a, const RuntimeValue *b) {
    return a->type == b->type && dims_equal(&a->dims, &b->dims);
}

#endif
