#include "network/interpreter/inner.h"

#include "network/runtime/made_nodes.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_INNER_ATTRIBUTES = 4
};

static bool is_sound(const Inner *inner) {
    return inner->failure.status == STATUS_OK;
}

// Takes over a value that was just made, or NULL.
static RuntimeValue *hold(Inner *inner, RuntimeValue *value) {
    RuntimeValue **all = value ? grow((void *)inner->made, inner->made_count,
                                      sizeof(RuntimeValue *), &inner->failure)
                               : NULL;
    if (!all) {
        value_release(value);
        return NULL;
    }
    inner->made = all;
    all[inner->made_count++] = value;
    return value;
}

RuntimeValue *inner_input(const Inner *inner, size_t position) {
    return position < inner->step->input_count ? inner->inputs[position].value : NULL;
}

double inner_attribute(const Inner *inner, const char *name, double otherwise) {
    const Onnx__AttributeProto *attribute = node_attribute(inner->node, name);
    return !attribute ? otherwise : attribute->has_i ? (double)attribute->i : attribute->f;
}

RuntimeValue *inner_new(Inner *inner, ElementType type, const Dims *dims) {
    return is_sound(inner) ? hold(inner, value_new(type, dims, &inner->failure)) : NULL;
}

RuntimeValue *inner_zeros(Inner *inner, const Dims *dims) {
    RuntimeValue *zeros = inner_new(inner, ELEMENT_FP32, dims);
    if (value_floats(zeros)) {
        memset(zeros->data, 0, zeros->count * sizeof(float));
    }
    return zeros;
}

RuntimeValue *inner_number(Inner *inner, double number) {
    RuntimeValue *value = inner_new(inner, ELEMENT_FP32, &(Dims){.rank = 0});
    if (value) {
        *value_floats(value) = (float)number;
        round_values(inner->emulation, inner->format, value->data, 1);
    }
    return value;
}

RuntimeValue *inner_integers(Inner *inner, const int64_t *numbers, size_t count) {
    const Dims dims = {1, {count}};
    return is_sound(inner) ? hold(inner, value_copy(ELEMENT_INT64, &dims, numbers, &inner->failure))
                           : NULL;
}

// For an input that is missing, or whose sizes do not fit.
static RuntimeValue *misfit(Inner *inner) {
    if (is_sound(inner)) {
        error_set(&inner->failure, STATUS_ERROR, "its inputs do not fit together");
    }
    return NULL;
}

RuntimeValue *inner_reshape(Inner *inner, RuntimeValue *value, const Dims *dims) {
    return is_sound(inner) && value && value->count == dims_elements(dims)
               ? hold(inner, value_borrow(value->type, dims, value->data, &inner->failure))
               : misfit(inner);
}

RuntimeValue *inner_round(Inner *inner, RuntimeValue *value) {
    if (value_floats(value) && inner->format != FORMAT_FP32) {
        if (inner->emulation.rounding == ROUND_NOTHING) {
            inner->insides->reach = fmax(inner->insides->reach, value_largest(value));
        }
        round_values(inner->emulation, inner->format, value->data, value->count);
    }
    return value;
}

RuntimeValue *inner_run(Inner *inner, const char *op_type, RuntimeValue *const *inputs,
                        size_t input_count, Onnx__AttributeProto *attributes,
                        size_t attribute_count) {
    Onnx__AttributeProto *list[MOST_INNER_ATTRIBUTES];
    for (size_t i = 0; i < attribute_count; i++) {
        list[i] = &attributes[i];
    }
    for (size_t i = 0; i < input_count; i++) {
        if (!inputs[i]) {
            return misfit(inner);
        }
    }
    const Onnx__NodeProto node = node_of(op_type, input_count, list, attribute_count);
    RuntimeValue *result = NULL;
    return is_sound(inner) &&
                   runtime_run_node(&node, MADE_NODES_OPSET, inputs, &result, &inner->failure)
               ? inner_round(inner, hold(inner, result))
               : NULL;
}

RuntimeValue *unary(Inner *inner, const char *op_type, RuntimeValue *x) {
    return inner_run(inner, op_type, &x, 1, NULL, 0);
}

RuntimeValue *binary(Inner *inner, const char *op_type, RuntimeValue *a, RuntimeValue *b) {
    return inner_run(inner, op_type, (RuntimeValue *[]){a, b}, 2, NULL, 0);
}

