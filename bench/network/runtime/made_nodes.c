#include "network/runtime/made_nodes.h"

// As AttributeProto numbers them.
typedef enum {
    HOLDS_REAL = 1,
    HOLDS_INTEGER = 2,
    HOLDS_INTEGERS = 7
} AttributeContent;

Onnx__NodeProto node_of(const char *op_type, size_t input_count, Onnx__AttributeProto **attributes,
                        size_t attribute_count) {
    static char *output = (char *)"y";
    Onnx__NodeProto node = ONNX__NODE_PROTO__INIT;
    node.op_type = (char *)op_type;
    node.n_input = input_count;
    node.n_output = 1;
    node.output = &output;
    node.n_attribute = attribute_count;
    node.attribute = attributes;
    return node;
}

static Onnx__AttributeProto named(const char *name, AttributeContent content) {
    Onnx__AttributeProto attribute = ONNX__ATTRIBUTE_PROTO__INIT;
    attribute.name = (char *)name;
    attribute.has_type = true;
    attribute.type = (int32_t)content;
    attribute.has_f = content == HOLDS_REAL;
    attribute.has_i = content == HOLDS_INTEGER;
    return attribute;
}

Onnx__AttributeProto attribute_of_real(const char *name, float value) {
    Onnx__AttributeProto attribute = named(name, HOLDS_REAL);
    attribute.f = value;
    return attribute;
}

Onnx__AttributeProto attribute_of_integer(const char *name, int64_t value) {
    Onnx__AttributeProto attribute = named(name, HOLDS_INTEGER);
    attribute.i = value;
    return attribute;
}

Onnx__AttributeProto attribute_of_integers(const char *name, const int64_t *values, size_t count) {
    Onnx__AttributeProto attribute = named(name, HOLDS_INTEGERS);
    attribute.n_ints = count;
    attribute.ints = (int64_t *)values;
    return attribute;
}
