// A node's attributes, and the inputs that take their place.
#include "network/onnx/op.h"

#include <math.h>

// In a function, an attribute may refer to one of the call's, which has a default.
// NOLINTNEXTLINE(misc-no-recursion): the limit on nested functions bounds it
static const Onnx__AttributeProto *resolve(const OnnxScope *scope, const Onnx__NodeProto *node,
                                           const char *name) {
    const Onnx__AttributeProto *found = node_attribute(node, name);
    if (!found || !or_empty(found->ref_attr_name)[0] || !scope->call) {
        return found;
    }
    const Onnx__AttributeProto *passed = resolve(scope->caller, scope->call, found->ref_attr_name);
    return passed ? passed
                  : attribute_among(scope->function->attribute_proto,
                                    scope->function->n_attribute_proto, found->ref_attr_name);
}

const Onnx__AttributeProto *op_attribute(const OnnxOp *op, const char *name) {
    return resolve(op->scope, op->message, name);
}

static int64_t bounded(double value) {
    return (int64_t)fmin(fmax(value, -0x1p53), 0x1p53);
}

int64_t op_int(const OnnxOp *op, const char *name, int64_t otherwise) {
    const Onnx__AttributeProto *attribute = op_attribute(op, name);
    return attribute ? bounded((double)attribute->i) : otherwise;
}

bool op_text_is(const OnnxOp *op, const char *name, const char *text) {
    const Onnx__AttributeProto *attribute = op_attribute(op, name);
    return attribute && attribute->s.len == strlen(text) &&
           memcmp(attribute->s.data, text, attribute->s.len) == 0;
}

NumberList op_attribute_list(const OnnxOp *op, const char *attribute) {
    const Onnx__AttributeProto *found = attribute ? op_attribute(op, attribute) : NULL;
    if (!found) {
        return (NumberList){.count = 0};
    }
    if (found->n_floats > 0) {
        return (NumberList){ELEMENT_FP32, found->floats, found->n_floats};
    }
    if (found->has_f) {
        return (NumberList){ELEMENT_FP32, &found->f, 1};
    }
    return found->has_i && found->n_ints == 0
               ? (NumberList){ELEMENT_INT64, &found->i, 1}
               : (NumberList){ELEMENT_INT64, found->ints, found->n_ints};
}

NumberList op_list(OnnxOp *op, const char *attribute, size_t input) {
    const Tensor *tensor = op_input(op, input);
    const NumberList list = op_attribute_list(op, attribute);
    if (list.count > 0 || !tensor) {
        return list;
    }
    const Dims dims = op_require(op, input);
    const size_t count = dims_elements(&dims);
    if (count > 0 && (!op_has_values(op, input) || count > MOST_FOLDED_AT_ONCE)) {
        op_needs_a_run(op);
    }
    return (NumberList){tensor->type, tensor->data, op->gave_up ? 0 : count};
}

Dims op_sizes(OnnxOp *op, const char *attribute, size_t input) {
    const NumberList sizes = op_list(op, attribute, input);
    Dims dims = {0};
    for (size_t i = 0; i < sizes.count; i++) {
        dims_append(&dims, size_from(list_real(&sizes, i)));
    }
    return dims;
}

double list_real(const NumberList *list, size_t index) {
    return index < list->count ? element_value(list->type, list->data, index) : NAN;
}

int64_t list_int(const NumberList *list, size_t index, int64_t otherwise) {
    return index < list->count ? bounded(list_real(list, index)) : otherwise;
}

size_t op_axis(OnnxOp *op, int64_t axis, size_t rank) {
    return axis_index(axis, rank) < rank ? axis_index(axis, rank) : op_misfit(op);
}

unsigned op_axes(OnnxOp *op, const NumberList *axes, size_t rank) {
    unsigned chosen = 0;
    for (size_t i = 0; !op->gave_up && i < axes->count; i++) {
        const unsigned bit = 1U << op_axis(op, list_int(axes, i, 0), rank);
        if (chosen & bit) {
            op_misfit(op);
        }
        chosen |= bit;
    }
    return chosen;
}
