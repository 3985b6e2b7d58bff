// An output that a Concat has joined is judged in the tensors that it was joined from, whatever
// their sizes and signs. In the fp32 run, a value's shadow numbers each entry by that tensor.
#include "network/accuracy/study.h"

#define REARRANGING "Flatten Gather Identity Reshape Slice Split Squeeze Transpose Unsqueeze"
#define ENTRYWISE "Add Cast Clip Div Mul Sub"

static bool number_inputs(const StepRun *run, size_t *count, Error *error) {
    for (size_t i = 0; i < run->step->input_count; i++) {
        TracedTensor *input = step_input(run, i);
        if (input->shadow || !input->own.value) {
            continue;
        }
        if (!(input->shadow = value_new(ELEMENT_FP32, &input->own.value->dims, error))) {
            return false;
        }
        for (size_t at = 0; at < input->shadow->count; at++) {
            value_floats(input->shadow)[at] = (float)*count;
        }
        input->mark = ++*count;
    }
    return true;
}

// The numbers go where the node takes the values.
static bool move_numbers(StepRun *run, size_t inputs, Error *error) {
    const bool ok = step_repeat(run, (Emulation){ROUND_NOTHING, ACCUMULATE_FP32, 1}, inputs, error);
    for (size_t i = 0; ok && i < run->step->output_count; i++) {
        step_output(run, i)->shadow = value_share(run->results[i].value);
    }
    step_release_results(run);
    return ok;
}

static void share_numbers(const StepRun *run) {
    TracedTensor *output = step_output(run, 0);
    for (size_t i = 0; !output->shadow && i < run->step->input_count; i++) {
        RuntimeValue *numbers = step_input(run, i)->shadow;
        if (numbers && values_are_alike(numbers, output->own.value)) {
            output->shadow = value_share(numbers);
        }
    }
}

// An input that was numbered only for this Concat is one part, which its other readers need not
// know.
static void forget_inputs(const StepRun *run) {
    for (size_t i = 0; i < run->step->input_count; i++) {
        TracedTensor *input = step_input(run, i);
        if (input->mark) {
            value_release(input->shadow);
            input->shadow = NULL;
            input->mark = 0;
        }
    }
}

bool joins_follow(StepRun *run, size_t *count, Error *error) {
    const Onnx__NodeProto *node = run->step->node;
    if (!value_floats(step_output(run, 0)->own.value)) {
        return true;
    }
    if (node_is(node, "Concat")) {
        const bool ok = number_inputs(run, count, error) && move_numbers(run, ALL_SHADOWS, error);
        forget_inputs(run);
        return ok;
    }
    if (node_is(node, ENTRYWISE)) {
        share_numbers(run);
    }
    return !node_is(node, REARRANGING) || !step_input(run, 0)->shadow ||
           move_numbers(run, 0, error);
}
