#include "network/interpreter/arithmetic.h"

#include "network/interpreter/inner.h"

#include <math.h>
#include <stdlib.h>

static bool load(Network *network, const Onnx__TensorProto *stored, bool is_rounded,
                 TypedValue *loaded, Error *error) {
    loaded->format = format_of_element(stored->data_type);
    stored = is_rounded ? stored : onnx_unconverted(stored);
    Tensor tensor = {.name = or_empty(stored->name)};
    if (format_of_element(stored->data_type) == FORMAT_FP32) {
        return onnx_read_tensor(network, stored, &tensor, error) &&
               (loaded->value = value_borrow(tensor.type, &tensor.dims, tensor.data, error));
    }
    return onnx_read_dims(stored->dims, stored->n_dims, &tensor, error) &&
           (loaded->value = value_new(ELEMENT_FP32, &tensor.dims, error)) &&
           onnx_read_reals(network, stored, 0, loaded->value->count, loaded->value->data, error);
}

// NULL where the outputs' type follows from the inputs.
static const Onnx__AttributeProto *type_attribute(const Onnx__NodeProto *node) {
    static const char *const names[] = {"to", "dtype", "output_dtype", "output_datatype"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (node_integer(node, names[i], 0) != 0) {
            return node_attribute(node, names[i]);
        }
    }
    const Onnx__AttributeProto *value = node_attribute(node, "value");
    return value && value->t && node_is(node, "ConstantOfShape") ? value : NULL;
}

static int64_t type_in(const Onnx__AttributeProto *attribute) {
    return attribute->t ? attribute->t->data_type : attribute->i;
}

static Format format_of_results(const Step *step, const TypedValue *inputs) {
    const Onnx__AttributeProto *stated = type_attribute(step->node);
    if (stated) {
        return format_of_element(type_in(stated));
    }
    for (size_t i = node_is(step->node, "CastLike") ? 1 : 0; i < step->input_count; i++) {
        if (inputs[i].value && inputs[i].value->type == ELEMENT_FP32) {
            return inputs[i].format;
        }
    }
    return FORMAT_FP32;
}

// A node that names a half as its type, changed to name fp32.
typedef struct {
    Onnx__NodeProto node;
    Onnx__AttributeProto stated, **attributes;
    Onnx__TensorProto filling;
    float value;
    int64_t size;
} WidenedNode;

static bool widen(Network *network, const Onnx__AttributeProto *stated, bool is_rounded,
                  WidenedNode *wide, Error *error) {
    Onnx__NodeProto *node = &wide->node;
    if (!(wide->attributes = allocate(node->n_attribute, sizeof(Onnx__AttributeProto *), error))) {
        return false;
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        wide->attributes[i] = node->attribute[i] == stated ? &wide->stated : node->attribute[i];
    }
    node->attribute = wide->attributes;
    wide->stated = *stated;
    if (!stated->t) {
        wide->stated.i = ELEMENT_FP32;
        return true;
    }
    onnx__tensor_proto__init(&wide->filling);
    wide->size = 1;
    wide->filling.dims = &wide->size;
    wide->filling.float_data = &wide->value;
    wide->filling.n_dims = wide->filling.n_float_data = 1;
    wide->filling.has_data_type = true;
    wide->filling.data_type = ELEMENT_FP32;
    wide->stated.t = &wide->filling;
    return onnx_read_reals(network, is_rounded ? stated->t : onnx_unconverted(stated->t), 0, 1,
                           &wide->value, error);
}

// Makes the outputs that are still missing.
static bool run_whole(Network *network, const Step *step, Emulation emulation,
                      const TypedValue *inputs, TypedValue *outputs, Error *error) {
    const Onnx__AttributeProto *stated = type_attribute(step->node);
    WidenedNode wide = {.node = *step->node};
    RuntimeValue **values =
        allocate(step->input_count + step->output_count, sizeof(RuntimeValue *), error);
    for (size_t i = 0; values && i < step->input_count; i++) {
        values[i] = inputs[i].value;
    }
    const bool names_a_half = stated && format_of_element(type_in(stated)) != FORMAT_FP32;
    const bool ok =
        values &&
        (!names_a_half ||
         widen(network, stated, emulation.rounding != ROUND_NOTHING, &wide, error)) &&
        runtime_run_node(&wide.node, step->version, values, values + step->input_count, error);
    for (size_t i = 0; ok && i < step->output_count; i++) {
        RuntimeValue *made = values[step->input_count + i];
        if (outputs[i].value) {
            value_release(made);
        } else {
            outputs[i].value = made;
        }
    }
    free((void *)wide.attributes);
    free((void *)values);
    return ok;
}

static bool lacks_outputs(const Step *step, const TypedValue *outputs) {
    for (size_t i = 0; i < step->output_count; i++) {
        if (step->outputs[i] != NO_SLOT && !outputs[i].value) {
            return true;
        }
    }
    return false;
}

static bool casts_reals(const Step *step, const TypedValue *inputs) {
    const int64_t to = node_integer(step->node, "to", 0);
    return node_is(step->node, "Cast") && step->input_count == 1 && value_floats(inputs[0].value) &&
           (to == ELEMENT_FP32 || format_of_element(to) != FORMAT_FP32);
}

static bool run_node(Network *network, const Step *step, Emulation emulation,
                     const TypedValue *inputs, TypedValue *outputs, Insides *insides,
                     Error *error) {
    const Format format = format_of_results(step, inputs);
    if (casts_reals(step, inputs)) {
        RuntimeValue *from = inputs[0].value;
        const bool is_exact = format == FORMAT_FP32 || emulation.rounding == ROUND_NOTHING;
        outputs[0].value =
            is_exact ? value_share(from) : value_copy(ELEMENT_FP32, &from->dims, from->data, error);
        if (!outputs[0].value) {
            return false;
        }
    }
    if (node_is(step->node, "BitCast") && format != FORMAT_FP32) {
        return fail(error, "the bits of halves are not emulated");
    }
    if (!inner_follow(step, emulation, format, inputs, outputs, insides, error) ||
        (lacks_outputs(step, outputs) &&
         !run_whole(network, step, emulation, inputs, outputs, error))) {
        return false;
    }
    // The statistics that these may give are of their stash type.
    const size_t in_format =
        node_among(step->node, "LayerNormalization SimplifiedLayerNormalization")
            ? 1
            : step->output_count;
    for (size_t i = 0; i < in_format; i++) {
        RuntimeValue *made = outputs[i].value;
        outputs[i].format = made && made->type == ELEMENT_FP32 ? format : FORMAT_FP32;
        if (value_floats(made)) {
            round_values(emulation, format, made->data, made->count);
        }
    }
    return true;
}

bool step_apply(const Program *program, const Step *step, Emulation emulation,
                const TypedValue *inputs, TypedValue *outputs, Insides *insides, Error *error) {
    Network *network = program->flat->network;
    *insides = (Insides){.reach = NAN};
    for (size_t i = 0; i < step->output_count; i++) {
        outputs[i] = (TypedValue){NULL, FORMAT_FP32};
    }
    const bool is_rounded =
        emulation.rounding == ROUND_RANGE || (emulation.rounding == ROUND_FULLY && !step->is_table);
    const bool ok = step->kind == STEP_LOAD
                        ? load(network, step->stored, is_rounded, outputs, error)
                        : run_node(network, step, emulation, inputs, outputs, insides, error);
    for (size_t i = 0; !ok && i < step->output_count; i++) {
        value_release(outputs[i].value);
        outputs[i].value = NULL;
    }
    return ok;
}
