// If, Loop and Scan, as jumps and small nodes.
#include "network/interpreter/builder.h"
#include "network/runtime/made_nodes.h"

static size_t make(ProgramBuilder *builder, const char *op_type, size_t first, size_t second) {
    return program_make(builder, op_type, (size_t[3]){first, second}, NULL, 0);
}

static size_t make_integer(ProgramBuilder *builder, int64_t number) {
    const Onnx__AttributeProto value = attribute_of_integer("value_int", number);
    return program_make(builder, "Constant", (size_t[3]){NO_SLOT}, &value, 1);
}

static void add_copy(ProgramBuilder *builder, size_t index, size_t *from, size_t *to,
                     size_t count) {
    program_add(builder, (Step){STEP_COPY, index, .inputs = from, .outputs = to,
                                .input_count = count, .output_count = count});
}

static void assign(ProgramBuilder *builder, size_t to, size_t from) {
    add_copy(builder, NO_INDEX, &from, &to, 1);
}

// Without a condition it always jumps.
static size_t jump_unless(ProgramBuilder *builder, size_t condition, size_t target) {
    return program_add(builder, (Step){STEP_JUMP, NO_INDEX, .inputs = &condition,
                                       .input_count = condition != NO_SLOT, .target = target});
}

static void land(ProgramBuilder *builder, size_t jump) {
    if (builder->failure.status == STATUS_OK) {
        builder->program->steps[jump].target = builder->program->step_count;
    }
}

static const Onnx__GraphProto *subgraph(const Onnx__NodeProto *node, const char *name) {
    const Onnx__AttributeProto *attribute = node_attribute(node, name);
    return attribute ? attribute->g : NULL;
}

// NULL on failure.
static size_t *add_body(ProgramBuilder *builder, const Onnx__GraphProto *graph) {
    program_add_graph(builder, graph);
    size_t *results = program_new_slots(builder, graph->n_output);
    for (size_t i = 0; results && i < graph->n_output; i++) {
        results[i] = program_read(builder, graph->output[i]->name);
    }
    return results;
}

static size_t *define_outputs(ProgramBuilder *builder, const Onnx__NodeProto *node) {
    size_t *outputs = program_new_slots(builder, node->n_output);
    for (size_t i = 0; outputs && i < node->n_output; i++) {
        outputs[i] = program_define(builder, node->output[i]);
    }
    return outputs;
}

static bool add_if(ProgramBuilder *builder, const Onnx__NodeProto *node, size_t index) {
    const Onnx__GraphProto *then = subgraph(node, "then_branch");
    const Onnx__GraphProto *otherwise = subgraph(node, "else_branch");
    if (!then || !otherwise || node->n_input != 1 || then->n_output != node->n_output ||
        otherwise->n_output != node->n_output) {
        return false;
    }
    size_t *outputs = define_outputs(builder, node);
    const size_t to_else = jump_unless(builder, program_read(builder, node->input[0]), 0);
    add_copy(builder, index, add_body(builder, then), outputs, node->n_output);
    const size_t to_end = jump_unless(builder, NO_SLOT, 0);
    land(builder, to_else);
    add_copy(builder, index, add_body(builder, otherwise), outputs, node->n_output);
    land(builder, to_end);
    return true;
}

// What Loop and Scan share. Of the node's outputs, the first are carried from turn to turn, and the
// others are stacked.
typedef struct {
    const Onnx__NodeProto *node;
    const Onnx__GraphProto *body;
    size_t carried;
    size_t turn;    // the slot of its number
    size_t *values; // for each output: what is carried, or a sequence
    size_t top;
} Repetition;

static int64_t listed(const Onnx__NodeProto *node, const char *name, size_t position) {
    const Onnx__AttributeProto *list = node_attribute(node, name);
    return list && position < list->n_ints ? list->ints[position] : 0;
}

static bool begin_turns(ProgramBuilder *builder, Repetition *loop, size_t first_carried) {
    if (!(loop->values = program_new_slots(builder, loop->body->n_output))) {
        return false;
    }
    for (size_t i = 0; i < loop->body->n_output; i++) {
        loop->values[i] = program_new_slot(builder);
        if (i < loop->carried) {
            assign(builder, loop->values[i],
                   program_read(builder, loop->node->input[first_carried + i]));
        }
    }
    loop->turn = make_integer(builder, 0);
    loop->top = builder->program->step_count;
    builder->loop_depth++;
    return true;
}

static void give(ProgramBuilder *builder, const Repetition *loop, size_t input, size_t value) {
    assign(builder, program_define(builder, loop->body->input[input]->name), value);
}

// An empty sequence needs a type, which only the first turn tells.
static void stack(ProgramBuilder *builder, const Repetition *loop, size_t output, size_t value) {
    const size_t sequence = loop->values[output];
    const size_t zero = make_integer(builder, 0);
    const size_t to_later = jump_unless(builder, make(builder, "Equal", loop->turn, zero), 0);
    assign(builder, sequence, make(builder, "SequenceConstruct", value, NO_SLOT));
    const size_t to_end = jump_unless(builder, NO_SLOT, 0);
    land(builder, to_later);
    const bool prepends = listed(loop->node, "scan_output_directions", output - loop->carried) != 0;
    assign(builder, sequence,
           program_make(builder, "SequenceInsert",
                        (size_t[3]){sequence, value, prepends ? zero : NO_SLOT}, NULL, 0));
    land(builder, to_end);
}

