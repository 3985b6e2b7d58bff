// What the rules for each kind of node share.
#ifndef NETWORK_CONVERT_TYPING_H
#define NETWORK_CONVERT_TYPING_H

#include "network/convert/builder.h"

// One node, while it is typed.
typedef struct {
    GraphBuilder *builder;
    const Onnx__NodeProto *message;
    const OperatorTypes *types;
    GraphNode *node;
    Read *reads;
    bool has_format;
    NodeRole role;
} Typing;

static inline Value *value_read(const Typing *typing, size_t read) {
    const size_t index = typing->reads[read].value;
    return index == NO_INDEX ? NULL : &typing->builder->graph->values[index];
}

static inline Value *input_of(const Typing *typing, size_t input) {
    return input < typing->message->n_input ? value_read(typing, input) : NULL;
}

static inline Value *output_of(const Typing *typing, size_t output) {
    const Onnx__NodeProto *message = typing->message;
    return output < message->n_output ? graph_value(typing->builder->graph, message->output[output])
                                      : NULL;
}

static inline bool is_fp32(const Value *value) {
    return value && value->type == ELEMENT_FP32;
}

// No operator set has sequences of bf16 throughout.
static inline bool can_be_half(const Typing *typing, const Value *value) {
    return typing->has_format &&
           (value->nesting == 0 || typing->builder->converter->format == FORMAT_FP16);
}

static inline size_t new_group(const Typing *typing, bool is_free) {
    return builder_add_group(typing->builder, (TypeGroup){typing->node->flat, .is_free = is_free});
}

// Does it have so many subgraphs, each with so many outputs?
bool has_subgraphs(const Onnx__NodeProto *message, size_t count, size_t outputs);

bool type_node_with_subgraphs(Typing *typing); // or one of an unknown operator

#endif
