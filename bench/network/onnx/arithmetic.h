// The arithmetic that is worked out on constants, because sizes are computed with it.
#ifndef NETWORK_ONNX_ARITHMETIC_H
#define NETWORK_ONNX_ARITHMETIC_H

#include "network/onnx/step.h"

typedef enum {
    FOLD_ADD,
    FOLD_SUBTRACT,
    FOLD_MULTIPLY,
    FOLD_DIVIDE,
    FOLD_REMAINDER,
    FOLD_POWER,
    FOLD_LEAST,
    FOLD_MOST,
    FOLD_EQUAL, // this and the next seven give truth values
    FOLD_LESS,
    FOLD_AT_MOST,
    FOLD_GREATER,
    FOLD_AT_LEAST,
    FOLD_DIFFER,
    FOLD_NOT,
    FOLD_NAN,
    FOLD_NEGATE,
    FOLD_ABSOLUTE,
    FOLD_SIGN,
    FOLD_POSITIVE,
    FOLD_FLOOR,
    FOLD_PEAK,
    FOLD_ROUND,
    FOLD_ROOT,
    FOLD_RECIPROCAL,
    FOLD_NOTHING
} Fold;

Fold fold_of(const OnnxStep *step);

double fold_two(const OnnxStep *step, Fold fold, double a, double b);
double fold_one(Fold fold, double a); // leaves it as it is where the operation takes two

#endif
