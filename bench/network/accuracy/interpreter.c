#include "network/accuracy/interpreter.h"

#include "network/onnx/scope.h"
#include "process/child.h"

#include <stdlib.h>

typedef struct {
    Network *network;
    const Observer *observer;
    const Node **by_message;
    Error *error;
} Interpreter;

typedef struct {
    TracedTensor tensor;
    int64_t readers; // that have yet to run
} Slot;

// One graph while it runs.
typedef struct Frame {
    OnnxScope scope;
    Slot *slots; // one for each binding
    struct Frame *outer;
} Frame;

const RuntimeValue *node_run_find(const NodeRun *run, const char *name) {
    for (size_t i = 0; i < run->session.input_count; i++) {
        if (strcmp(run->session.input_names[i], name) == 0) {
            return run->inputs[i]->exact;
        }
    }
    return NULL;
}

const RuntimeValue *node_run_input(const NodeRun *run, size_t position) {
    return position < run->node->n_input ? node_run_find(run, run->node->input[position]) : NULL;
}

static int by_message(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)(*(const Node *const *)a)->message;
    const uintptr_t second = (uintptr_t)(*(const Node *const *)b)->message;
    return (first > second) - (first < second);
}

static size_t index_of(const Interpreter *in, const Onnx__NodeProto *node) {
    const Node *key = &(Node){.message = node};
    const Node **found =
        bsearch(&key, in->by_message, in->network->node_count, sizeof(Node *), by_message);
    return found ? (size_t)(*found - in->network->nodes) : NO_INDEX;
}

static Slot *slot_of(const Frame *frame, const char *name) {
    const OnnxBinding *binding = scope_find(&frame->scope, name);
    return binding ? &frame->slots[binding - frame->scope.bindings] : NULL;
}

static void release(TracedTensor *tensor) {
    value_release(tensor->exact);
    for (size_t i = 0; i < MOST_VARIANTS; i++) {
        value_release(tensor->variants[i]);
    }
    *tensor = (TracedTensor){.exact = NULL};
}

// Counts a reader in or out, where the name is the frame's own.
static void count_reader(const Frame *frame, const char *name, int change) {
    Slot *slot = slot_of(frame, name);
    if (slot && (slot->readers += change) == 0) {
        release(&slot->tensor);
    }
}

// Close it after a failure too.
static bool frame_open(const Interpreter *in, const Onnx__GraphProto *graph, Frame *outer,
                       Frame *frame) {
    *frame = (Frame){.scope.graph = graph, .outer = outer};
    if (!scope_open(&frame->scope, in->network, in->error) ||
        !(frame->slots = allocate(frame->scope.binding_count, sizeof(Slot), in->error))) {
        return false;
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        for (const OnnxRead *read = frame->scope.reads[i]; read; read = read->next) {
            count_reader(frame, read->name, 1);
        }
    }
    for (size_t i = 0; i < graph->n_output; i++) {
        count_reader(frame, graph->output[i]->name, 1);
    }
    return true;
}

static void frame_close(Frame *frame) {
    for (size_t i = 0; frame->slots && i < frame->scope.binding_count; i++) {
        release(&frame->slots[i].tensor);
    }
    free(frame->slots);
}

static bool show_source(const Interpreter *in, TracedTensor *tensor) {
    return tensor->exact && (!in->observer->source || in->observer->source(tensor, in->error));
}

static bool load(const Interpreter *in, const Onnx__TensorProto *stored, size_t producer,
                 Slot *slot) {
    Tensor weight;
    if (!onnx_read_tensor(in->network, stored, &weight, in->error)) {
        return false;
    }
    slot->tensor = (TracedTensor){value_from(weight.type, &weight.dims, weight.data, in->error),
                                  .producer = producer, .is_constant = true};
    return show_source(in, &slot->tensor);
}

// A node that reads only stored values waits until it is needed, since it is as large as they are.
static bool is_lazy(const OnnxScope *scope, size_t position) {
    for (const OnnxRead *read = scope->reads[position]; read; read = read->next) {
        const OnnxBinding *binding = scope_find(scope, read->name);
        if (!binding || !binding->stored) {
            return false;
        }
    }
    return true;
}

