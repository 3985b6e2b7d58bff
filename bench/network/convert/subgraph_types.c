// The types of what goes into and comes out of branches and loops.
#include "network/convert/typing.h"

// A branch's or a loop's values pass through groups of their own, as if through a move.
static size_t junction_for(Typing *typing, const Value *value) {
    if (!is_fp32(value)) {
        return GROUP_FP32;
    }
    if (!can_be_half(typing, value)) {
        typing->role = typing->role == ROLE_MOVES ? ROLE_MOVES : ROLE_LACKS_FORMAT;
        return GROUP_FP32;
    }
    typing->role = ROLE_MOVES;
    return new_group(typing, true);
}

static void pass_through(const Value *from, size_t group, Value *to) {
    if (to && from && from->type) {
        to->type = from->type;
        to->nesting = from->nesting;
        to->group = group;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static bool add_subgraphs(const Typing *typing) {
    size_t first_read = typing->node->first_read + typing->message->n_input;
    for (size_t i = 0; i < typing->message->n_attribute; i++) {
        const Onnx__GraphProto *body = typing->message->attribute[i]->g;
        if (body && !builder_add_graph(typing->builder, body, first_read)) {
            return false;
        }
        first_read += body ? body->n_output : 0;
    }
    return true;
}

bool has_subgraphs(const Onnx__NodeProto *message, size_t count, size_t outputs) {
    for (size_t i = 0; i < message->n_attribute; i++) {
        const Onnx__GraphProto *body = message->attribute[i]->g;
        if (body && (body->n_output != outputs || count-- == 0)) {
            return false;
        }
    }
    return count == 0;
}

static void join_branches(Typing *typing) {
    const size_t count = typing->message->n_output;
    for (size_t i = 0; i < count; i++) {
        const size_t first = typing->message->n_input + i;
        const Value *result = value_read(typing, first);
        const Value *other = value_read(typing, first + count);
        const size_t group = is_fp32(other) ? junction_for(typing, result) : GROUP_FP32;
        typing->reads[first].group = typing->reads[first + count].group = group;
        pass_through(result->type ? result : other, group, output_of(typing, i));
    }
}

// Input i of the node is input i of its body. A Loop has two before the carried values, and its
// body has one more output before them.
// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static bool type_loop(Typing *typing, const Onnx__GraphProto *body, size_t skipped,
                      size_t carried) {
    const Onnx__NodeProto *message = typing->message;
    for (size_t i = 2 * skipped; i < message->n_input; i++) {
        typing->reads[i].group = junction_for(typing, input_of(typing, i));
        pass_through(input_of(typing, i), typing->reads[i].group,
                     graph_value(typing->builder->graph, body->input[i]->name));
    }
    if (!add_subgraphs(typing)) {
        return false;
    }
    for (size_t i = 0; i < message->n_output; i++) {
        const size_t read = message->n_input + skipped + i;
        const Value *result = value_read(typing, read);
        const size_t group =
            i < carried ? typing->reads[2 * skipped + i].group : junction_for(typing, result);
        typing->builder->graph->groups[group].is_fixed |= !is_fp32(result);
        typing->reads[read].group = group;
        pass_through(result, group, output_of(typing, i));
    }
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
bool type_node_with_subgraphs(Typing *typing) {
    const Onnx__NodeProto *message = typing->message;
    if (node_is(message, "If") && has_subgraphs(message, 2, message->n_output)) {
        const bool ok = add_subgraphs(typing);
        if (ok) {
            join_branches(typing);
        }
        return ok;
    }
    const Onnx__AttributeProto *body = node_attribute(message, "body");
    const size_t skipped = node_is(message, "Loop");
    const size_t others = skipped ? 2 : (size_t)node_integer(message, "num_scan_inputs", 0);
    if (node_is(message, "Loop Scan") && body && body->g && body->g->n_input == message->n_input &&
        others <= message->n_input && has_subgraphs(message, 1, skipped + message->n_output)) {
        return type_loop(typing, body->g, skipped, message->n_input - others);
    }
    typing->role = ROLE_FOREIGN;
    return add_subgraphs(typing);
}
