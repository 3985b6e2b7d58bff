// Makes ONNX's messages in an arena. What fails gives NULL or false, and the failure is the
// arena's.
#ifndef NETWORK_ONNX_BUILD_H
#define NETWORK_ONNX_BUILD_H

#include "network/onnx/message.h"

// After a failure: if it was the arena's, it becomes the error. Returns false.
bool arena_blame(const Arena *arena, Error *error);

// These two share what the original points to. The second has room for more pointers.
void *message_copy(Arena *arena, const void *message);
void *list_copy(Arena *arena, const void *pointers, size_t count, size_t room);

// A copy with lists of its own, and room for `more` inputs.
Onnx__NodeProto *node_copy(Arena *arena, const Onnx__NodeProto *node, size_t more);

// With one output, and one input unless that is NULL.
Onnx__NodeProto *node_new(Arena *arena, const char *op_type, const char *name, const char *input,
                          const char *output);

// These replace an attribute of that name.
bool node_set_integer(Arena *arena, Onnx__NodeProto *node, const char *name, int64_t value);
bool node_set_text(Arena *arena, Onnx__NodeProto *node, const char *name, const char *text);
bool node_set_tensor(Arena *arena, Onnx__NodeProto *node, const char *name,
                     const Onnx__TensorProto *tensor);
void node_remove_attribute(Onnx__NodeProto *node, const char *name); // from a copy

// A vector or a scalar with the numbers of an attribute, which it shares.
Onnx__TensorProto *tensor_of_attribute(Arena *arena, const Onnx__AttributeProto *attribute,
                                       bool is_scalar);

// Start with {0}.
typedef struct {
    Onnx__NodeProto **nodes;
    size_t count, capacity;
} NodeList;

bool node_list_add(NodeList *list, Arena *arena, Onnx__NodeProto *node); // fails for NULL

#endif
