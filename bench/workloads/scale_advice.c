#include "workloads/scale_advice.h"

#include "core/half.h"
#include "core/precision.h"
#include "workloads/product/output_sample.h"
#include "workloads/qr/test_problems.h"

#include <math.h>
#include <stdlib.h>

// About what rounding to 11 bits costs anyway.
#define HARMLESS_LOSS 0x1p-12
// Rounding to nearest adds at most twice the term that is added.
#define SUM_GROWTH 2.0

enum {
    OUTPUTS = 1 << 10,
    STRETCH = 256,
    ANY_EXPONENT = 400 // beyond what any fp32 value needs
};

// What values look like after scaling.
typedef struct {
    double largest;       // of the outputs
    double squares, lost; // of the result, and of what underflow takes from it
} Outlook;

// The greatest exponent with which a magnitude stays within fp16's range.
static int headroom(double magnitude) {
    return magnitude > 0 ? ilogb(HALF_MAX / magnitude) : ANY_EXPONENT;
}

// As fp16 would hold it, were underflow its only fault.
static double underflowed(double value) {
    return fabs(value) < formats[FORMAT_FP16].least_normal ? rint(value * 0x1p24) * 0x1p-24 : value;
}

static void foresee(Outlook *outlook, double weight, double exact, double kept) {
    const double lost = underflowed(kept) - exact;
    outlook->largest = fmax(outlook->largest, fabs(exact));
    outlook->squares += weight * exact * exact;
    outlook->lost += weight * lost * lost;
}

static bool underflow_harms(Outlook outlook) {
    return outlook.lost > HARMLESS_LOSS * HARMLESS_LOSS * outlook.squares;
}

static Trouble trouble_of(const Values *inputs, Outlook outlook, double reach) {
    if (isinf(half_to_float(half_from_double(fmax(inputs[0].largest, inputs[1].largest))))) {
        return TROUBLE_INPUTS_OVERFLOW;
    }
    if (isinf(half_to_float(half_from_double(outlook.largest)))) {
        return TROUBLE_RESULT_OVERFLOWS;
    }
    if (underflow_harms(outlook)) {
        return TROUBLE_UNDERFLOW;
    }
    return reach > HALF_MAX ? TROUBLE_NO_HEADROOM : TROUBLE_NONE;
}

// ---- QR ----

static Outlook matrix_outlook(const Values *matrix, size_t count, int exponent) {
    const double scale = ldexp(1, exponent);
    Outlook outlook = {0};
    for (size_t first = 0; first < count; first += STRETCH) {
        float values[STRETCH];
        const size_t length = min_size(STRETCH, count - first);
        values_read(matrix, first, 1, length, values);
        for (size_t i = 0; i < length; i++) {
            foresee(&outlook, 1, scale * values[i], scale * values[i]);
        }
    }
    return outlook;
}

static ScaleAdvice mend_qr(const QrShape *shape, const Values *inputs) {
    double longest = 0;
    for (size_t j = 0; j < shape->n; j++) {
        longest = fmax(longest, sqrt(values_squares(inputs, j * shape->m, shape->m)));
    }
    const double reach = QR_GROWTH * longest;
    Outlook outlook = matrix_outlook(inputs, shape->m * shape->n, 0);
    outlook.largest = sqrt(values_squares(inputs, 0, shape->m)); // R's first entry
    ScaleAdvice scale_advice = {trouble_of(inputs, outlook, reach), false, {headroom(reach)}};
    scale_advice.found =
        scale_advice.trouble != TROUBLE_NONE &&
        !underflow_harms(matrix_outlook(inputs, shape->m * shape->n, scale_advice.exponents[0]));
    return scale_advice;
}

// ---- GEMM and convolution ----

typedef struct {
    double exact[STRETCH], kept[STRETCH];
} Vector;

static void read_scaled(const OutputSample *grid, ProductAxis axis, Terms terms, size_t sample,
                        const int *exponents, Vector *vector) {
    const bool is_gemm = grid->product->shape->workload == WORKLOAD_GEMM;
    const double scale = ldexp(1, exponents[(axis == AXIS_ROW) != is_gemm]);
    float values[STRETCH];
    grid_read(grid, axis, terms, sample, values);
    for (size_t l = 0; l < terms.count; l++) {
        vector->exact[l] = scale * values[l];
        vector->kept[l] = underflowed(vector->exact[l]);
    }
}

