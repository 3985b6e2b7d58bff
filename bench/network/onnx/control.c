// Nodes that hold other nodes: calls of functions, branches and loops.
#include "network/onnx/graph.h"
#include "network/onnx/operators/operators.h"

#include <math.h>

// The output is what an inner tensor is, with its values where those are known.
static void pass_on(OnnxOp *op, size_t output, const Tensor *from) {
    Tensor *to = op_output(op, output);
    if (!to) {
        return;
    }
    to->type = from->type;
    to->is_constant = from->is_constant;
    if (from->has_dims) {
        const size_t index = (size_t)(from - op->reader->network->tensors);
        const TensorView whole = view_whole(index, &from->dims);
        op_set_view(op, output, &from->dims, &whole);
    } else {
        op->cause = from->unknown_since;
    }
}

static bool call(OnnxOp *op, const Onnx__FunctionProto *function) {
    OnnxScope scope = {.function = function,
                       .call = op->message,
                       .caller = op->scope,
                       .call_label = op->node.label ? op->node.label : node_name(op->message),
                       .depth = op->scope->depth + 1,
                       .opset = standard_opset(function->opset_import, function->n_opset_import,
                                               op->scope->opset)};
    bool ok = graph_open(op->reader, &scope);
    for (size_t i = 0; ok && i < function->n_input; i++) {
        graph_define(&scope, function->input[i],
                     i < op->node.input_count ? op->node.inputs[i] : NO_INDEX);
    }
    ok = ok && graph_walk(op->reader, &scope);
    for (size_t i = 0; ok && i < min_size(function->n_output, op->node.output_count); i++) {
        const size_t result = graph_result(op->reader, &scope, function->output[i]);
        ok = result != NO_INDEX;
        if (ok) {
            pass_on(op, i, &op->reader->network->tensors[result]);
        }
    }
    return ok || op_abort(op);
}

bool graph_call_function(OnnxOp *op) {
    const Onnx__FunctionProto *function =
        node_function(onnx_model(op->reader->network), op->message);
    if (function) {
        call(op, function);
    }
    return function != NULL;
}

// ---- Subgraphs ----

// After its walk.
typedef struct {
    OnnxScope scope;
    size_t first_node, end_node, first_layer, end_layer;
} Subgraph;

// Fills in the type and sizes of a subgraph's input. It may leave them unknown.
typedef void InputRule(const OnnxOp *op, size_t index, Tensor *input);

static bool walk_body(OnnxOp *op, const Onnx__GraphProto *graph, InputRule *rule, Subgraph *body) {
    Network *network = op->reader->network;
    *body = (Subgraph){*op->scope, network->node_count, 0, network->layer_count, 0};
    body->scope.outer = op->scope;
    body->scope.graph = graph;
    body->scope.depth++;
    bool ok = !op->reader->aborted && graph_open(op->reader, &body->scope);
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        Tensor input = {.name = or_empty(graph->input[i]->name),
                        .type = element_type_of(declared_tensor(graph->input[i])->elem_type)};
        if (rule) {
            rule(op, i, &input);
        }
        ok = scope_find(&body->scope, input.name)->is_defined ||
             graph_add_tensor(op->reader, &body->scope, &input);
    }
    ok = ok && graph_walk(op->reader, &body->scope);
    body->end_node = network->node_count;
    body->end_layer = network->layer_count;
    // It may read anything around it.
    for (size_t i = 0; i < op->node.output_count; i++) {
        if (op_output(op, i)) {
            op_output(op, i)->is_constant = false;
        }
    }
    return ok || op_abort(op);
}

// One without sizes where the subgraph has no such output.
static const Tensor *result_of(const OnnxOp *op, const Subgraph *body, size_t output) {
    static const Tensor none = {.has_dims = false};
    const Onnx__GraphProto *graph = body->scope.graph;
    if (output >= graph->n_output) {
        return &none;
    }
    const size_t result = graph_result(op->reader, &body->scope, graph->output[output]->name);
    return &op->reader->network->tensors[result];
}

