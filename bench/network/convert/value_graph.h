// A model's values, with what makes and what reads each. It is worked out once, and every choice of
// kept nodes is then a matter of giving each of its groups a type.
#ifndef NETWORK_CONVERT_VALUE_GRAPH_H
#define NETWORK_CONVERT_VALUE_GRAPH_H

#include "network/convert/convert.h"
#include "network/convert/operators.h"

// Inputs and outputs that have one type: most of a node's, or a value that a loop carries.
typedef struct {
    size_t node;             // of the flat model, whose keeping makes it fp32; or NO_INDEX
    bool is_free;            // it changes no value, so it may take either type
    bool is_fixed;           // in fp32
    bool has_digits_to_lose; // it makes values of its own that half may not hold
} TypeGroup;

enum {
    GROUP_FP32,
    GROUP_HALF
};

typedef enum {
    WIDTH_FP32,
    WIDTH_HALF,
    WIDTH_COUNT
} Width;

typedef struct {
    const char *name;
    ElementType type; // in the fp32 model; any type that is not real may stand for another
    unsigned nesting; // in sequences and optionals, which no cast can take
    size_t group;     // that makes it; NO_INDEX for a constant
    size_t same_as;   // itself, or the input of the cast that made it and changes nothing
    const char *names[WIDTH_COUNT]; // for the type that does not get `name`
    bool is_output;                 // of the model
    bool is_result;                 // of any graph
    bool varies; // with the values of the model's inputs, and not just with their sizes
    size_t read_count;
    // Of a constant.
    const Onnx__TensorProto *stored;
    bool is_large;
    bool is_exact;  // half holds all its values
    bool saturates; // some are beyond half's range; known only where it has several readers
} Value;

typedef enum {
    READ_IN_GROUP,  // in the group's type
    READ_UNROUNDED, // in whatever type it is made
    READ_SIZES
} ReadKind;

typedef struct {
    size_t value; // NO_INDEX: it is left out, or is not fp32
    size_t group;
    ReadKind kind;
} Read;

typedef enum {
    EDIT_NOTHING,
    EDIT_DROP,
    EDIT_CONSTANT,
    EDIT_FILL,          // ConstantOfShape's value
    EDIT_SEQUENCE_TYPE, // SequenceEmpty's attribute
    EDIT_CAST
} NodeEdit;

typedef struct {
    size_t flat;       // or NO_INDEX
    size_t group;      // its own; or GROUP_FP32
    size_t first_read; // of its inputs, which its subgraphs' outputs follow
    NodeEdit edit;
    ElementType cast_to;
    const Onnx__TensorProto *fill;
} GraphNode;

typedef struct ValueGraph {
    const Onnx__ModelProto *model; // the flat one, at the operator set of the result
    NameTable value_names;
    NameTable taken; // the names of all tensors and nodes
    Value *values;
    TypeGroup *groups;
    Read *reads;
    GraphNode *nodes; // a node comes before those of its subgraphs
    size_t value_count, group_count, read_count, node_count;
    size_t first_output_read;
} ValueGraph;

static inline Value *graph_value(const ValueGraph *graph, const char *name) {
    const size_t index = names_find(&graph->value_names, name);
    return index == NO_INDEX ? NULL : &graph->values[index];
}

// ---- The steps of converter_open, and of converter_rewrite ----

// To OLDEST_OPSET or BF16_CONV_OPSET. With STATUS_UNSUPPORTED, a node cannot follow, and the
// graph's model stays as it is.
bool opset_raise(Converter *converter, int64_t opset, Error *error);

bool value_graph_build(Converter *converter, NodeTraits *traits, Error *error);

// The width of each group; NULL where the arena fails.
Width *widths_choose(const Converter *converter, const bool *keep, Arena *arena);

#endif
