#include "network/interpreter/interpreter.h"

#include "process/child.h"
#include "support/clock.h"

#include <stdlib.h>

// The deadline is for one node. Telling the parent of each would take longer than most nodes do.
#define ANNOUNCE_EVERY_S 0.02

Format step_format(const StepRun *run) {
    const Step *step = run->step;
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        if (run->slots[step->inputs[i]].own.format != FORMAT_FP32) {
            return run->slots[step->inputs[i]].own.format;
        }
    }
    return FORMAT_FP32;
}

bool step_repeat(StepRun *run, Emulation emulation, size_t shadows, Error *error) {
    for (size_t i = 0; i < run->step->input_count; i++) {
        const TracedTensor *input = step_input(run, i);
        run->arguments[i] = input->own;
        if (input->shadow && (shadows == ALL_SHADOWS || shadows == i)) {
            run->arguments[i].value = input->shadow;
        }
    }
    return step_apply(run->program, run->step, emulation, run->arguments, run->results,
                      &run->insides, error);
}

void step_release_results(const StepRun *run) {
    for (size_t i = 0; i < run->step->output_count; i++) {
        value_release(run->results[i].value);
        run->results[i].value = NULL;
    }
}

// Takes over the tensor's values.
static void put(TracedTensor *slots, size_t slot, TracedTensor tensor) {
    const TracedTensor dropped = slot == NO_SLOT ? tensor : slots[slot];
    if (slot != NO_SLOT) {
        slots[slot] = tensor;
    }
    value_release(dropped.own.value);
    value_release(dropped.shadow);
}

static void clear(TracedTensor *slots, size_t slot) {
    put(slots, slot, (TracedTensor){.shadow = NULL});
}

static void release_after(const StepRun *run, size_t position) {
    const Step *step = &run->program->steps[position];
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        if (run->program->last_uses[step->inputs[i]] == position) {
            clear(run->slots, step->inputs[i]);
        }
    }
}

static bool compute(StepRun *run, Inference *inference, Error *error) {
    const Step *step = run->step;
    if (!step_repeat(run, inference->emulation, NO_SHADOWS, error)) {
        inference->has_node_failed = step->node != NULL;
        return step->node
                   ? fail(error, "ONNX Runtime cannot run %.60s node '%.100s': %s",
                          or_empty(step->node->op_type), or_empty(step->node->name), error->message)
                   : false;
    }
    bool is_constant = true;
    for (size_t i = 0; i < step->input_count; i++) {
        is_constant &= step->inputs[i] == NO_SLOT || step_input(run, i)->is_constant;
    }
    for (size_t i = 0; i < step->output_count; i++) {
        put(run->slots, step->outputs[i],
            (TracedTensor){run->results[i], .is_constant = is_constant});
        run->results[i].value = NULL;
    }
    inference->differs |= run->insides.differs;
    return true;
}

static void copy(const StepRun *run, TracedTensor *carried) {
    for (size_t i = 0; i < run->step->input_count; i++) {
        carried[i] = *step_input(run, i);
        value_share(carried[i].own.value);
        value_share(carried[i].shadow);
    }
    for (size_t i = 0; i < run->step->input_count; i++) {
        put(run->slots, run->step->outputs[i], carried[i]);
    }
}

static bool jump(const StepRun *run, Inference *inference, size_t *next, Error *error) {
    const Step *step = run->step;
    const RuntimeValue *truth = step_input(run, 0)->own.value;
    if (step->input_count > 0 && (!truth || truth->type != ELEMENT_BOOL || truth->count != 1)) {
        return fail(error, "the condition of a branch or a loop is not one truth value");
    }
    if (truth && *(const uint8_t *)truth->data) {
        return true;
    }
    inference->turns += step->target < *next;
    *next = step->target;
    if (inference->most_turns > 0 && inference->turns > inference->most_turns) {
        inference->has_node_failed = true;
        return fail(error, "a loop does not end");
    }
    return true;
}

// A loop counts as one node, or one that never ends would never miss a deadline.
static void announce(const Step *step) {
    static double last_s;
    if (!step->is_in_loop && clock_seconds() > last_s + ANNOUNCE_EVERY_S) {
        last_s = clock_seconds();
        parent_send_phase((Phase){"running the network", .category = TIME_NETWORK});
    }
}

static bool run_steps(StepRun *run, TracedTensor *carried, const Observer *observer,
                      Inference *inference, Error *error) {
    bool ok = true;
    for (size_t at = 0, next = 1; ok && at < run->program->step_count; at = next++) {
        run->step = &run->program->steps[at];
        announce(run->step);
        switch (run->step->kind) {
        case STEP_NODE:
        case STEP_LOAD:
            ok = compute(run, inference, error);
            break;
        case STEP_COPY:
            copy(run, carried);
            break;
        case STEP_JUMP:
            ok = jump(run, inference, &next, error);
            break;
        }
        ok = ok && (!observer->step || observer->step(observer->context, run, error));
        for (size_t passed = at; passed < next; passed++) {
            release_after(run, passed);
        }
    }
    return ok;
}

bool interpret(const Program *program, const Network *network, const Feeds *feeds,
               const Observer *observer, Inference *inference, Error *error) {
    TracedTensor *slots = allocate(program->slot_count + program->widest, sizeof *slots, error);
    TypedValue *room = slots ? allocate(2 * program->widest, sizeof *room, error) : NULL;
    bool ok = room != NULL;
    for (const Feed *feed = feeds->all; ok && feed < feeds->all + feeds->count; feed++) {
        const char *name = network->tensors[feed->tensor].name;
        const size_t slot = names_find(&program->inputs, name);
        ok = (slot != NO_INDEX || fail(error, "the network has no input '%.100s'", name)) &&
             (slots[slot].own.value = value_borrow(feed->type, &feed->dims, feed->data, error));
    }
    ok = ok && run_steps(&(StepRun){program, .slots = slots, .arguments = room,
                                    .results = room + program->widest},
                         slots + program->slot_count, observer, inference, error);
    for (size_t i = 0; ok && observer->output && i < program->output_count; i++) {
        const TracedTensor *output = &slots[program->outputs[i]];
        ok = (output->own.value || fail(error, "an output has no value")) &&
             observer->output(observer->context, i, output, error);
    }
    for (size_t slot = 0; slots && slot < program->slot_count; slot++) {
        clear(slots, slot);
    }
    free(room);
    free(slots);
    return ok;
}