static bool has_sizes(const Tensor *tensor, const Dims *dims) {
    return tensor->has_dims && dims && dims_equal(&tensor->dims, dims);
}

// Its layers are listed and not timed, for the node's `cause`.
static void leave_out(const OnnxOp *op, const Subgraph *body) {
    for (size_t i = body->first_layer; !op->reader->aborted && i < body->end_layer; i++) {
        Layer *layer = &op->reader->network->layers[i];
        layer->reason = op->cause;
        layer->flops = 0;
        layer_forget_tensors(layer);
    }
}

static const Onnx__GraphProto *subgraph(const OnnxOp *op, const char *name) {
    const Onnx__AttributeProto *attribute = op_attribute(op, name);
    return attribute ? attribute->g : NULL;
}

bool graph_list_subgraphs(OnnxOp *op) {
    for (size_t i = 0; i < op->message->n_attribute; i++) {
        const Onnx__GraphProto *graph = op->message->attribute[i]->g;
        Subgraph body;
        if (graph && walk_body(op, graph, NULL, &body)) {
            leave_out(op, &body);
        }
    }
    return !op->reader->aborted;
}

static size_t resolved_in(const OnnxOp *op, const Subgraph *body) {
    size_t count = 0;
    for (size_t i = body->first_layer; i < body->end_layer; i++) {
        count += !op->reader->network->layers[i].reason;
    }
    return count;
}

// Only one of them runs, so only one is timed: the one that suits the inputs' sizes better.
static bool guess_branch(OnnxOp *op, const Onnx__GraphProto *const *graphs) {
    Subgraph bodies[2];
    if (!walk_body(op, graphs[0], NULL, &bodies[0]) ||
        !walk_body(op, graphs[1], NULL, &bodies[1])) {
        return false;
    }
    const Subgraph *idle = &bodies[resolved_in(op, &bodies[1]) <= resolved_in(op, &bodies[0])];
    OnnxOp untaken = *op;
    op_give_up(&untaken, "chooses a branch by its inputs' values, and the other branch is counted");
    leave_out(&untaken, idle);
    for (size_t i = idle->first_node; i < idle->end_node; i++) {
        op->reader->network->nodes[i].is_idle = true;
    }
    for (size_t i = 0; i < op->node.output_count; i++) {
        const Tensor *first = result_of(op, &bodies[0], i);
        if (first->has_dims && has_sizes(result_of(op, &bodies[1], i), &first->dims)) {
            op_set_type(op, i, first->type);
            op_set_dims(op, i, &first->dims);
        }
    }
    return true;
}

static bool branch(OnnxOp *op) {
    const Onnx__GraphProto *graphs[] = {subgraph(op, "then_branch"), subgraph(op, "else_branch")};
    if (!graphs[0] || !graphs[1]) {
        return op_give_up(op, "lacks a branch");
    }
    if (isnan(op_scalar(op, 0))) {
        return guess_branch(op, graphs);
    }
    Subgraph body;
    const bool ok = walk_body(op, graphs[op_scalar(op, 0) == 0], NULL, &body);
    for (size_t i = 0; ok && i < body.scope.graph->n_output; i++) {
        pass_on(op, i, result_of(op, &body, i));
    }
    return ok;
}

// ---- Loops ----

// Loop and Scan both carry some values between iterations, and stack the rest of their results.
typedef struct {
    size_t iterations; // NO_INDEX where only a run can tell
    size_t carried;
    size_t first_input, first_result; // of those that are carried
} Loop;

