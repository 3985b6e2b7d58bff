#include "network/onnx/build.h"

// AttributeProto.AttributeType
enum {
    ATTRIBUTE_INT = 2,
    ATTRIBUTE_STRING = 3,
    ATTRIBUTE_TENSOR = 4
};

bool arena_blame(const Arena *arena, Error *error) {
    if (arena->failure.status != STATUS_OK) {
        *error = arena->failure;
    }
    return false;
}

void *message_copy(Arena *arena, const void *message) {
    const size_t size = ((const ProtobufCMessage *)message)->descriptor->sizeof_message;
    void *copy = arena_take(arena, 1, size);
    return copy ? memcpy(copy, message, size) : NULL;
}

void *list_copy(Arena *arena, const void *pointers, size_t count, size_t room) {
    void *copy = arena_take(arena, count + room, sizeof(void *));
    return copy && count > 0 ? memcpy(copy, pointers, count * sizeof(void *)) : copy;
}

Onnx__NodeProto *node_copy(Arena *arena, const Onnx__NodeProto *node, size_t more) {
    Onnx__NodeProto *copy = message_copy(arena, node);
    if (!copy) {
        return NULL;
    }
    copy->input = list_copy(arena, node->input, node->n_input, more);
    copy->output = list_copy(arena, node->output, node->n_output, 0);
    copy->attribute = list_copy(arena, node->attribute, node->n_attribute, 0);
    return copy->input && copy->output && copy->attribute ? copy : NULL;
}

Onnx__NodeProto *node_new(Arena *arena, const char *op_type, const char *name, const char *input,
                          const char *output) {
    Onnx__NodeProto node = ONNX__NODE_PROTO__INIT;
    node.op_type = (char *)op_type;
    node.name = (char *)name;
    node.n_input = input != NULL;
    node.input = (char **)&input;
    node.n_output = 1;
    node.output = (char **)&output;
    return name && output ? node_copy(arena, &node, 1) : NULL;
}

void node_remove_attribute(Onnx__NodeProto *node, const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < node->n_attribute; i++) {
        if (strcmp(or_empty(node->attribute[i]->name), name) != 0) {
            node->attribute[kept++] = node->attribute[i];
        }
    }
    node->n_attribute = kept;
}

static Onnx__AttributeProto *set_attribute(Arena *arena, Onnx__NodeProto *node, const char *name,
                                           int32_t type) {
    Onnx__AttributeProto **list = list_copy(arena, node->attribute, node->n_attribute, 1);
    Onnx__AttributeProto *attribute = arena_take(arena, 1, sizeof *attribute);
    if (!list || !attribute) {
        return NULL;
    }
    onnx__attribute_proto__init(attribute);
    attribute->name = (char *)name;
    attribute->has_type = true;
    attribute->type = type;
    node->attribute = list;
    node_remove_attribute(node, name);
    list[node->n_attribute++] = attribute;
    return attribute;
}

bool node_set_integer(Arena *arena, Onnx__NodeProto *node, const char *name, int64_t value) {
    Onnx__AttributeProto *attribute = set_attribute(arena, node, name, ATTRIBUTE_INT);
    if (attribute) {
        attribute->has_i = true;
        attribute->i = value;
    }
    return attribute != NULL;
}

bool node_set_text(Arena *arena, Onnx__NodeProto *node, const char *name, const char *text) {
    Onnx__AttributeProto *attribute = set_attribute(arena, node, name, ATTRIBUTE_STRING);
    if (attribute) {
        attribute->has_s = true;
        attribute->s = (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
    }
    return attribute != NULL;
}

bool node_set_tensor(Arena *arena, Onnx__NodeProto *node, const char *name,
                     const Onnx__TensorProto *tensor) {
    Onnx__AttributeProto *attribute =
        tensor ? set_attribute(arena, node, name, ATTRIBUTE_TENSOR) : NULL;
    if (attribute) {
        attribute->t = (Onnx__TensorProto *)tensor;
    }
    return attribute != NULL;
}

Onnx__TensorProto *tensor_of_attribute(Arena *arena, const Onnx__AttributeProto *attribute,
                                       bool is_scalar) {
    Onnx__TensorProto *tensor = arena_take(arena, 1, sizeof *tensor);
    int64_t *length = arena_take(arena, 1, sizeof *length);
    if (!tensor || !length) {
        return NULL;
    }
    onnx__tensor_proto__init(tensor);
    tensor->has_data_type = true;
    if (attribute->has_f || attribute->n_floats > 0) {
        tensor->data_type = ELEMENT_FP32;
        tensor->n_float_data = attribute->has_f ? 1 : attribute->n_floats;
        tensor->float_data = attribute->has_f ? (float *)&attribute->f : attribute->floats;
    } else {
        tensor->data_type = ELEMENT_INT64;
        tensor->n_int64_data = attribute->has_i ? 1 : attribute->n_ints;
        tensor->int64_data = attribute->has_i ? (int64_t *)&attribute->i : attribute->ints;
    }
    *length = (int64_t)(tensor->n_float_data + tensor->n_int64_data);
    tensor->n_dims = is_scalar ? 0 : 1;
    tensor->dims = length;
    return tensor;
}

bool node_list_add(NodeList *list, Arena *arena, Onnx__NodeProto *node) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->count + 8;
        list->nodes = list_copy(arena, list->nodes, list->count, list->capacity - list->count);
    }
    if (!node || !list->nodes) {
        *list = (NodeList){0};
        return false;
    }
    list->nodes[list->count++] = node;
    return true;
}
