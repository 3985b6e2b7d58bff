// Recurrent layers: one product for the whole input, and one with the state at every step.
#include "network/onnx/product.h"

static bool add_gates(OnnxStep *step, const char *part, OnnxProduct product, size_t count) {
    product.batch = 1;
    product.right_transposed = product.right_is_weights = true;
    Layer layer = product_layer(part, product);
    layer.count = count;
    return step_add_layer(step, &layer);
}

static bool recur(OnnxStep *step) {
    const Dims *input = step_dims(step, 0);
    const Dims *recurrence = step_dims(step, 2);
    const size_t directions = step_text_is(step, "direction", "bidirectional") ? 2 : 1;
    if (input->rank != 3 || recurrence->rank != 3 || dims_elements(recurrence) == 0 ||
        recurrence->at[0] != directions) {
        return step_misfit(step);
    }
    // The quantised form stores the transpose.
    const bool turned = step_is(step, "DynamicQuantizeLSTM");
    const bool batch_first = step_int(step, "layout", 0) != 0;
    const size_t gates = recurrence->at[1 + turned];
    const size_t hidden = recurrence->at[2 - turned];
    const size_t steps = input->at[batch_first];
    const size_t batch = input->at[!batch_first];
    const Dims state = batch_first ? (Dims){3, {batch, directions, hidden}}
                                   : (Dims){3, {directions, batch, hidden}};
    const Dims states = dims_with(&state, batch_first, steps);
    if (!step_set_dims(step, 0, &states) || !step_set_dims(step, 1, &state) ||
        !step_set_dims(step, 2, &state)) {
        return false;
    }
    // Unless a GRU resets afterwards, its candidate has to wait for its other two gates.
    const bool in_two = step_is(step, "GRU") && !step_int(step, "linear_before_reset", 0);
    const OnnxProduct inputs = {.rows = steps * batch, .columns = gates, .depth = input->at[2]};
    const OnnxProduct first = {
        .rows = batch, .columns = gates - (in_two ? hidden : 0), .depth = hidden};
    const OnnxProduct second = {.rows = batch, .columns = hidden, .depth = hidden};
    return add_gates(step, "inputs", inputs, directions) &&
           add_gates(step, "state", first, directions * steps) &&
           (!in_two || add_gates(step, "candidate", second, directions * steps));
}

const RuleEntry recurrent_rules[] = {
    {"LSTM GRU RNN DynamicQuantizeLSTM", recur, 3, true},
    {NULL, NULL, 0, false},
};
