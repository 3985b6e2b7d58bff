// GEMM and convolution seen as the same thing: every output is the inner product of a row and a
// column. For convolution a batch is a group, a row a filter, and a column an output pixel's patch.
#ifndef WORKLOADS_PRODUCT_PRODUCT_H
#define WORKLOADS_PRODUCT_PRODUCT_H

#include "workloads/values.h"

// Part of the depth of the inner products of one batch.
typedef struct {
    size_t batch;
    size_t first, count;
} Terms;

// Where a batch's first output is. Its rows follow along the line, and its columns line by line.
typedef struct {
    size_t line, position;
} Corner;

typedef struct Product Product;

struct Product {
    const Shape *shape;
    const Values *inputs;
    size_t batches, rows, columns, depth;
    size_t line_length; // the output is a column-major matrix with this many rows
    Corner batch_step;
    size_t row_input; // which of the inputs holds the rows
    void (*read_row)(const Product *product, Terms terms, size_t row, float *out);
    void (*read_column)(const Product *product, Terms terms, size_t column, float *out);
};

Product product_of(const Shape *shape, const Values *inputs); // of a workload that is a product
Corner product_corner(const Product *product, size_t batch);

#endif