// `columns` has room for all of the grid's.
static void foresee_batch(const OutputSample *grid, size_t batch, const int *exponents,
                          Vector *columns, Outlook *outlook) {
    const size_t width = grid->counts[AXIS_COLUMN];
    const size_t depth = grid->product->depth;
    double exact[OUTPUTS] = {0};
    double kept[OUTPUTS] = {0};
    for (size_t first = 0; first < depth; first += STRETCH) {
        const Terms terms = {grid_position(grid, AXIS_BATCH, batch), first,
                             min_size(STRETCH, depth - first)};
        for (size_t j = 0; j < width; j++) {
            read_scaled(grid, AXIS_COLUMN, terms, j, exponents, &columns[j]);
        }
        for (size_t i = 0; i < grid->counts[AXIS_ROW]; i++) {
            Vector row;
            read_scaled(grid, AXIS_ROW, terms, i, exponents, &row);
            for (size_t j = 0; j < width; j++) {
                for (size_t l = 0; l < terms.count; l++) {
                    exact[i * width + j] += row.exact[l] * columns[j].exact[l];
                    kept[i * width + j] += row.kept[l] * columns[j].kept[l];
                }
            }
        }
    }
    for (size_t i = 0; i < grid->counts[AXIS_ROW] * width; i++) {
        const double weight = grid_weight(grid, AXIS_BATCH, batch) *
                              grid_weight(grid, AXIS_ROW, i / width) *
                              grid_weight(grid, AXIS_COLUMN, i % width);
        foresee(outlook, weight, exact[i], kept[i]);
    }
}

static Outlook product_outlook(const OutputSample *grid, const int *exponents, Vector *columns) {
    Outlook outlook = {0};
    for (size_t batch = 0; batch < grid->counts[AXIS_BATCH]; batch++) {
        foresee_batch(grid, batch, exponents, columns, &outlook);
    }
    return outlook;
}

// Over all rows or all columns: each term's largest magnitude, and the largest norm.
static double find_extremes(const OutputSample *all, ProductAxis axis, Terms terms,
                            float *largest) {
    double longest = 0;
    memset(largest, 0, terms.count * sizeof *largest);
    for (size_t i = 0; i < all->counts[axis]; i++) {
        float values[STRETCH];
        grid_read(all, axis, terms, i, values);
        double squares = 0;
        for (size_t l = 0; l < terms.count; l++) {
            largest[l] = fabsf(values[l]) > largest[l] ? fabsf(values[l]) : largest[l];
            squares += (double)values[l] * values[l];
        }
        longest = fmax(longest, squares);
    }
    return sqrt(longest);
}

// No part of any output's sum is larger, in any order.
static double product_reach(const Product *product) {
    const OutputSample all = grid_choose(product, 0, SIZE_MAX);
    double reach = 0;
    for (size_t batch = 0; batch < product->batches; batch++) {
        double sum = 0;
        for (size_t first = 0; first < product->depth; first += STRETCH) {
            const Terms terms = {batch, first, min_size(STRETCH, product->depth - first)};
            float rows[STRETCH];
            float columns[STRETCH];
            const double by_norms = find_extremes(&all, AXIS_ROW, terms, rows) *
                                    find_extremes(&all, AXIS_COLUMN, terms, columns);
            double by_terms = 0;
            for (size_t l = 0; l < terms.count; l++) {
                by_terms += (double)rows[l] * columns[l];
            }
            sum += fmin(by_norms, by_terms);
        }
        reach = fmax(reach, sum);
    }
    return SUM_GROWTH * reach;
}

// The largest scales that cannot overflow lose the least to underflow.
static ScaleAdvice mend_product(const OutputSample *grid, Vector *columns) {
    const Values *inputs = grid->product->inputs;
    const double reach = product_reach(grid->product);
    ScaleAdvice scale_advice = {.trouble = TROUBLE_NONE};
    scale_advice.trouble =
        trouble_of(inputs, product_outlook(grid, scale_advice.exponents, columns), reach);

    const int a = headroom(inputs[0].largest);
    const int b = headroom(inputs[1].largest);
    const int both = (int)fmin(fmin(a, b), floor(headroom(reach) / 2.0));
    const int excess = (int)fmax(0, a + b - headroom(reach));
    const int choices[][MOST_OPERANDS] = {{both, both},
                                          {a - excess / 2, b - (excess - excess / 2)},
                                          {a - excess, b},
                                          {a, b - excess}};
    for (size_t i = 0;
         scale_advice.trouble != TROUBLE_NONE && !scale_advice.found && i < COUNT_OF(choices);
         i++) {
        memcpy(scale_advice.exponents, choices[i], sizeof scale_advice.exponents);
        scale_advice.found = !underflow_harms(product_outlook(grid, choices[i], columns));
    }
    return scale_advice;
}

bool scale_advice_find(const Problem *problem, ScaleAdvice *scale_advice, Error *error) {
    Values inputs[MOST_OPERANDS];
    if (!values_of(problem, inputs, error)) {
        return false;
    }
    if (problem->shape.workload == WORKLOAD_QR) {
        *scale_advice = mend_qr(&problem->shape.qr, inputs);
        return true;
    }
    const Product product = product_of(&problem->shape, inputs);
    OutputSample grid = grid_choose(&product, problem->seed, OUTPUTS);
    Vector *columns = allocate(grid.counts[AXIS_COLUMN], sizeof *columns, error);
    const bool ok = columns && grid_weigh(&grid, error);
    if (ok) {
        *scale_advice = mend_product(&grid, columns);
    }
    free(columns);
    grid_free(&grid);
    return ok;
}
