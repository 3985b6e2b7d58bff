// Fused attention, as the products that it stands for. Masked scores count like the others.
#include "network/onnx/product.h"

typedef struct {
    size_t batch, heads, key_heads;
    size_t queries, keys;        // the keys include those of the past
    size_t key_size, value_size; // for one head
} Attention;

static bool add_attention(OnnxStep *step, const Attention *a) {
    const size_t batch = size_from((double)a->batch * (double)a->heads);
    Layer scores = product_layer(
        "scores", (OnnxProduct){batch, a->queries, a->keys, a->key_size, .right_transposed = true});
    Layer mix = product_layer("values", (OnnxProduct){batch, a->queries, a->value_size, a->keys,
                                                      .right_transposed = false});
    return step_add_layer(step, &scores) && step_add_layer(step, &mix);
}

// The keys and values so far are outputs too.
static bool set_outputs(OnnxStep *step, const Attention *a, bool heads_apart, size_t kept) {
    const Dims apart = {4, {a->batch, a->heads, a->queries, a->value_size}};
    const Dims joined = {
        3, {a->batch, a->queries, size_from((double)a->heads * (double)a->value_size)}};
    return step_set_dims(step, 0, heads_apart ? &apart : &joined) &&
           step_set_dims(step, 1, &(Dims){4, {a->batch, a->key_heads, kept, a->key_size}}) &&
           step_set_dims(step, 2, &(Dims){4, {a->batch, a->key_heads, kept, a->value_size}}) &&
           step_set_dims(step, 3, &(Dims){4, {a->batch, a->heads, a->queries, a->keys}});
}

// The length is the last axis but one, in every form.
static bool past_length(OnnxStep *step, size_t input, size_t *length) {
    *length = 0;
    if (!step_input(step, input)) {
        return true;
    }
    if (!step_require(step, input)) {
        return false;
    }
    const Dims *past = step_dims(step, input);
    *length = past->rank >= 4 ? past->at[past->rank - 2] : 0;
    return past->rank >= 4 || step_misfit(step);
}

// ONNX Runtime's Attention projects its input to queries, keys and values itself.
static bool project_and_attend(OnnxStep *step) {
    const bool quantised = step_is(step, "QAttention");
    const Dims *input = step_dims(step, 0);
    const Dims *weights = step_dims(step, 1);
    const size_t heads = (size_t)step_int(step, "num_heads", 0);
    size_t past = 0;
    if (input->rank != 3 || weights->rank != 2 || weights->at[0] != input->at[2] || heads == 0) {
        return step_misfit(step);
    }
    if (step_int(step, "past_present_share_buffer", 0)) {
        return step_needs_a_run(step);
    }
    if (!past_length(step, quantised ? 8 : 4, &past)) {
        return false;
    }
    const List widths = step_attribute_list(step, "qkv_hidden_sizes");
    const int64_t third = (int64_t)weights->at[1] / 3;
    const Attention a = {input->at[0],
                         heads,
                         heads,
                         input->at[1],
                         past + input->at[1],
                         (size_t)list_int(&widths, 0, third) / heads,
                         (size_t)list_int(&widths, 2, third) / heads};
    Layer projection =
        product_layer("projection", (OnnxProduct){1, a.batch * a.queries, weights->at[1],
                                                  input->at[2], .right_is_weights = true});
    for (size_t i = 0; quantised && i < 2; i++) {
        step_set_type(step, i, ELEMENT_FP32);
    }
    if (!quantised) {
        projection.operands[0] = step_view(step, 1);
        projection.operands[1] = step_view(step, 0);
    }
    return set_outputs(step, &a, false, a.keys) &&
           step_set_dims(step, 1, &(Dims){5, {2, a.batch, heads, a.keys, a.key_size}}) &&
           step_add_layer(step, &projection) && add_attention(step, &a);
}

// Each is [batch][length][heads x size], or [batch][heads][length][size]; or, packed with the
// others, [batch][length][heads][2 or 3][size].
static bool read_heads(const Dims *dims, size_t *heads, size_t *length, size_t *size) {
    if (dims->rank < 3 || dims->rank > 5) {
        return false;
    }
    *heads = dims->rank == 3 ? *heads : dims->at[dims->rank - 3];
    *length = dims->at[dims->rank == 4 ? 2 : 1];
    *size = dims->at[dims->rank - 1] / (dims->rank == 3 ? max_size(*heads, 1) : 1);
    return *heads > 0;
}

static bool read_operands(OnnxStep *step, Attention *a) {
    const size_t key = step_input(step, 1) ? 1 : 0;
    const size_t value = step_input(step, 2) ? 2 : key;
    if (!step_require(step, key) || !step_require(step, value)) {
        return false;
    }
    a->batch = step_dims(step, 0)->at[0];
    a->heads = (size_t)step_int(step, "q_num_heads", step_int(step, "num_heads", 0));
    a->key_heads = (size_t)step_int(step, "kv_num_heads", (int64_t)a->heads);
    if (key == 0 && step_dims(step, 0)->rank == 3) {
        size_t all_heads = a->heads + 2 * a->key_heads;
        const bool fits = read_heads(step_dims(step, 0), &all_heads, &a->queries, &a->key_size);
        a->keys = a->queries;
        a->value_size = a->key_size;
        return fits || step_misfit(step);
    }
    return (read_heads(step_dims(step, 0), &a->heads, &a->queries, &a->key_size) &&
            read_heads(step_dims(step, key), &a->key_heads, &a->keys, &a->key_size) &&
            read_heads(step_dims(step, value), &a->key_heads, &a->keys, &a->value_size)) ||
           step_misfit(step);
}

static bool attend(OnnxStep *step) {
    const bool grouped = step_is(step, "GroupQueryAttention");
    const size_t past_input = step_is(step, "Attention") ? 4 : 6;
    Attention a = {0};
    size_t past = 0;
    if (!read_operands(step, &a) || !past_length(step, grouped ? 3 : past_input, &past)) {
        return false;
    }
    a.keys += past;
    // Its past may be a buffer that is only partly filled, so it is told the length.
    if (grouped && step_has_values(step, 6) && dims_elements(step_dims(step, 6)) == 1) {
        a.keys = size_from(step_value(step, 6, 0));
    } else if (grouped && past > 0 &&
               !network_remark(step->reader->network, step->reader->error,
                               "GroupQueryAttention's past is taken to be full")) {
        return step_break(step);
    }
    return set_outputs(step, &a, step_dims(step, 0)->rank == 4, max_size(a.keys, past)) &&
           add_attention(step, &a);
}

// Two operators have this name.
static bool attention(OnnxStep *step) {
    return step_attribute(step, "num_heads") ? project_and_attend(step) : attend(step);
}

const RuleEntry attention_rules[] = {
    {"Attention QAttention", attention, 2, true},
    {"MultiHeadAttention GroupQueryAttention", attend, 1, true},
    {NULL, NULL, 0, false},
};
