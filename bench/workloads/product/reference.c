#include "workloads/product/reference.h"

#include "support/vectorised.h"
#include "workloads/product/output_sample.h"

#include <math.h>
#include <stdlib.h>

// The fewest outputs give the error to about 2%; more are taken while they are cheap.
enum {
    FEWEST_OUTPUTS = 1 << 12,
    MULTIPLY_ADDS = 1 << 25
};
enum {
    BLOCK = 64,
    PADDED_BLOCK = BLOCK + 16, // spreads a vector over the sets of the cache
    STRETCH = 256
};

// Up to BLOCK rows or columns, over up to STRETCH terms. They lie side by side, so that many sums
// advance together while each keeps its order.
typedef struct {
    size_t first, count;
    float values[FORMAT_COUNT][STRETCH][PADDED_BLOCK];
} Vectors;

static void gather(const OutputSample *grid, ProductAxis axis, Terms terms, size_t first,
                   Vectors *vectors) {
    vectors->first = first;
    vectors->count = min_size(BLOCK, grid->counts[axis] - first);
    for (size_t i = 0; i < vectors->count; i++) {
        float values[STRETCH];
        grid_read(grid, axis, terms, first + i, values);
        for (Format format = FORMAT_FP32; format <= FORMAT_FP16; format++) {
            format_round(format, values, terms.count);
            for (size_t l = 0; l < terms.count; l++) {
                vectors->values[format][l][i] = values[l];
            }
        }
    }
}

// `outputs` are those of the rows in one of the columns.
VECTORISED static void accumulate_column(const Vectors *rows, const Vectors *columns, size_t column,
                                         size_t terms, ReferenceOutput *outputs) {
    double exact[BLOCK];
    double rounded[BLOCK];
    double magnitude[BLOCK];
    for (size_t i = 0; i < rows->count; i++) {
        exact[i] = outputs[i].result[FORMAT_FP32];
        rounded[i] = outputs[i].result[FORMAT_FP16];
        magnitude[i] = outputs[i].magnitude;
    }
    for (size_t l = 0; l < terms; l++) {
        const double factor = columns->values[FORMAT_FP32][l][column];
        const double rounded_factor = columns->values[FORMAT_FP16][l][column];
        for (size_t i = 0; i < rows->count; i++) {
            const double term = rows->values[FORMAT_FP32][l][i] * factor;
            exact[i] += term;
            rounded[i] += rows->values[FORMAT_FP16][l][i] * rounded_factor;
            magnitude[i] += fabs(term);
        }
    }
    for (size_t i = 0; i < rows->count; i++) {
        outputs[i].result[FORMAT_FP32] = exact[i];
        outputs[i].result[FORMAT_FP16] = rounded[i];
        outputs[i].magnitude = magnitude[i];
    }
}

// `outputs` are one batch's, column by column.
static void accumulate(const OutputSample *grid, const Vectors *rows, const Vectors *columns,
                       size_t terms, ReferenceOutput *outputs) {
    for (size_t j = 0; j < columns->count; j++) {
        ReferenceOutput *line = outputs + (columns->first + j) * grid->counts[AXIS_ROW];
        accumulate_column(rows, columns, j, terms, line + rows->first);
    }
}

static void compute_batch(const OutputSample *grid, size_t sample, Vectors scratch[2],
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
    OutputSample grid = grid_choose(product, seed, most);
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
