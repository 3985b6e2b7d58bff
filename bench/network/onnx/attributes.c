// A node's attributes, and the inputs that take their place.
#include "network/onnx/step.h"

#include <math.h>
#include <string.h>

static const Onnx__AttributeProto *find_attribute(Onnx__AttributeProto *const *attributes,
                                                  size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(or_empty(attributes[i]->name), name) == 0) {
            return attributes[i];
        }
    }
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested functions bounds it
const Onnx__AttributeProto *step_attribute(const OnnxStep *step, const char *name) {
    const Onnx__AttributeProto *found =
        find_attribute(step->message->attribute, step->message->n_attribute, name);
    const Scope *scope = step->scope;
    if (!found || !or_empty(found->ref_attr_name)[0] || !scope->call) {
        return found;
    }
    const Onnx__AttributeProto *passed = step_attribute(scope->call, found->ref_attr_name);
    return passed ? passed
                  : find_attribute(scope->function->attribute_proto,
                                   scope->function->n_attribute_proto, found->ref_attr_name);
}

static int64_t bounded(double value) {
    return (int64_t)fmin(fmax(value, -0x1p53), 0x1p53);
}

int64_t step_int(const OnnxStep *step, const char *name, int64_t otherwise) {
    const Onnx__AttributeProto *attribute = step_attribute(step, name);
    return attribute ? bounded((double)attribute->i) : otherwise;
}

bool step_text_is(const OnnxStep *step, const char *name, const char *text) {
    const Onnx__AttributeProto *attribute = step_attribute(step, name);
    return attribute && attribute->s.len == strlen(text) &&
           memcmp(attribute->s.data, text, attribute->s.len) == 0;
}

List step_attribute_list(const OnnxStep *step, const char *attribute) {
    const Onnx__AttributeProto *found = attribute ? step_attribute(step, attribute) : NULL;
    if (!found) {
        return (List){.count = 0};
    }
    if (found->n_floats > 0) {
        return (List){ELEMENT_FP32, found->floats, found->n_floats};
    }
    if (found->has_f) {
        return (List){ELEMENT_FP32, &found->f, 1};
    }
    return found->has_i && found->n_ints == 0 ? (List){ELEMENT_INT64, &found->i, 1}
                                              : (List){ELEMENT_INT64, found->ints, found->n_ints};
}

bool step_list(OnnxStep *step, const char *attribute, size_t input, List *list) {
    const Tensor *tensor = step_input(step, input);
    *list = step_attribute_list(step, attribute);
    if (list->count > 0 || !tensor) {
        return true;
    }
    if (!step_require(step, input)) {
        return false;
    }
    *list = (List){tensor->type, tensor->data, dims_elements(&tensor->dims)};
    if (list->count == 0 || (step_has_values(step, input) && list->count <= MOST_FOLDED_AT_ONCE)) {
        return true;
    }
    return step_needs_a_run(step);
}

bool step_sizes(OnnxStep *step, const char *attribute, size_t input, Dims *dims) {
    List sizes;
    *dims = (Dims){0};
    if (!step_list(step, attribute, input, &sizes)) {
        return false;
    }
    for (size_t i = 0; i < sizes.count; i++) {
        dims_append(dims, size_from(list_real(&sizes, i)));
    }
    return true;
}

double list_real(const List *list, size_t index) {
    return element_value(list->type, list->data, index);
}

int64_t list_int(const List *list, size_t index, int64_t otherwise) {
    return index < list->count ? bounded(list_real(list, index)) : otherwise;
}

bool axis_among(int64_t axis, size_t rank, size_t *index) {
    *index = (size_t)(axis < 0 ? axis + (int64_t)rank : axis);
    return *index < rank;
}

bool axes_among(const List *axes, size_t rank, bool *chosen) {
    for (size_t i = 0; i < axes->count; i++) {
        size_t axis = 0;
        if (!axis_among(list_int(axes, i, 0), rank, &axis) || chosen[axis]) {
            return false;
        }
        chosen[axis] = true;
    }
    return true;
}
