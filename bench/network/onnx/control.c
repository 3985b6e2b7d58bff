// Nodes that hold other nodes: calls of functions, branches and loops.
#include "network/onnx/graph.h"

#include "support/text.h"

#include <string.h>

// A subgraph after its walk.
typedef struct {
    Scope scope;
    size_t first_node, end_node, first_layer, end_layer;
} Body;

static Tensor *tensor_at(const OnnxStep *step, size_t index) {
    return &step->reader->network->tensors[index];
}

// The output is what an inner tensor is, with its values where those are known.
static bool pass_on(OnnxStep *step, size_t output, size_t inner) {
    const Tensor *from = tensor_at(step, inner);
    Tensor *to = step_output(step, output);
    if (!to) {
        return true;
    }
    to->type = from->type;
    to->is_constant = from->is_constant;
    if (!from->has_dims) {
        step->cause = from->unknown_since;
        return true;
    }
    const TensorView whole = view_whole(inner, &from->dims);
    return step_set_view(step, output, &from->dims, &whole);
}

const Onnx__FunctionProto *find_function(const OnnxStep *step) {
    const Onnx__ModelProto *model = step->reader->model;
    for (size_t i = 0; i < model->n_functions; i++) {
        const Onnx__FunctionProto *function = model->functions[i];
        if (strcmp(or_empty(function->name), step->node.op_type) == 0 &&
            strcmp(or_empty(function->domain), or_empty(step->message->domain)) == 0 &&
            strcmp(or_empty(function->overload), or_empty(step->message->overload)) == 0) {
            return function;
        }
    }
    return NULL;
}

bool call_function(OnnxStep *step, const Onnx__FunctionProto *function) {
    Scope scope = {.function = function,
                   .call = step,
                   .depth = step->scope->depth + 1,
                   .opset = standard_opset(function->opset_import, function->n_opset_import,
                                           step->scope->opset)};
    if (!graph_open(step->reader, &scope)) {
        return step_break(step);
    }
    for (size_t i = 0; i < function->n_input; i++) {
        graph_define(&scope, function->input[i],
                     i < step->node.input_count ? step->node.inputs[i] : NO_INDEX);
    }
    bool ok = graph_walk(step->reader, &scope);
    for (size_t i = 0; ok && i < min_size(function->n_output, step->node.output_count); i++) {
        size_t result = 0;
        ok = graph_result(step->reader, &scope, function->output[i], &result) &&
             pass_on(step, i, result);
    }
    return ok || step_break(step);
}

// ---- Subgraphs ----

// Fills in the type and sizes of a subgraph's input. It may leave them unknown.
typedef void InputRule(const OnnxStep *step, size_t index, Tensor *input);

static bool walk_body(OnnxStep *step, const Onnx__GraphProto *graph, InputRule *rule, Body *body) {
    Network *network = step->reader->network;
    *body = (Body){*step->scope, network->node_count, 0, network->layer_count, 0};
    body->scope.outer = step->scope;
    body->scope.graph = graph;
    body->scope.depth++;
    bool ok = graph_open(step->reader, &body->scope);
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        Tensor input = {.name = or_empty(graph->input[i]->name),
                        .type = declared_type(graph->input[i])};
        if (scope_find(&body->scope, input.name)->is_defined) {
            continue;
        }
        if (rule) {
            rule(step, i, &input);
        }
        graph_define(&body->scope, input.name, network->tensor_count);
        ok = network_add_tensor(network, &input, step->reader->error);
    }
    ok = ok && graph_walk(step->reader, &body->scope);
    for (size_t i = 0; ok && i < graph->n_output; i++) {
        size_t result = 0;
        ok = graph_result(step->reader, &body->scope, graph->output[i]->name, &result);
    }
    body->end_node = network->node_count;
    body->end_layer = network->layer_count;
    // It may read anything around it.
    for (size_t i = 0; i < step->node.output_count; i++) {
        if (step_output(step, i)) {
            step_output(step, i)->is_constant = false;
        }
    }
    return ok || step_break(step);
}

// NO_INDEX where the subgraph has no such output.
static size_t result_of(const OnnxStep *step, const Body *body, size_t output) {
    const Onnx__GraphProto *graph = body->scope.graph;
    size_t result = NO_INDEX;
    return output < graph->n_output &&
                   graph_result(step->reader, &body->scope, graph->output[output]->name, &result)
               ? result
               : NO_INDEX;
}