RuntimeValue *with_number(Inner *inner, const char *op_type, RuntimeValue *x, double number) {
    return binary(inner, op_type, x, inner_number(inner, number));
}

// ---- Finding a node's rule ----

static const InnerRule *rule_in(const InnerRule *table, const Onnx__NodeProto *node) {
    for (const InnerRule *rule = table; rule->operators; rule++) {
        if (node_among(node, rule->operators)) {
            return rule;
        }
    }
    return NULL;
}

static const InnerRule *rule_for(const Onnx__NodeProto *node) {
    static const InnerRule *const tables[] = {sum_rules, norm_rules, function_rules,
                                              attention_rules};
    if (!domain_is_standard(node->domain)) {
        return strcmp(node->domain, "com.microsoft") == 0 ? rule_in(microsoft_rules, node) : NULL;
    }
    const InnerRule *rule = NULL;
    for (size_t i = 0; !rule && i < COUNT_OF(tables); i++) {
        rule = rule_in(tables[i], node);
    }
    return rule;
}

static bool knows_attributes(const InnerRule *rule, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_attribute; i++) {
        if (!text_has_word(rule->attributes, or_empty(node->attribute[i]->name))) {
            return false;
        }
    }
    return true;
}

// Most standard operators have no inner values, and most vendors' operators do. An Einsum of two
// operands is a layer, and one that keeps all its letters sums nothing.
static bool has_inner_values(const Onnx__NodeProto *node) {
    const Onnx__AttributeProto *equation = node_attribute(node, "equation");
    if (equation && node->n_input == 1) {
        const ProtobufCBinaryData text = equation->s;
        const uint8_t *arrow = text.len > 0 ? memchr(text.data, '>', text.len) : NULL;
        return !arrow || 2 * (size_t)(arrow - text.data) != text.len;
    }
    return domain_is_standard(node->domain)
               ? (equation && node->n_input > 2) ||
                     node_among(node, "CumProd DFT Det GRU GroupedMatMul If LSTM LinearAttention "
                                      "LogCumSumExp Loop NegativeLogLikelihoodLoss RNN ReduceProd "
                                      "STFT Scan SequenceMap SoftmaxCrossEntropyLoss")
               : !node_among(node, "Gelu FastGelu BiasGelu QuickGelu BiasAdd ZipMap");
}

static bool is_due(const InnerRule *rule, Emulation emulation, Format format) {
    const bool is_serial = emulation.accumulation == ACCUMULATE_SERIAL;
    const bool rounds = emulation.rounding != ROUND_NOTHING;
    return rule->when == FOLLOW_ALWAYS ||
           (format != FORMAT_FP32 && (is_serial || (rule->when == FOLLOW_IN_HALF && rounds)));
}

// A result may lie in the memory of another inner value, or of an input.
static bool hand_over(Inner *inner, TypedValue *outputs) {
    for (size_t i = 0; i < min_size(inner->step->output_count, MOST_INNER_RESULTS); i++) {
        const RuntimeValue *result = inner->results[i];
        if (is_sound(inner) && result && inner->step->outputs[i] != NO_SLOT) {
            outputs[i].value =
                value_copy(result->type, &result->dims, result->data, &inner->failure);
        }
    }
    for (size_t i = 0; i < inner->made_count; i++) {
        value_release(inner->made[i]);
    }
    free((void *)inner->made);
    return is_sound(inner);
}

bool inner_follow(const Step *step, Emulation emulation, Format format, const TypedValue *inputs,
                  TypedValue *outputs, Insides *insides, Error *error) {
    const InnerRule *rule = rule_for(step->node);
    insides->has_rule = rule && knows_attributes(rule, step->node);
    insides->is_opaque = rule ? !insides->has_rule : has_inner_values(step->node);
    if (!insides->has_rule || step->input_count == 0 || !value_floats(inputs[0].value) ||
        !is_due(rule, emulation, format)) {
        return true;
    }
    insides->differs |= rule->when == FOLLOW_IF_SERIAL ? 1U << ACCUMULATE_SERIAL : 0;
    Inner inner = {step,   step->node,        inputs, inputs[0].value, emulation,
                   format, .insides = insides};
    rule->follow(&inner);
    if (!hand_over(&inner, outputs)) {
        *error = inner.failure;
        return false;
    }
    return true;
}
