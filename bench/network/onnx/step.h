// One node as a shape rule sees it: its attributes and inputs, and the outputs to fill in.
#ifndef NETWORK_ONNX_STEP_H
#define NETWORK_ONNX_STEP_H

#include "network/onnx/inputs.h"
#include "network/onnx/scope.h"
#include "network/sizes.h"

enum {
    MOST_FOLDED_AT_ONCE = 4096 // elements
};

// What lasts for the whole file.
typedef struct {
    Network *network;
    const Onnx__ModelProto *model;
    Symbols symbols;
    const KnownDims **known; // by name
    size_t known_count;
    size_t folded;           // elements worked out so far
    bool declarations_stale; // the file's inner shapes have been caught out
    Error *error;
} Reader;

struct OnnxStep {
    Reader *reader;
    const Scope *scope;
    const Onnx__NodeProto *message;
    Node node;
    const char *cause; // why its outputs have no sizes
    bool misfits;      // at these sizes it could not run
    bool broken;       // reader->error is set, and reading ends
};

// A rule gives the outputs' types and sizes, and adds the node's layers. Where it cannot, it
// returns false through one of these two.
typedef bool Rule(OnnxStep *step);
bool step_give_up(OnnxStep *step, const char *format, ...) PRINTF_LIKE(2);
bool step_break(OnnxStep *step);

bool step_needs_a_run(OnnxStep *step); // gives up, since the sizes depend on values
bool step_misfit(OnnxStep *step); // gives up, since its inputs and attributes do not fit together

typedef struct {
    const char *operators; // with spaces between
    Rule *rule;
    size_t sized_inputs; // so many of the first are present and have sizes when the rule is called
    bool holds_products;
} RuleEntry;

// Each ends with an empty entry.
extern const RuleEntry elementwise_rules[], layout_rules[], index_rules[], source_rules[],
    window_rules[], conv_rules[], product_rules[], recurrent_rules[], attention_rules[],
    control_rules[];

bool step_is(const OnnxStep *step, const char *operators); // any of them, with spaces between

// ---- Attributes, and the inputs that later versions of an operator take in their place ----

const Onnx__AttributeProto *step_attribute(const OnnxStep *step, const char *name);
int64_t step_int(const OnnxStep *step, const char *name, int64_t otherwise);
bool step_text_is(const OnnxStep *step, const char *name, const char *text);

typedef struct {
    ElementType type;
    const void *data;
    size_t count;
} List;

// From the attribute or else the input; empty if there is neither. False where it needs a run.
bool step_list(OnnxStep *step, const char *attribute, size_t input, List *list);
bool step_sizes(OnnxStep *step, const char *attribute, size_t input, Dims *dims);
List step_attribute_list(const OnnxStep *step, const char *attribute);

double list_real(const List *list, size_t index);
int64_t list_int(const List *list, size_t index, int64_t otherwise); // within +-2^53

// Counts a negative axis from the end. False where there is no such axis.
bool axis_among(int64_t axis, size_t rank, size_t *index);

// Marks them in `chosen`. False also where one is listed twice.
bool axes_among(const List *axes, size_t rank, bool *chosen);

// ---- Inputs ----

const Tensor *step_input(const OnnxStep *step, size_t input); // NULL where it is left out
const Dims *step_dims(const OnnxStep *step, size_t input);    // NULL also where they are unknown
bool step_require(OnnxStep *step, size_t input);              // gives up unless it has sizes
bool step_has_values(const OnnxStep *step, size_t input);
double step_value(const OnnxStep *step, size_t input, size_t index);
TensorView step_view(const OnnxStep *step, size_t input);

// Notes that a weight's bytes hold several values of the node's `bits` each, and says how many.
size_t step_note_packing(const OnnxStep *step, size_t input);

// ---- Outputs. Those that are left out are passed over ----

Tensor *step_output(const OnnxStep *step, size_t output);
size_t step_output_index(const OnnxStep *step); // the first one's tensor, or NO_INDEX
void step_set_type(const OnnxStep *step, size_t output, ElementType type); // at first, input 0's
bool step_set_dims(OnnxStep *step, size_t output, const Dims *dims);

// The output has `dims`, and the elements of an input in the order of `view`.
bool step_set_view(OnnxStep *step, size_t output, const Dims *dims, const TensorView *view);

// Room for the values of an output that has its sizes and type; NULL if it is too large to be
// worth it. Sizes are computed in small arrays of constants, so those are all that is worked out.
void *step_fold(OnnxStep *step, size_t output);

bool step_add_layer(OnnxStep *step, Layer *layer);

#endif