static const Dims *result_dims(const OnnxStep *step, const Body *body, size_t output) {
    const size_t result = result_of(step, body, output);
    return result != NO_INDEX && tensor_at(step, result)->has_dims ? &tensor_at(step, result)->dims
                                                                   : NULL;
}

// Its layers are listed and not timed, for the step's `cause`.
static void set_aside(const OnnxStep *step, const Body *body) {
    Network *network = step->reader->network;
    for (size_t i = body->first_layer; !step->broken && i < body->end_layer; i++) {
        Layer *layer = &network->layers[i];
        layer->reason = step->cause;
        layer->flops = 0;
        layer_forget_tensors(layer);
    }
}

static const Onnx__GraphProto *subgraph(const OnnxStep *step, const char *name) {
    const Onnx__AttributeProto *attribute = step_attribute(step, name);
    return attribute ? attribute->g : NULL;
}

bool list_subgraphs(OnnxStep *step) {
    for (size_t i = 0; i < step->message->n_attribute; i++) {
        const Onnx__GraphProto *graph = step->message->attribute[i]->g;
        Body body;
        if (graph && !walk_body(step, graph, NULL, &body)) {
            return false;
        }
        if (graph) {
            set_aside(step, &body);
        }
    }
    return true;
}

static size_t resolved_in(const OnnxStep *step, const Body *body) {
    size_t count = 0;
    for (size_t i = body->first_layer; i < body->end_layer; i++) {
        count += !step->reader->network->layers[i].reason;
    }
    return count;
}

// Only one of them runs, so only one is timed: the one that suits the inputs' sizes better.
static bool weigh_branches(OnnxStep *step, const Onnx__GraphProto *const *graphs) {
    Body bodies[2];
    if (!walk_body(step, graphs[0], NULL, &bodies[0]) ||
        !walk_body(step, graphs[1], NULL, &bodies[1])) {
        return false;
    }
    const Body *idle = &bodies[resolved_in(step, &bodies[1]) <= resolved_in(step, &bodies[0])];
    step_give_up(step, "chooses a branch by its inputs' values, and the other branch is counted");
    set_aside(step, idle);
    step->cause = NULL;
    for (size_t i = idle->first_node; i < idle->end_node; i++) {
        step->reader->network->nodes[i].is_idle = true;
    }
    for (size_t i = 0; i < step->node.output_count; i++) {
        const Dims *first = result_dims(step, &bodies[0], i);
        const Dims *second = result_dims(step, &bodies[1], i);
        if (first && second && dims_equal(first, second)) {
            step_set_type(step, i, tensor_at(step, result_of(step, &bodies[0], i))->type);
            step_set_dims(step, i, first);
        }
    }
    return true;
}

static bool branch(OnnxStep *step) {
    const Onnx__GraphProto *graphs[] = {subgraph(step, "then_branch"),
                                        subgraph(step, "else_branch")};
    if (!graphs[0] || !graphs[1]) {
        return step_give_up(step, "lacks a branch");
    }
    if (!step_has_values(step, 0) || dims_elements(step_dims(step, 0)) != 1) {
        return weigh_branches(step, graphs);
    }
    Body body;
    bool ok = walk_body(step, graphs[step_value(step, 0, 0) == 0], NULL, &body);
    for (size_t i = 0; ok && result_of(step, &body, i) != NO_INDEX; i++) {
        ok = pass_on(step, i, result_of(step, &body, i));
    }
    return ok;
}

// ---- Loops ----

// Loop and Scan both carry some values from turn to turn, and stack the rest of their results.
typedef struct {
    size_t turns; // NO_INDEX where only a run can tell
    size_t carried;
    size_t first_input, first_result; // of those that are carried
} Turns;

