#include "network/onnx/arithmetic.h"

#include <math.h>

static const char *const folded_operators[FOLD_NOTHING] = {
    [FOLD_ADD] = "Add Sum ReduceSum",
    [FOLD_SUBTRACT] = "Sub",
    [FOLD_MULTIPLY] = "Mul And ReduceProd",
    [FOLD_DIVIDE] = "Div",
    [FOLD_REMAINDER] = "Mod",
    [FOLD_POWER] = "Pow",
    [FOLD_LEAST] = "Min ReduceMin",
    [FOLD_MOST] = "Max Or ReduceMax",
    [FOLD_EQUAL] = "Equal",
    [FOLD_LESS] = "Less",
    [FOLD_AT_MOST] = "LessOrEqual",
    [FOLD_GREATER] = "Greater",
    [FOLD_AT_LEAST] = "GreaterOrEqual",
    [FOLD_DIFFER] = "Xor",
    [FOLD_NOT] = "Not",
    [FOLD_NAN] = "IsNaN",
    [FOLD_NEGATE] = "Neg",
    [FOLD_ABSOLUTE] = "Abs",
    [FOLD_SIGN] = "Sign",
    [FOLD_POSITIVE] = "Relu",
    [FOLD_FLOOR] = "Floor",
    [FOLD_PEAK] = "Ceil",
    [FOLD_ROUND] = "Round",
    [FOLD_ROOT] = "Sqrt",
    [FOLD_RECIPROCAL] = "Reciprocal",
};

Fold fold_of(const OnnxStep *step) {
    Fold fold = 0;
    while (fold < FOLD_NOTHING && !step_is(step, folded_operators[fold])) {
        fold++;
    }
    return fold;
}

// An integer's quotient is cut when it is stored.
double fold_two(const OnnxStep *step, Fold fold, double a, double b) {
    switch (fold) {
    case FOLD_ADD:
        return a + b;
    case FOLD_SUBTRACT:
        return a - b;
    case FOLD_MULTIPLY:
        return a * b;
    case FOLD_DIVIDE:
        return a / b;
    case FOLD_REMAINDER:
        a = fmod(a, b); // it has the dividend's sign, and by default the divisor's is wanted
        return a != 0 && (a < 0) != (b < 0) && !step_int(step, "fmod", 0) ? a + b : a;
    case FOLD_POWER:
        return pow(a, b);
    case FOLD_LEAST:
        return fmin(a, b);
    case FOLD_MOST:
        return fmax(a, b);
    case FOLD_EQUAL:
        return a == b;
    case FOLD_LESS:
        return a < b;
    case FOLD_AT_MOST:
        return a <= b;
    case FOLD_GREATER:
        return a > b;
    case FOLD_AT_LEAST:
        return a >= b;
    default:
        return a != b;
    }
}

double fold_one(Fold fold, double a) {
    switch (fold) {
    case FOLD_NOT:
        return a == 0;
    case FOLD_NAN:
        return isnan(a) != 0;
    case FOLD_NEGATE:
        return -a;
    case FOLD_ABSOLUTE:
        return fabs(a);
    case FOLD_SIGN:
        return order_of(a, 0);
    case FOLD_POSITIVE:
        return fmax(a, 0);
    case FOLD_FLOOR:
        return floor(a);
    case FOLD_PEAK:
        return ceil(a);
    case FOLD_ROUND:
        return nearbyint(a);
    case FOLD_ROOT:
        return sqrt(a);
    case FOLD_RECIPROCAL:
        return 1 / a;
    default:
        return a;
    }
}
