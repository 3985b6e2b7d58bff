// One node as its operator's shape rule sees it: its attributes and inputs, and the outputs to fill
// in. Once a rule has given up, what it goes on to set or to object is ignored, so it need not
// check each call.
#ifndef NETWORK_ONNX_OP_H
#define NETWORK_ONNX_OP_H

#include "network/onnx/open_dims.h"
#include "network/onnx/scope.h"

enum {
    MOST_FOLDED_AT_ONCE = 4096 // elements
};

// What lasts for the whole file.
typedef struct {
    Network *network;
    OpenDims open_dims;
    KnownDims *known; // by name
    size_t known_count;
    size_t folded; // elements worked out so far
    bool aborted;  // `error` is set
    Error *error;
} OnnxReader;

typedef struct {
    OnnxReader *reader;
    const OnnxScope *scope;
    const Onnx__NodeProto *message;
    Node node;
    const char *cause; // why its outputs have no sizes
    bool gave_up;
    bool misfits;   // at these sizes it could not run
    Tensor *folded; // see op_fold
} OnnxOp;

// These return false. The first three leave the outputs' sizes unknown, and the others end the
// reading. A message follows the node's name.
bool op_give_up(OnnxOp *op, const char *format, ...) PRINTF_LIKE(2);
bool op_needs_a_run(OnnxOp *op); // since the sizes depend on values
bool op_misfit(OnnxOp *op);      // since its inputs and attributes do not fit together
bool op_abort(OnnxOp *op);       // after a failure that has set the reader's error
bool op_refuse(OnnxOp *op, const char *format, ...) PRINTF_LIKE(2);

static inline bool op_is(const OnnxOp *op, const char *operators) {
    return node_among(op->message, operators);
}

// ---- Attributes, and the inputs that later versions of an operator take in their place ----

// Refuses values that ONNX's specification does not have.
bool op_validate(OnnxOp *op);

const Onnx__AttributeProto *op_attribute(const OnnxOp *op, const char *name);
int64_t op_int(const OnnxOp *op, const char *name, int64_t otherwise);
bool op_text_is(const OnnxOp *op, const char *name, const char *text);

typedef struct {
    ElementType type;
    const void *data;
    size_t count;
} NumberList;

double list_real(const NumberList *list, size_t index);                    // NaN past its end
int64_t list_int(const NumberList *list, size_t index, int64_t otherwise); // within +-2^53

NumberList op_attribute_list(const OnnxOp *op, const char *attribute);

// From the attribute or else the input. Empty if there is neither, or if it has to give up.
NumberList op_list(OnnxOp *op, const char *attribute, size_t input);
Dims op_sizes(OnnxOp *op, const char *attribute, size_t input);

// Counts a negative axis from the end. Where there is no such axis, it gives up and returns 0.
size_t op_axis(OnnxOp *op, int64_t axis, size_t rank);

// A bit for each. It also gives up where one is listed twice.
unsigned op_axes(OnnxOp *op, const NumberList *axes, size_t rank);

// ---- Inputs ----

Tensor *op_input(const OnnxOp *op, size_t input);    // NULL where it is left out
const Dims *op_dims(const OnnxOp *op, size_t input); // NULL also where they are unknown
Dims op_require(OnnxOp *op, size_t input);           // gives up unless it has sizes
bool op_has_values(const OnnxOp *op, size_t input);
double op_value(const OnnxOp *op, size_t input, size_t index);
double op_scalar(const OnnxOp *op, size_t input); // NaN unless it holds one value that is known
TensorView op_view(const OnnxOp *op, size_t input);

// Notes that a weight's bytes hold several values of the node's `bits` each, and says how many.
size_t op_note_packing(const OnnxOp *op, size_t input);

// ---- Outputs. Those that are left out are passed over ----

Tensor *op_output(const OnnxOp *op, size_t output);
size_t op_output_index(const OnnxOp *op); // the first one's tensor, or NO_INDEX
void op_set_type(const OnnxOp *op, size_t output, ElementType type); // at first, input 0's
bool op_set_dims(OnnxOp *op, size_t output, const Dims *dims);

// The output has `dims`, and the elements of an input in the order of `view`.
bool op_set_view(OnnxOp *op, size_t output, const Dims *dims, const TensorView *view);

// Makes an output that has its sizes and type a constant, and says how many values op_store must
// give it. That is 0 for a large one: only the small arrays that sizes are computed in are folded.
size_t op_fold(OnnxOp *op, size_t output);
void op_store(const OnnxOp *op, size_t index, double value);

bool op_add_layer(OnnxOp *op, Layer layer);

#endif