static bool finish_loop(OnnxStep *step, const Body *body, Turns loop) {
    for (size_t i = 0; i < loop.carried; i++) {
        const Dims *before = step_dims(step, loop.first_input + i);
        const Dims *after = result_dims(step, body, loop.first_result + i);
        loop.turns = before && after && dims_equal(before, after) ? loop.turns : NO_INDEX;
    }
    if (loop.turns == NO_INDEX || loop.turns == 0) {
        step_give_up(step, "is a loop whose turns, or their sizes, only a run can tell");
        set_aside(step, body);
        return false;
    }
    for (size_t i = body->first_layer; i < body->end_layer; i++) {
        Layer *layer = &step->reader->network->layers[i];
        layer->count = size_from((double)layer->count * (double)loop.turns);
    }
    const List axes = step_attribute_list(step, "scan_output_axes");
    for (size_t i = 0; i < step->node.output_count; i++) {
        const Dims *turn = result_dims(step, body, loop.first_result + i);
        size_t axis = NO_INDEX;
        if (!turn || (i >= loop.carried &&
                      !axis_among(list_int(&axes, i - loop.carried, 0), turn->rank + 1, &axis))) {
            continue;
        }
        const Dims dims = axis == NO_INDEX ? *turn : dims_with(turn, axis, loop.turns);
        step_set_type(step, i, tensor_at(step, result_of(step, body, loop.first_result + i))->type);
        step_set_dims(step, i, &dims);
    }
    return true;
}

static void like_input(const OnnxStep *step, size_t index, Tensor *input) {
    const Tensor *outer = step_input(step, index);
    if (outer) {
        input->type = outer->type;
        input->has_dims = outer->has_dims;
        input->dims = outer->dims;
        input->unknown_since = outer->unknown_since;
    }
}

static bool is_true(const Tensor *tensor) {
    return tensor->data && dims_elements(&tensor->dims) == 1 &&
           element_value(tensor->type, tensor->data, 0) == 1;
}

// The turn's number, the condition, which holds in any turn that runs, and what is carried.
static void loop_input(const OnnxStep *step, size_t index, Tensor *input) {
    static const bool holds = true;
    if (index >= 2) {
        like_input(step, index, input);
        return;
    }
    input->has_dims = true;
    input->type = index == 0 ? ELEMENT_INT64 : ELEMENT_BOOL;
    input->data = index == 0 ? NULL : &holds;
}

static bool loop(OnnxStep *step) {
    Body body;
    if (!subgraph(step, "body") || step->node.input_count < 2) {
        return step_misfit(step);
    }
    if (!walk_body(step, subgraph(step, "body"), loop_input, &body)) {
        return false;
    }
    const size_t goes_on = result_of(step, &body, 0);
    const bool never_stops_early =
        !step_input(step, 1) ||
        (is_true(step_input(step, 1)) && goes_on != NO_INDEX && is_true(tensor_at(step, goes_on)));
    const bool is_counted = step_has_values(step, 0) && dims_elements(step_dims(step, 0)) == 1;
    const size_t turns =
        never_stops_early && is_counted ? size_from(step_value(step, 0, 0)) : NO_INDEX;
    return finish_loop(step, &body, (Turns){turns, step->node.input_count - 2, 2, 1});
}

static size_t scan_states(const OnnxStep *step) {
    return step->node.input_count - (size_t)step_int(step, "num_scan_inputs", 0);
}

static bool scan_axis(const OnnxStep *step, size_t input, size_t *axis) {
    const List axes = step_attribute_list(step, "scan_input_axes");
    return input >= scan_states(step) && step_dims(step, input) &&
           axis_among(list_int(&axes, input - scan_states(step), 0), step_dims(step, input)->rank,
                      axis);
}

static void scan_input(const OnnxStep *step, size_t index, Tensor *input) {
    size_t axis = 0;
    like_input(step, index, input);
    if (scan_axis(step, index, &axis)) {
        input->dims = dims_without(&input->dims, axis);
    }
}

static bool scan(OnnxStep *step) {
    const size_t states = scan_states(step);
    size_t axis = 0;
    Body body;
    if (step->scope->opset < 9 || !subgraph(step, "body") || !scan_axis(step, states, &axis)) {
        step_needs_a_run(step);
        return list_subgraphs(step);
    }
    const size_t turns = step_dims(step, states)->at[axis];
    return walk_body(step, subgraph(step, "body"), scan_input, &body) &&
           finish_loop(step, &body, (Turns){turns, states, 0, 0});
}

const RuleEntry control_rules[] = {
    {"If", branch, 0, false},
    {"Loop", loop, 0, false},
    {"Scan", scan, 0, false},
    {NULL, NULL, 0, false},
};