// NOLINTBEGIN(misc-no-recursion): the limit on nested messages bounds it
static bool run_node(const Interpreter *in, Frame *frame, size_t position);

// Makes the value if it is not there yet. NULL on failure.
static TracedTensor *demand(const Interpreter *in, Frame *frame, const char *name) {
    while (frame->outer && !slot_of(frame, name)) {
        frame = frame->outer;
    }
    const OnnxBinding *binding = scope_find(&frame->scope, name);
    Slot *slot = slot_of(frame, name);
    if (slot && slot->tensor.exact) {
        return &slot->tensor;
    }
    if (slot && binding->stored) {
        return load(in, binding->stored, NO_INDEX, slot) ? &slot->tensor : NULL;
    }
    if (slot && binding->producer != NO_INDEX && is_lazy(&frame->scope, binding->producer)) {
        return run_node(in, frame, binding->producer) ? &slot->tensor : NULL;
    }
    error_set(in->error, STATUS_ERROR, "'%s' has no dense value", or_empty(name));
    return NULL;
}

static bool run_graph(const Interpreter *in, Frame *frame) {
    bool ok = true;
    for (size_t i = 0; ok && i < frame->scope.node_count; i++) {
        ok = is_lazy(&frame->scope, frame->scope.order[i]) ||
             run_node(in, frame, frame->scope.order[i]);
    }
    return ok;
}

static bool run_branch(const Interpreter *in, Frame *frame, const Onnx__NodeProto *node) {
    const TracedTensor *condition = demand(in, frame, node->n_input ? node->input[0] : NULL);
    if (!condition) {
        return false;
    }
    const RuntimeValue *truth = condition->exact;
    const Onnx__AttributeProto *branch =
        truth->type == ELEMENT_BOOL && truth->count == 1
            ? node_attribute(node, *(const uint8_t *)truth->data ? "then_branch" : "else_branch")
            : NULL;
    if (!branch || !branch->g || branch->g->n_output != node->n_output) {
        return fail(in->error, "an If node's condition or branch is malformed");
    }
    if (in->observer->branch) {
        in->observer->branch(in->observer->context, condition);
    }
    Frame inner;
    bool ok = frame_open(in, branch->g, frame, &inner) && run_graph(in, &inner);
    for (size_t i = 0; ok && i < node->n_output; i++) {
        const TracedTensor *result = demand(in, &inner, branch->g->output[i]->name);
        ok = result != NULL;
        if (ok && node->output[i][0]) {
            slot_of(frame, node->output[i])->tensor = *result;
            value_share(result->exact);
            for (size_t j = 0; j < MOST_VARIANTS; j++) {
                value_share(result->variants[j]);
            }
        }
    }
    frame_close(&inner);
    return ok;
}

static bool compute(const Interpreter *in, NodeRun *run) {
    RuntimeSession *session = &run->session;
    parent_send_phase((Phase){"running the network", .category = TIME_NETWORK});
    if (!runtime_session_open_node(session, onnx_model(in->network), run->node, run->arguments,
                                   in->error) ||
        !runtime_session_run(session, run->arguments, run->results, in->error)) {
        return fail(in->error, "ONNX Runtime cannot run %s node '%.100s': %s", run->node->op_type,
                    run->index == NO_INDEX ? "" : in->network->nodes[run->index].label,
                    in->error->message);
    }
    // Converters take sizes as given, and fill a mask with a constant whatever its size. Noise
    // counts too, so that every variant gets the same.
    run->is_constant |=
        node_among(run->node, "Shape Size ConstantOfShape RandomNormalLike RandomUniformLike");
    bool ok = run->is_constant || run->index != NO_INDEX ||
              fail(in->error, "a %s node is not among the network's", run->node->op_type);
    for (size_t i = 0; i < session->output_count; i++) {
        *run->outputs[i] = (TracedTensor){run->results[i], .producer = run->index,
                                          .is_constant = run->is_constant};
        ok = ok && (!run->is_constant || show_source(in, run->outputs[i]));
    }
    return ok && in->observer->node(in->observer->context, run, in->error);
}

