#include "network/onnx/message.h"

#include "support/text.h"

InnerMessages onnx_inner_messages(const ProtobufCMessage *message,
                                  const ProtobufCFieldDescriptor *field) {
    const char *base = (const char *)message;
    const ProtobufCMessage *const *member = (const void *)(base + field->offset);
    if (field->type != PROTOBUF_C_TYPE_MESSAGE) {
        return (InnerMessages){NULL, 0};
    }
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        return (InnerMessages){(const void *)*member,
                               *(const size_t *)(base + field->quantifier_offset)};
    }
    return (InnerMessages){member, *member != NULL};
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested messages bounds it
bool onnx_visit(const ProtobufCMessage *message, OnnxVisitor *visit, void *context, Error *error) {
    bool ok = visit(context, message, error);
    for (size_t i = 0; ok && i < message->descriptor->n_fields; i++) {
        const InnerMessages inner = onnx_inner_messages(message, &message->descriptor->fields[i]);
        for (size_t j = 0; ok && j < inner.count; j++) {
            ok = onnx_visit(inner.all[j], visit, context, error);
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

const Onnx__FunctionProto *node_function(const Onnx__ModelProto *model,
                                         const Onnx__NodeProto *node) {
    for (size_t i = 0; i < model->n_functions; i++) {
        const Onnx__FunctionProto *function = model->functions[i];
        if (strcmp(or_empty(function->name), or_empty(node->op_type)) == 0 &&
            strcmp(or_empty(function->domain), or_empty(node->domain)) == 0 &&
            strcmp(or_empty(function->overload), or_empty(node->overload)) == 0) {
            return function;
        }
    }
    return NULL;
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
