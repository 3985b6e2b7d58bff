// Turns a product as networks write it, row-major, into a layer in our column-major terms.
#ifndef NETWORK_ONNX_PRODUCT_H
#define NETWORK_ONNX_PRODUCT_H

#include "network/onnx/step.h"

// `batch` times, rows x depth by depth x columns.
typedef struct {
    size_t batch, rows, columns, depth;
    bool left_transposed, right_transposed; // as they are stored
    bool right_is_weights;
} OnnxProduct;

// Transposing the whole swaps the operands: the right one is our first. It has no tensors yet.
Layer product_layer(const char *part, OnnxProduct product);

// Operators on integers keep scales and zero points among their inputs.
typedef struct {
    size_t right; // its place among the inputs
    bool is_quantised;
} Operands;

// Also sets the output's type, and gives up unless both have sizes.
bool product_operands(OnnxStep *step, Operands *operands);

bool einsum(OnnxStep *step);

#endif
