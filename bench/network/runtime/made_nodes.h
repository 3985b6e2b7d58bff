// Nodes that no file has, to be run by runtime_run_node. They borrow what they are given.
#ifndef NETWORK_RUNTIME_MADE_NODES_H
#define NETWORK_RUNTIME_MADE_NODES_H

#include "network/onnx/message.h"

enum {
    MADE_NODES_OPSET = 17
};

// A standard operator with one output. Its inputs have no names.
Onnx__NodeProto node_of(const char *op_type, size_t input_count, Onnx__AttributeProto **attributes,
                        size_t attribute_count);

Onnx__AttributeProto attribute_of_real(const char *name, float value);
Onnx__AttributeProto attribute_of_integer(const char *name, int64_t value);
Onnx__AttributeProto attribute_of_integers(const char *name, const int64_t *values, size_t count);

#endif
