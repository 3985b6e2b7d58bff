// The inside of an operator, written out as simpler ones whose results are rounded too. After a
// failure every function here returns NULL, so a rule reads as its formula does.
#ifndef NETWORK_INTERPRETER_INNER_H
#define NETWORK_INTERPRETER_INNER_H

#include "network/interpreter/emulation.h"
#include "network/interpreter/steps.h"

// Makes those of a node's outputs that have a rule, and leaves the others empty.
bool inner_follow(const Step *step, Emulation emulation, Format format, const TypedValue *inputs,
                  TypedValue *outputs, Insides *insides, Error *error);

enum {
    MOST_INNER_RESULTS = 3
};

typedef struct {
    const Step *step;
    const Onnx__NodeProto *node;
    const TypedValue *inputs;
    RuntimeValue *x; // the first input: of fp32, and not empty
    Emulation emulation;
    Format format; // of what is computed from now on; at first the node's
    RuntimeValue *results[MOST_INNER_RESULTS]; // what a rule leaves out, the runtime makes
    Insides *insides;
    RuntimeValue **made; // all that is released at the end
    size_t made_count;
    Error failure;
} Inner;

typedef struct {
    const char *operators;
    void (*follow)(Inner *inner);
    const char *attributes; // that the rule takes into account. A node with another one is opaque
    enum {
        FOLLOW_IN_HALF,
        FOLLOW_IF_SERIAL, // most runtimes compute it in fp32 throughout
        FOLLOW_ALWAYS     // the runtime may not have it
    } when;
} InnerRule;

// Each ends with an empty row.
extern const InnerRule sum_rules[], norm_rules[], function_rules[], attention_rules[];
extern const InnerRule microsoft_rules[]; // of the domain com.microsoft

RuntimeValue *inner_input(const Inner *inner, size_t position); // NULL where it is left out
double inner_attribute(const Inner *inner, const char *name, double otherwise);

RuntimeValue *inner_new(Inner *inner, ElementType type, const Dims *dims); // unfilled
RuntimeValue *inner_zeros(Inner *inner, const Dims *dims);
RuntimeValue *inner_number(Inner *inner, double number);
RuntimeValue *inner_integers(Inner *inner, const int64_t *numbers, size_t count);
RuntimeValue *inner_reshape(Inner *inner, RuntimeValue *value, const Dims *dims); // shares its data

// Rounds a new value in place, and notes how far it reached.
RuntimeValue *inner_round(Inner *inner, RuntimeValue *value);

RuntimeValue *inner_run(Inner *inner, const char *op_type, RuntimeValue *const *inputs,
                        size_t input_count, Onnx__AttributeProto *attributes,
                        size_t attribute_count);
RuntimeValue *unary(Inner *inner, const char *op_type, RuntimeValue *x);
RuntimeValue *binary(Inner *inner, const char *op_type, RuntimeValue *a, RuntimeValue *b);
RuntimeValue *with_number(Inner *inner, const char *op_type, RuntimeValue *x, double number);

// ---- Sums. `axes` has a bit for each, and they stay in the result with a size of 1 ----

RuntimeValue *inner_sum(Inner *inner, RuntimeValue *x, unsigned axes);
RuntimeValue *inner_mean(Inner *inner, RuntimeValue *x, unsigned axes);
RuntimeValue *inner_softmax(Inner *inner, RuntimeValue *x, unsigned axes);

unsigned inner_axis(const Inner *inner, int64_t otherwise);  // the bit of the attribute `axis`
unsigned inner_axes(const Inner *inner, unsigned otherwise); // of `axes`, or of the second input

static inline unsigned axes_from(unsigned first) {
    return ~(first - 1);
}

#endif
