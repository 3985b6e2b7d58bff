// The standard Attention operator, whose scores never show in its output.
#include "network/interpreter/inner.h"

#include "network/runtime/made_nodes.h"

#include <math.h>

enum {
    INPUT_KEYS = 1,
    INPUT_VALUES,
    INPUT_MASK,
    INPUT_PAST_KEYS,
    INPUT_PAST_VALUES,
    INPUT_LENGTHS
};

static RuntimeValue *transposed(Inner *inner, RuntimeValue *x, const int64_t order[4]) {
    Onnx__AttributeProto perm = attribute_of_integers("perm", order, 4);
    return inner_run(inner, "Transpose", &x, 1, &perm, 1);
}

static RuntimeValue *heads_for_tokens(Inner *inner, RuntimeValue *x) {
    return transposed(inner, x, (int64_t[]){0, 2, 1, 3});
}

// As [batch][head][token][feature].
static RuntimeValue *by_head(Inner *inner, size_t input, const char *count) {
    RuntimeValue *x = inner_input(inner, input);
    if (!x || x->dims.rank != 3) {
        return x;
    }
    const size_t *at = x->dims.at;
    const size_t heads = max_size(1, (size_t)node_integer(inner->node, count, 1));
    return heads_for_tokens(
        inner, inner_reshape(inner, x, &(Dims){4, {at[0], at[1], heads, at[2] / heads}}));
}

static RuntimeValue *with_past(Inner *inner, size_t input, size_t past) {
    RuntimeValue *both[] = {inner_input(inner, past), by_head(inner, input, "kv_num_heads")};
    Onnx__AttributeProto along = attribute_of_integer("axis", 2);
    return both[0] ? inner_run(inner, "Concat", both, 2, &along, 1) : both[1];
}

// Neighbouring heads of queries may share one of keys and values.
static RuntimeValue *for_each_head(Inner *inner, RuntimeValue *x, size_t heads) {
    RuntimeValue *shared = inner_new(inner, ELEMENT_INT64, &(Dims){1, {heads}});
    for (size_t i = 0; shared && i < heads; i++) {
        ((int64_t *)shared->data)[i] = (int64_t)(i * x->dims.at[1] / heads);
    }
    Onnx__AttributeProto along = attribute_of_integer("axis", 1);
    return inner_run(inner, "Gather", (RuntimeValue *[]){x, shared}, 2, &along, 1);
}

static RuntimeValue *masked(Inner *inner, RuntimeValue *scores, size_t queries, size_t keys) {
    RuntimeValue *mask = inner_input(inner, INPUT_MASK);
    if (mask && mask->type == ELEMENT_BOOL) {
        RuntimeValue *choices[] = {mask, scores, inner_number(inner, -INFINITY)};
        scores = inner_run(inner, "Where", choices, 3, NULL, 0);
    } else if (mask) {
        scores = binary(inner, "Add", scores, mask);
    }
    if (!node_integer(inner->node, "is_causal", 0)) {
        return scores;
    }
    const RuntimeValue *past = inner_input(inner, INPUT_PAST_KEYS);
    const size_t earlier = past ? past->dims.at[2] : 0;
    RuntimeValue *bias = inner_zeros(inner, &(Dims){2, {queries, keys}});
    for (size_t i = 0; bias && i < bias->count; i++) {
        value_floats(bias)[i] = i % keys > i / keys + earlier ? -INFINITY : 0;
    }
    return binary(inner, "Add", scores, bias);
}

// A query that may see no key gives zeros.
static RuntimeValue *weights_of(Inner *inner, RuntimeValue *scores, size_t keys) {
    const Format format = inner->format;
    const int64_t stated = node_integer(inner->node, "softmax_precision", 0);
    inner->format = stated ? format_of_element(stated) : format;
    RuntimeValue *weights = inner_softmax(inner, scores, 1U << 3);
    inner->format = format;
    for (size_t row = 0; weights && row < weights->count; row += keys) {
        size_t hidden = 0;
        while (hidden < keys && value_floats(scores)[row + hidden] == -INFINITY) {
            hidden++;
        }
        if (hidden == keys) {
            memset(value_floats(weights) + row, 0, keys * sizeof(float));
        }
    }
    return inner_round(inner, weights);
}

static bool is_plain(const Inner *inner, RuntimeValue *const operands[3]) {
    for (size_t i = 0; i < 3; i++) {
        if (!value_floats(operands[i]) || operands[i]->dims.rank != 4) {
            return false;
        }
    }
    const RuntimeValue *mask = inner_input(inner, INPUT_MASK);
    return !inner_input(inner, INPUT_LENGTHS) &&
           (!mask ||
            (mask->dims.rank > 0 && mask->dims.at[mask->dims.rank - 1] == operands[1]->dims.at[2]));
}

// Queries and keys each take the root of the scale.
static void follow_attention(Inner *inner) {
    RuntimeValue *queries = by_head(inner, 0, "q_num_heads");
    RuntimeValue *keys = with_past(inner, INPUT_KEYS, INPUT_PAST_KEYS);
    RuntimeValue *values = with_past(inner, INPUT_VALUES, INPUT_PAST_VALUES);
    if (!is_plain(inner, (RuntimeValue *[]){queries, keys, values})) {
        inner->insides->is_opaque = true;
        return;
    }
    const size_t *at = queries->dims.at;
    const double root = sqrt(inner_attribute(inner, "scale", 1 / sqrt((double)at[3])));
    RuntimeValue *turned =
        transposed(inner, for_each_head(inner, keys, at[1]), (int64_t[]){0, 1, 3, 2});
    RuntimeValue *scaled = with_number(inner, "Mul", queries, root);
    RuntimeValue *scores = binary(inner, "MatMul", scaled, with_number(inner, "Mul", turned, root));
    const double cap = inner_attribute(inner, "softcap", 0);
    if (cap > 0) {
        scores = with_number(inner, "Mul",
                             unary(inner, "Tanh", with_number(inner, "Div", scores, cap)), cap);
    }
    const double reach = inner->insides->reach; // a mask is no inner value
    scores = masked(inner, scores, at[2], keys->dims.at[2]);
    inner->insides->reach = reach;
    RuntimeValue *weights = weights_of(inner, scores, keys->dims.at[2]);
    RuntimeValue *y = binary(inner, "MatMul", weights, for_each_head(inner, values, at[1]));
    const Dims joined = {3, {at[0], at[2], at[1] * values->dims.at[3]}};
    inner->results[0] =
        inner->x->dims.rank == 3 ? inner_reshape(inner, heads_for_tokens(inner, y), &joined) : y;
    inner->results[1] = keys;
    inner->results[2] = values;
}

const InnerRule attention_rules[] = {
    {"Attention", follow_attention,
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
     FOLLOW_IN_HALF},
    {0},
};