// The session takes each name once.
static bool connect(const Interpreter *in, Frame *frame, const OnnxRead *reads, NodeRun *run) {
    RuntimeSession *session = &run->session;
    for (const OnnxRead *read = reads; read; read = read->next) {
        TracedTensor *input = demand(in, frame, read->name);
        if (!input) {
            return false;
        }
        if (!node_run_find(run, read->name)) {
            run->is_constant &= input->is_constant;
            run->inputs[session->input_count] = input;
            run->arguments[session->input_count] = input->exact;
            session->input_names[session->input_count++] = read->name;
        }
    }
    run->outputs = run->inputs + session->input_count;
    run->results = run->arguments + session->input_count;
    session->output_names = session->input_names + session->input_count;
    for (size_t i = 0; i < run->node->n_output; i++) {
        if (run->node->output[i][0]) {
            run->outputs[session->output_count] = &slot_of(frame, run->node->output[i])->tensor;
            session->output_names[session->output_count++] = run->node->output[i];
        }
    }
    return true;
}

static bool run_operator(const Interpreter *in, Frame *frame, const Onnx__NodeProto *node,
                         const OnnxRead *reads) {
    size_t most = node->n_output;
    for (const OnnxRead *read = reads; read; read = read->next) {
        most++;
    }
    NodeRun run = {index_of(in, node),
                   node,
                   .is_constant = true,
                   .session.input_names = allocate(most, sizeof(char *), in->error),
                   .inputs = allocate(most, sizeof(TracedTensor *), in->error),
                   .arguments = allocate(most, sizeof(RuntimeValue *), in->error)};
    const bool ok = run.session.input_names && run.inputs && run.arguments &&
                    connect(in, frame, reads, &run) &&
                    (run.session.output_count == 0 || compute(in, &run));
    runtime_session_close(&run.session);
    free((void *)run.session.input_names);
    free((void *)run.inputs);
    free((void *)run.arguments);
    return ok;
}

static bool run_node(const Interpreter *in, Frame *frame, size_t position) {
    const Onnx__NodeProto *node = frame->scope.nodes[position];
    const OnnxRead *reads = frame->scope.reads[position];
    const bool is_constant = node_is(node, "Constant") && node->n_output == 1 && !reads;
    const Onnx__AttributeProto *literal = is_constant ? node_attribute(node, "value") : NULL;
    if (literal && literal->t && literal->t->data_type != ELEMENT_STRING) {
        return load(in, literal->t, index_of(in, node), slot_of(frame, node->output[0]));
    }
    const bool ok =
        node_is(node, "If") ? run_branch(in, frame, node) : run_operator(in, frame, node, reads);
    for (size_t i = 0; i < node->n_output; i++) {
        count_reader(frame, node->output[i], 0); // releases one that nothing reads
    }
    for (const OnnxRead *read = reads; read; read = read->next) {
        count_reader(frame, read->name, -1);
    }
    return ok;
}
// NOLINTEND(misc-no-recursion)

bool interpret_network(const Inference *inference, const Observer *observer, Error *error) {
    Network *network = inference->network;
    const Onnx__GraphProto *graph = onnx_model(network)->graph;
    const Interpreter in = {network, observer, allocate(network->node_count, sizeof(Node *), error),
                            error};
    if (!in.by_message) {
        return false;
    }
    for (size_t i = 0; i < network->node_count; i++) {
        in.by_message[i] = &network->nodes[i];
    }
    qsort((void *)in.by_message, network->node_count, sizeof(Node *), by_message);

    Frame frame;
    bool ok = frame_open(&in, graph, NULL, &frame);
    for (size_t i = 0; ok && i < inference->feed_count; i++) {
        const Feed *feed = &inference->feeds[i];
        const Tensor *input = &network->tensors[feed->tensor];
        TracedTensor *fed = &slot_of(&frame, input->name)->tensor;
        *fed = (TracedTensor){value_from(feed->type, &input->dims, feed->data, error),
                              .producer = NO_INDEX};
        ok = show_source(&in, fed);
    }
    ok = ok && run_graph(&in, &frame);
    for (size_t i = 0; ok && observer->output && i < graph->n_output; i++) {
        const TracedTensor *output = demand(&in, &frame, graph->output[i]->name);
        ok = output != NULL;
        if (ok) {
            observer->output(observer->context, i, output);
        }
    }
    frame_close(&frame);
    free((void *)in.by_message);
    return ok;
}
