// The columns are factored in V's place, where they do not compete for the same lines of the cache.
// Their top square is worked on here, and the rows below it by the kernels.
#include "backends/cpu/builtin/qr_leaf.h"

#include "backends/cpu/device.h"

#include <float.h>
#include <math.h>

enum {
    PART_ROWS = 4096 // long sums are made in parts, for accuracy
};

typedef struct {
    const CpuKernels *kernels;
    QrLeafRows all; // from the leaf's diagonal down
} LeafWork;

static float *column_of(Matrix matrix, size_t row, size_t column) {
    return cpu_pointer(matrix_at(matrix, row, column).start);
}

static float *column_at(const LeafWork *work, size_t column) {
    return work->all.data + column * work->all.stride;
}

static QrLeafRows part_from(const LeafWork *work, size_t row) {
    QrLeafRows part = work->all;
    part.data += row;
    part.rows = min_size(PART_ROWS, part.rows - row);
    return part;
}

static double sum_of_squares(const float *values, size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        sum += (double)values[i] * values[i];
    }
    return sum;
}

// Scales column j below the diagonal, and gives the other columns' products with the reflector.
static void scale_and_dot(const LeafWork *work, size_t j, float scale, double *products) {
    const size_t width = work->all.columns;
    float *v = column_at(work, j);
    for (size_t i = j + 1; i < width; i++) {
        v[i] *= scale;
    }
    for (size_t other = 0; other < width; other++) {
        const float *column = column_at(work, other);
        products[other] = column[j];
        for (size_t i = j + 1; i < width; i++) {
            products[other] += (double)v[i] * column[i];
        }
    }
    for (size_t row = width; row < work->all.rows; row += PART_ROWS) {
        const QrLeafRows part = part_from(work, row);
        float sums[LEAF_COLUMNS];
        work->kernels->scale_and_dot(&part, j, scale, sums);
        for (size_t other = 0; other < width; other++) {
            products[other] += sums[other];
        }
    }
}

// Reflects the columns after j. Returns the sum of squares below the next one's diagonal.
static double reflect(const LeafWork *work, size_t j, float tau, const double *products) {
    const size_t width = work->all.columns;
    const float *v = column_at(work, j);
    float multiples[LEAF_COLUMNS] = {0};
    for (size_t other = j + 1; other < width; other++) {
        float *column = column_at(work, other);
        multiples[other] = tau != 0 ? (float)(-tau * products[other]) : 0;
        column[j] += multiples[other];
        for (size_t i = j + 1; i < width; i++) {
            column[i] += multiples[other] * v[i];
        }
    }
    double squares = sum_of_squares(column_at(work, j + 1), j + 2, width);
    for (size_t row = width; row < work->all.rows; row += PART_ROWS) {
        const QrLeafRows part = part_from(work, row);
        squares += work->kernels->add_multiples(&part, j, multiples);
    }
    return squares;
}

static double first_squares(const LeafWork *work) {
    double squares = 0;
    for (size_t row = 1; row < work->all.rows; row += PART_ROWS) {
        const QrLeafRows part = part_from(work, row);
        float sum = 0;
        work->kernels->multiply_dots(&(GemmStrip){.rows = 1,
                                                  .columns = 1,
                                                  .depth = part.rows,
                                                  .a = {part.data, FORMAT_FP32, 0, 0},
                                                  .b = part.data,
                                                  .b_step = 1,
                                                  .c = {&sum, FORMAT_FP32, 1, 0, 1, 0}});
        squares += sum;
    }
    return squares;
}

typedef struct {
    float tau, scale; // that the tail has yet to be multiplied by
} PendingReflector;

// Leaves R's diagonal element in column[0]. `squares` are those of the rest, as summed in fp32.
static PendingReflector make_reflector(float *column, size_t length, double squares) {
    // Outside this range, squares may have overflowed fp32 or been lost. In double neither happens.
    const bool in_range = squares > 0x1p-60 && squares < 0x1p120;
    squares = in_range ? squares : sum_of_squares(column, 1, length);
    if (squares == 0) {
        return (PendingReflector){0, 1};
    }
    const double head = column[0];
    const double diagonal = -copysign(sqrt(head * head + squares), head);
    double scale = 1 / (head - diagonal);
    if (!in_range || !(fabs(scale) >= FLT_MIN)) {
        for (size_t i = 1; i < length; i++) {
            column[i] = (float)(column[i] * scale);
        }
        scale = 1;
    }
    column[0] = (float)diagonal;
    return (PendingReflector){(float)((diagonal - head) / diagonal), (float)scale};
}

// T's column j is -tau T (V' v) above the diagonal, where `products` holds V' v.
static void extend_t(const QrLeaf *leaf, size_t j, float tau, const double *products) {
    const size_t first = leaf->first;
    const float *t = column_of(leaf->t, first, first);
    float *column = column_of(leaf->t, first, first + j);
    for (size_t i = 0; i < j; i++) {
        double sum = 0;
        for (size_t p = i; p < j; p++) {
            sum += t[i + p * leaf->t.column_stride] * products[p];
        }
        column[i] = (float)(-tau * sum);
    }
    column[j] = tau;
    memset(column + j + 1, 0, (leaf->t_rows - first - j - 1) * sizeof *column);
}

void qr_leaf_factor(const CpuKernels *kernels, const QrLeaf *leaf) {
    const size_t first = leaf->first;
    const size_t rows = leaf->rows - first;
    const LeafWork work = {
        kernels, {column_of(leaf->v, first, first), rows, leaf->width, leaf->v.column_stride}};
    for (size_t j = 0; j < leaf->width; j++) {
        memcpy(column_at(&work, j), column_of(leaf->panel, first, first + j), rows * sizeof(float));
    }
    double squares = first_squares(&work);
    for (size_t j = 0; j < leaf->width; j++) {
        float *column = column_at(&work, j);
        const PendingReflector reflector = make_reflector(column + j, rows - j, squares);
        double products[LEAF_COLUMNS];
        scale_and_dot(&work, j, reflector.scale, products);
        extend_t(leaf, j, reflector.tau, products);
        if (j + 1 < leaf->width) {
            squares = reflect(&work, j, reflector.tau, products);
        }
        memcpy(column_of(leaf->panel, first, first + j), column, rows * sizeof *column);
        memset(column - first, 0, (first + j) * sizeof *column);
        column[j] = 1;
    }
}