static bool finish_loop(OnnxOp *op, const Subgraph *body, Loop loop) {
    bool is_known = loop.iterations != NO_INDEX && loop.iterations > 0;
    for (size_t i = 0; i < loop.carried; i++) {
        is_known &= has_sizes(result_of(op, body, loop.first_result + i),
                              op_dims(op, loop.first_input + i));
    }
    if (!is_known) {
        op_give_up(op, "is a loop whose turns, or their sizes, only a run can tell");
        leave_out(op, body);
        return false;
    }
    for (size_t i = body->first_layer; i < body->end_layer; i++) {
        Layer *layer = &op->reader->network->layers[i];
        layer->count = size_from((double)layer->count * (double)loop.iterations);
    }
    const NumberList axes = op_attribute_list(op, "scan_output_axes");
    for (size_t i = 0; i < op->node.output_count; i++) {
        const Tensor *one = result_of(op, body, loop.first_result + i);
        const size_t axis = axis_index(list_int(&axes, i - loop.carried, 0), one->dims.rank + 1);
        if (one->has_dims && axis <= one->dims.rank) {
            const Dims stacked = dims_with(&one->dims, axis, loop.iterations);
            op_set_type(op, i, one->type);
            op_set_dims(op, i, i < loop.carried ? &one->dims : &stacked);
        }
    }
    return true;
}

static void like_input(const OnnxOp *op, size_t index, Tensor *input) {
    const Tensor *outer = op_input(op, index);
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

// The iteration's number, the condition, which holds in any that runs, and what is carried.
static void loop_input(const OnnxOp *op, size_t index, Tensor *input) {
    static const bool holds = true;
    if (index >= 2) {
        like_input(op, index, input);
        return;
    }
    input->has_dims = true;
    input->type = index == 0 ? ELEMENT_INT64 : ELEMENT_BOOL;
    input->data = index == 0 ? NULL : &holds;
}

static bool loop(OnnxOp *op) {
    Subgraph body;
    if (!subgraph(op, "body") || op->node.input_count < 2) {
        return op_misfit(op);
    }
    if (!walk_body(op, subgraph(op, "body"), loop_input, &body)) {
        return false;
    }
    const bool never_stops_early =
        !op_input(op, 1) || (is_true(op_input(op, 1)) && is_true(result_of(op, &body, 0)));
    const size_t iterations = never_stops_early ? size_from(op_scalar(op, 0)) : NO_INDEX;
    return finish_loop(op, &body, (Loop){iterations, op->node.input_count - 2, 2, 1});
}

static size_t scan_states(const OnnxOp *op) {
    return op->node.input_count - (size_t)op_int(op, "num_scan_inputs", 0);
}

// NO_INDEX where the input is not scanned.
static size_t scan_axis(const OnnxOp *op, size_t input) {
    const NumberList axes = op_attribute_list(op, "scan_input_axes");
    const size_t rank =
        input >= scan_states(op) && op_dims(op, input) ? op_dims(op, input)->rank : 0;
    const size_t axis = axis_index(list_int(&axes, input - scan_states(op), 0), rank);
    return axis < rank ? axis : NO_INDEX;
}

static void scan_input(const OnnxOp *op, size_t index, Tensor *input) {
    like_input(op, index, input);
    if (scan_axis(op, index) != NO_INDEX) {
        input->dims = dims_without(&input->dims, scan_axis(op, index));
    }
}

static bool scan(OnnxOp *op) {
    const size_t states = scan_states(op);
    Subgraph body;
    if (op->scope->opset < 9 || !subgraph(op, "body") || scan_axis(op, states) == NO_INDEX) {
        op_needs_a_run(op);
        return graph_list_subgraphs(op);
    }
    const size_t iterations = op_dims(op, states)->at[scan_axis(op, states)];
    return walk_body(op, subgraph(op, "body"), scan_input, &body) &&
           finish_loop(op, &body, (Loop){iterations, states, 0, 0});
}

const OnnxOperator control_operators[] = {
    {"If", branch, 0, false},
    {"Loop", loop, 0, false},
    {"Scan", scan, 0, false},
    {0},
};
