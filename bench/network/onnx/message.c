#include "network/onnx/message.h"

#include "support/text.h"

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested messages bounds it
bool onnx_visit(const ProtobufCMessage *message, OnnxVisitor *visit, void *context, Error *error) {
    const char *base = (const char *)message;
    bool ok = visit(context, message, error);
    for (size_t i = 0; ok && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
            continue;
        }
        const bool repeats = field->label == PROTOBUF_C_LABEL_REPEATED;
        const void *const *member = (const void *const *)(base + field->offset);
        const void *const *items = repeats ? *member : member;
        const size_t count = repeats ? *(const size_t *)(base + field->quantifier_offset) : 1;
        for (size_t j = 0; ok && j < count; j++) {
            ok = !items[j] || onnx_visit(items[j], visit, context, error);
        }
    }
    return ok;
}

bool domain_is_standard(const char *domain) {
    return !or_empty(domain)[0] || strcmp(domain, "ai.onnx") == 0;
}

int64_t standard_opset(Onnx__OperatorSetIdProto *const *imports, size_t count, int64_t otherwise) {
    for (size_t i = 0; i < count; i++) {
        if (domain_is_standard(imports[i]->domain)) {
            return imports[i]->version;
        }
    }
    return otherwise;
}

bool node_among(const Onnx__NodeProto *node, const char *operators) {
    return node->op_type && text_has_word(operators, node->op_type) && !strchr(node->op_type, ' ');
}

bool node_is(const Onnx__NodeProto *node, const char *operators) {
    return domain_is_standard(node->domain) && node_among(node, operators);
}

const char *node_name(const Onnx__NodeProto *node) {
    return or_empty(node->name)[0] || node->n_output == 0 ? or_empty(node->name) : node->output[0];
}

const Onnx__AttributeProto *attribute_among(Onnx__AttributeProto *const *attributes, size_t count,
                                            const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(or_empty(attributes[i]->name), name) == 0) {
            return attributes[i];
        }
    }
    return NULL;
}

const Onnx__AttributeProto *node_attribute(const Onnx__NodeProto *node, const char *name) {
    return attribute_among(node->attribute, node->n_attribute, name);
}

int64_t node_integer(const Onnx__NodeProto *node, const char *name, int64_t otherwise) {
    const Onnx__AttributeProto *attribute = node_attribute(node, name);
    return attribute && attribute->has_i ? attribute->i : otherwise;
}

const Onnx__TypeProto__Tensor *declared_tensor(const Onnx__ValueInfoProto *declared) {
    static const Onnx__TypeProto__Tensor none = ONNX__TYPE_PROTO__TENSOR__INIT;
    const bool is_tensor = declared && declared->type && declared->type->tensor_type;
    return is_tensor ? declared->type->tensor_type : &none;
}
