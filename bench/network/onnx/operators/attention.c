// Fused attention, as the products that it stands for. Masked scores count like the others.
#include "network/onnx/operators/operators.h"

#include <math.h>

typedef struct {
    size_t batch, heads, key_heads;
    size_t queries, keys;        // the keys include those of the past
    size_t key_size, value_size; // for one head
} Attention;

static bool add_attention(OnnxOp *op, const Attention *a) {
    const size_t batch = size_from((double)a->batch * (double)a->heads);
    const OnnxProduct scores = {batch, a->queries, a->keys, a->key_size, .right_transposed = true};
    const OnnxProduct values = {batch, a->queries, a->value_size, .depth = a->keys};
    return op_add_layer(op, product_layer("scores", scores)) &&
           op_add_layer(op, product_layer("values", values));
}

// The keys and values so far are outputs too.
static bool set_outputs(OnnxOp *op, const Attention *a, bool heads_apart, size_t kept) {
    const Dims apart = {4, {a->batch, a->heads, a->queries, a->value_size}};
    const Dims joined = {
        3, {a->batch, a->queries, size_from((double)a->heads * (double)a->value_size)}};
    return op_set_dims(op, 0, heads_apart ? &apart : &joined) &&
           op_set_dims(op, 1, &(Dims){4, {a->batch, a->key_heads, kept, a->key_size}}) &&
           op_set_dims(op, 2, &(Dims){4, {a->batch, a->key_heads, kept, a->value_size}}) &&
           op_set_dims(op, 3, &(Dims){4, {a->batch, a->heads, a->queries, a->keys}});
}

// The length is the last axis but one, in every form.
static size_t past_length(OnnxOp *op, size_t input) {
    if (!op_input(op, input)) {
        return 0;
    }
    const Dims past = op_require(op, input);
    return past.rank >= 4 ? past.at[past.rank - 2] : op_misfit(op);
}

// ONNX Runtime's Attention projects its input to queries, keys and values itself.
static bool project_and_attend(OnnxOp *op) {
    const bool quantised = op_is(op, "QAttention");
    const Dims *input = op_dims(op, 0);
    const Dims *weights = op_dims(op, 1);
    const size_t heads = (size_t)op_int(op, "num_heads", 0);
    if (input->rank != 3 || weights->rank != 2 || weights->at[0] != input->at[2] || heads == 0) {
        return op_misfit(op);
    }
    if (op_int(op, "past_present_share_buffer", 0)) {
        return op_needs_a_run(op);
    }
    const NumberList widths = op_attribute_list(op, "qkv_hidden_sizes");
    const int64_t third = (int64_t)weights->at[1] / 3;
    Attention a = {input->at[0], heads, heads, .queries = input->at[1]};
    a.keys = past_length(op, quantised ? 8 : 4) + a.queries;
    a.key_size = (size_t)list_int(&widths, 0, third) / heads;
    a.value_size = (size_t)list_int(&widths, 2, third) / heads;
    Layer projection =
        product_layer("projection", (OnnxProduct){1, a.batch * a.queries, weights->at[1],
                                                  input->at[2], .right_is_weights = true});
    if (quantised) {
        op_set_type(op, 0, ELEMENT_FP32);
        op_set_type(op, 1, ELEMENT_FP32);
    } else {
        projection.operands[0] = op_view(op, 1);
        projection.operands[1] = op_view(op, 0);
    }
    return set_outputs(op, &a, false, a.keys) &&
           op_set_dims(op, 1, &(Dims){5, {2, a.batch, heads, a.keys, a.key_size}}) &&
           op_add_layer(op, projection) && add_attention(op, &a);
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

static bool read_operands(OnnxOp *op, Attention *a) {
    const size_t key_input = op_input(op, 1) ? 1 : 0;
    const Dims *query = op_dims(op, 0);
    const Dims key = op_require(op, key_input);
    const Dims value = op_require(op, op_input(op, 2) ? 2 : key_input);
    a->batch = query->at[0];
    a->heads = (size_t)op_int(op, "q_num_heads", op_int(op, "num_heads", 0));
    a->key_heads = (size_t)op_int(op, "kv_num_heads", (int64_t)a->heads);
    if (key_input == 0 && query->rank == 3) {
        size_t all_heads = a->heads + 2 * a->key_heads;
        return read_heads(query, &all_heads, &a->queries, &a->key_size) &&
               read_heads(query, &all_heads, &a->keys, &a->value_size);
    }
    return read_heads(query, &a->heads, &a->queries, &a->key_size) &&
           read_heads(&key, &a->key_heads, &a->keys, &a->key_size) &&
           read_heads(&value, &a->key_heads, &a->keys, &a->value_size);
}

static bool attend(OnnxOp *op) {
    const bool grouped = op_is(op, "GroupQueryAttention");
    const size_t past_input = op_is(op, "Attention") ? 4 : 6;
    Attention a = {0};
    if (!read_operands(op, &a)) {
        return op_misfit(op);
    }
    const size_t past = past_length(op, grouped ? 3 : past_input);
    a.keys += past;
    // Its past may be a buffer that is only partly filled, so it is told the length.
    if (grouped && !isnan(op_scalar(op, 6))) {
        a.keys = size_from(op_scalar(op, 6));
    } else if (grouped && past > 0 && !op->gave_up &&
               !network_remark(op->reader->network, op->reader->error,
                               "GroupQueryAttention's past is taken to be full")) {
        return op_abort(op);
    }
    return set_outputs(op, &a, op_dims(op, 0)->rank == 4, max_size(a.keys, past)) &&
           add_attention(op, &a);
}

// Two operators have this name.
static bool attention(OnnxOp *op) {
    return op_attribute(op, "num_heads") ? project_and_attend(op) : attend(op);
}

const OnnxOperator attention_operators[] = {
    {"Attention QAttention", attention, 2, true},
    {"MultiHeadAttention GroupQueryAttention", attend, 1, true},
    {0},
};
