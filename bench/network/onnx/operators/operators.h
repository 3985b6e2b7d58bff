// The shape rules of ONNX's operators.
#ifndef NETWORK_ONNX_OPERATORS_OPERATORS_H
#define NETWORK_ONNX_OPERATORS_OPERATORS_H

#include "network/onnx/op.h"
#include "network/window.h"

typedef struct {
    const char *operators;    // with spaces between
    bool (*rule)(OnnxOp *op); // gives the outputs' types and sizes, and adds the node's layers
    size_t sized_inputs; // so many of the first are present and have sizes when the rule is called
    bool holds_products;
} OnnxOperator;

// Each ends with an empty entry.
extern const OnnxOperator elementwise_operators[], layout_operators[], index_operators[],
    source_operators[], window_operators[], product_operators[], attention_operators[],
    control_operators[];

bool conv_rule(OnnxOp *op);
bool causal_conv_rule(OnnxOp *op);
bool conv_transpose_rule(OnnxOp *op);
bool einsum_rule(OnnxOp *op);

// A product as networks write it, row-major: `batch` times, rows x depth by depth x columns.
typedef struct {
    size_t batch, rows, columns, depth;
    bool left_transposed, right_transposed; // as they are stored
    bool right_is_weights;
} OnnxProduct;

// In our column-major terms, where the right operand is the first. It has no tensors yet.
Layer product_layer(const char *part, OnnxProduct product);

// Operators on integers keep scales and zero points among their inputs.
typedef struct {
    size_t right; // its place among the inputs
    bool is_quantised;
} ProductInputs;

// Also sets the output's type, and gives up unless both operands have sizes.
ProductInputs product_inputs(OnnxOp *op);

// For an axis of an image whose first two are the batch and the channels. `auto_pad` is turned into
// padding.
SlidingWindow window_along(OnnxOp *op, const Dims *image, size_t axis, int64_t taps);

#endif