static void end_turn(ProgramBuilder *builder, const Repetition *loop, size_t *results) {
    for (size_t i = loop->carried; i < loop->node->n_output; i++) {
        stack(builder, loop, i, results[i]);
    }
    add_copy(builder, NO_INDEX, results, loop->values, loop->carried);
    assign(builder, loop->turn, make(builder, "Add", loop->turn, make_integer(builder, 1)));
    jump_unless(builder, NO_SLOT, loop->top);
    builder->loop_depth--;
}

static void add_results(ProgramBuilder *builder, const Repetition *loop, size_t index) {
    const Onnx__NodeProto *node = loop->node;
    for (size_t i = loop->carried; i < node->n_output; i++) {
        const Onnx__AttributeProto axes[] = {
            attribute_of_integer("axis", listed(node, "scan_output_axes", i - loop->carried)),
            attribute_of_integer("new_axis", 1)};
        loop->values[i] = program_make(builder, "ConcatFromSequence", (size_t[3]){loop->values[i]},
                                       axes, COUNT_OF(axes));
    }
    add_copy(builder, index, loop->values, define_outputs(builder, node), node->n_output);
}

// Without a condition among its inputs, it goes on whatever the body says.
static bool add_loop(ProgramBuilder *builder, const Onnx__NodeProto *node, size_t index) {
    Repetition loop = {node, subgraph(node, "body"), .carried = node->n_input - 2};
    if (!loop.body || node->n_input < 2 || loop.body->n_input != node->n_input ||
        loop.body->n_output <= max_size(loop.carried, node->n_output)) {
        return false;
    }
    const size_t most = program_read(builder, node->input[0]);
    const size_t given = program_read(builder, node->input[1]);
    const size_t one = make_integer(builder, 1);
    const size_t condition = program_new_slot(builder);
    assign(builder, condition, given != NO_SLOT ? given : make(builder, "Equal", one, one));
    if (!begin_turns(builder, &loop, 2)) {
        return true;
    }
    const size_t goes_on =
        most == NO_SLOT ? condition
                        : make(builder, "And", condition, make(builder, "Less", loop.turn, most));
    const size_t to_end = jump_unless(builder, goes_on, 0);
    for (size_t i = 0; i < node->n_input; i++) {
        give(builder, &loop, i, i == 0 ? loop.turn : i == 1 ? condition : loop.values[i - 2]);
    }
    size_t *results = add_body(builder, loop.body);
    if (!results) {
        return true;
    }
    if (given != NO_SLOT) {
        assign(builder, condition, results[0]);
    }
    end_turn(builder, &loop, results + 1);
    land(builder, to_end);
    add_results(builder, &loop, index);
    return true;
}

// A negative index counts from the end.
static size_t slice_of(ProgramBuilder *builder, const Repetition *loop, size_t scanned) {
    const Onnx__NodeProto *node = loop->node;
    const Onnx__AttributeProto axis =
        attribute_of_integer("axis", listed(node, "scan_input_axes", scanned));
    const size_t place = listed(node, "scan_input_directions", scanned)
                             ? make(builder, "Sub", make_integer(builder, -1), loop->turn)
                             : loop->turn;
    const size_t whole = program_read(builder, node->input[loop->carried + scanned]);
    return program_make(builder, "Gather", (size_t[3]){whole, place}, &axis, 1);
}

static bool add_scan(ProgramBuilder *builder, const Onnx__NodeProto *node, size_t index) {
    const size_t scanned = (size_t)node_integer(node, "num_scan_inputs", 0);
    Repetition loop = {node, subgraph(node, "body"), .carried = node->n_input - scanned};
    if (!loop.body || scanned == 0 || scanned > node->n_input ||
        loop.body->n_input != node->n_input ||
        loop.body->n_output < max_size(loop.carried, node->n_output)) {
        return false;
    }
    const size_t first = program_read(builder, node->input[loop.carried]);
    const size_t dims = make(builder, "Shape", first, NO_SLOT);
    const size_t turns =
        make(builder, "Gather", dims, make_integer(builder, listed(node, "scan_input_axes", 0)));
    if (!begin_turns(builder, &loop, 0)) {
        return true;
    }
    const size_t to_end = jump_unless(builder, make(builder, "Less", loop.turn, turns), 0);
    for (size_t i = 0; i < node->n_input; i++) {
        give(builder, &loop, i,
             i < loop.carried ? loop.values[i] : slice_of(builder, &loop, i - loop.carried));
    }
    size_t *results = add_body(builder, loop.body);
    if (!results) {
        return true;
    }
    end_turn(builder, &loop, results);
    land(builder, to_end);
    add_results(builder, &loop, index);
    return true;
}

// One that does not fit its subgraphs, as the Scan of operator set 8, is left to the runtime.
bool program_add_control(ProgramBuilder *builder, const Onnx__NodeProto *node, size_t index) {
    return (node_is(node, "If") && add_if(builder, node, index)) ||
           (node_is(node, "Loop") && add_loop(builder, node, index)) ||
           (node_is(node, "Scan") && add_scan(builder, node, index));
}
