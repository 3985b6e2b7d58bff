#include "workloads/product_reference.h"

#include "workloads/product_grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The fewest outputs give the error to about 2%; more are taken while they are cheap.
enum {
    FEWEST_OUTPUTS = 1 << 12,
    MULTIPLY_ADDS = 1 << 25
};
enum {
    BLOCK = 64,
    STRETCH = 256
};

// Up to BLOCK rows or columns, over up to STRETCH terms.
typedef struct {
    size_t first, count;
    float values[BLOCK][FORMAT_COUNT][STRETCH];
} Vectors;

static void gather(const Grid *grid, Axis axis, Terms terms, size_t first, Vectors *vectors) {
    vectors->first = first;
    vectors->count = min_size(BLOCK, grid->counts[axis] - first);
    for (size_t i = 0; i < vectors->count; i++) {
        float(*values)[STRETCH] = vectors->values[i];
        grid_read(grid, axis, terms, first + i, values[FORMAT_FP32]);
        memcpy(values[FORMAT_FP16], values[FORMAT_FP32], terms.count * sizeof(float));
        format_round(FORMAT_FP16, values[FORMAT_FP16], terms.count);
    }
}

// `outputs` are one batch's, column by column.
static void accumulate(const Grid *grid, const Vectors *rows, const Vectors *columns, size_t terms,
                       ReferenceOutput *outputs) {
    for (size_t j = 0; j < columns->count; j++) {
        ReferenceOutput *line = outputs + (columns->first + j) * grid->counts[AXIS_ROW];
        for (size_t i = 0; i < rows->count; i++) {
            const float(*a)[STRETCH] = rows->values[i];
            const float(*b)[STRETCH] = columns->values[j];
            ReferenceOutput sum = line[rows->first + i];
            for (size_t l = 0; l < terms; l++) {
                const double term = (double)a[FORMAT_FP32][l] * b[FORMAT_FP32][l];
                sum.result[FORMAT_FP32] += term;
                sum.result[FORMAT_FP16] += (double)a[FORMAT_FP16][l] * b[FORMAT_FP16][l];
                sum.magnitude += fabs(term);
            }
            line[rows->first + i] = sum;
        }
    }
}

static void compute_batch(const Grid *grid, size_t sample, Vectors scratch[2],
                          ReferenceOutput *outputs) {
    const Product *product = grid->product;
    const size_t batch = grid_position(grid, AXIS_BATCH, sample);
    for (size_t first = 0; first < product->depth; first += STRETCH) {
        const Terms terms = {batch, first, min_size(STRETCH, product->depth - first)};
        for (size_t j = 0; j < grid->counts[AXIS_COLUMN]; j += BLOCK) {
            gather(grid, AXIS_COLUMN, terms, j, &scratch[1]);
            for (size_t i = 0; i < grid->counts[AXIS_ROW]; i += BLOCK) {
                gather(grid, AXIS_ROW, terms, i, &scratch[0]);
                accumulate(grid, &scratch[0], &scratch[1], terms.count, outputs);
            }
        }
    }
    const Corner corner = product_corner(product, batch);
    for (size_t j = 0; j < grid->counts[AXIS_COLUMN]; j++) {
        const size_t line = corner.line + grid_position(grid, AXIS_COLUMN, j);
        for (size_t i = 0; i < grid->counts[AXIS_ROW]; i++) {
            outputs->weight = grid_weight(grid, AXIS_BATCH, sample) *
                              grid_weight(grid, AXIS_COLUMN, j) * grid_weight(grid, AXIS_ROW, i);
            outputs++->index =
                line * product->line_length + corner.position + grid_position(grid, AXIS_ROW, i);
        }
    }
}

static int by_index(const void *a, const void *b) {
    const size_t first = ((const ReferenceOutput *)a)->index;
    const size_t second = ((const ReferenceOutput *)b)->index;
    return (first > second) - (first < second);
}

Reference *product_reference(const Product *product, uint64_t seed, Error *error) {
    const size_t most =
        min_size(max_size(MULTIPLY_ADDS / product->depth, FEWEST_OUTPUTS), MOST_REFERENCE_OUTPUTS);
    Grid grid = grid_choose(product, seed, most);
    const size_t count = grid_outputs(&grid);
    Vectors *scratch = grid_weigh(&grid, error) ? allocate(2, sizeof *scratch, error) : NULL;
    Reference *reference =
        scratch ? allocate(1, sizeof *reference + count * sizeof(ReferenceOutput), error) : NULL;
    if (reference) {
        reference->count = count;
        for (size_t b = 0; b < grid.counts[AXIS_BATCH]; b++) {
            compute_batch(&grid, b, scratch,
                          reference->outputs + b * (count / grid.counts[AXIS_BATCH]));
        }
        qsort(reference->outputs, count, sizeof(ReferenceOutput), by_index);
    }
    free(scratch);
    grid_free(&grid);
    return reference;
}
