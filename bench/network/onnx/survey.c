#include "network/onnx/survey.h"

// 0 leaves the type unstated.
static bool check_type(int32_t number, const char *name, Error *error) {
    return number == 0 || element_type_of(number) != ELEMENT_UNKNOWN ||
           fail(error, "tensor '%.100s' has ONNX's type %d, which this version does not know",
                or_empty(name), (int)number);
}

static bool inspect(Network *network, const ProtobufCMessage *message, Error *error) {
    if (message->descriptor == &onnx__tensor_proto__descriptor) {
        const Onnx__TensorProto *stored = (const Onnx__TensorProto *)message;
        return check_type(stored->data_type, stored->name, error) &&
               onnx_map_external(network, stored, error);
    }
    if (message->descriptor == &onnx__value_info_proto__descriptor) {
        const Onnx__ValueInfoProto *declared = (const Onnx__ValueInfoProto *)message;
        return !declared->type || !declared->type->tensor_type ||
               check_type(declared->type->tensor_type->elem_type, declared->name, error);
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested messages bounds it
static bool visit(Network *network, const ProtobufCMessage *message, Error *error) {
    const char *base = (const char *)message;
    bool ok = inspect(network, message, error);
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
            ok = !items[j] || visit(network, items[j], error);
        }
    }
    return ok;
}

bool onnx_survey(Network *network, const Onnx__ModelProto *model, Error *error) {
    return visit(network, &model->base, error);
}
