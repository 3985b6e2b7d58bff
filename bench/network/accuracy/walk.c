#include "network/accuracy/walk.h"

#include "network/onnx/onnx.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEPTH = 5000 // of nodes that wait for a later one in the file
};

typedef struct {
    const Inference *inference;
    const Watcher *watcher;
    const Node **by_message;
    size_t depth;
} Walk;

const Value *visit_input(const Visit *visit, size_t position) {
    const NameSet names = {visit->session.input_names, visit->session.input_count};
    const size_t found = position < visit->node->n_input
                             ? name_set_find(&names, visit->node->input[position])
                             : NO_INDEX;
    return found == NO_INDEX ? NULL : visit->inputs[found]->lanes[LANE_EXACT];
}

static int by_message(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)(*(const Node *const *)a)->message;
    const uintptr_t second = (uintptr_t)(*(const Node *const *)b)->message;
    return (first > second) - (first < second);
}

static size_t index_of(const Walk *walk, const Onnx__NodeProto *node) {
    const Network *network = walk->inference->network;
    const Node *key = &(Node){.message = node};
    const Node **found =
        bsearch(&key, walk->by_message, network->node_count, sizeof(Node *), by_message);
    return found ? (size_t)(*found - network->nodes) : NO_INDEX;
}

static bool announce_source(const Walk *walk, Wire *wire, Error *error) {
    return !walk->watcher->source || walk->watcher->source(walk->watcher->context, wire, error);
}

static bool fill(Wire *wire, ElementType type, const Dims *dims, const void *data, Error *error) {
    Value *value = value_new(type == ELEMENT_FP16 ? ELEMENT_FP32 : type, dims, error);
    wire->lanes[LANE_EXACT] = value;
    if (!value || value->count == 0) {
        return value != NULL;
    }
    if (!data || !value->data) {
        return fail(error, "tensors of %s cannot be handed over", element_types[type].name);
    }
    if (type != ELEMENT_FP16) {
        memcpy(value->data, data, divide_up(value->count * element_types[type].bits, 8));
    }
    for (size_t i = 0; type == ELEMENT_FP16 && i < value->count; i++) {
        value_floats(value)[i] = (float)element_value(type, data, i);
    }
    return true;
}

static bool load(const Walk *walk, const Onnx__TensorProto *stored, size_t maker, Wire *wire,
                 Error *error) {
    Tensor tensor;
    *wire = (Wire){.maker = maker, .is_constant = true};
    return onnx_read_tensor(walk->inference->network, stored, &tensor, error) &&
           fill(wire, tensor.type, &tensor.dims, tensor.data, error) &&
           announce_source(walk, wire, error);
}

static bool feed_inputs(const Walk *walk, Frame *frame, Error *error) {
    const Inference *inference = walk->inference;
    for (const Feed *feed = inference->feeds; feed < inference->feeds + inference->feed_count;
         feed++) {
        const Tensor *tensor = &inference->network->tensors[feed->tensor];
        Slot *slot = frame_find(frame, tensor->name);
        if (!slot) {
            return fail(error, "the graph has no input '%s'", tensor->name);
        }
        slot->wire.maker = NO_INDEX;
        if (!fill(&slot->wire, feed->type, &tensor->dims, feed->data, error) ||
            !announce_source(walk, &slot->wire, error)) {
            return false;
        }
    }
    return true;
}

// Counts a node in among the readers of its graph's values, or out.
static bool count_reads(Frame *frame, const Onnx__NodeProto *node, bool in, Error *error) {
    NameSet read = {0};
    const bool ok = name_set_add_reads(&read, node, error);
    for (size_t i = 0; i < read.count; i++) {
        Slot *slot = frame_find(frame, read.names[i]);
        if (slot && in) {
            slot->readers++;
        } else if (slot && --slot->readers == 0) {
            wire_release(&slot->wire);
        }
    }
    free((void *)read.names);
    return ok;
}

// NOLINTBEGIN(misc-no-recursion): bounded by MOST_DEPTH
static bool run_node(Walk *walk, Frame *frame, size_t position, Error *error);

// Makes the value if it is not there yet. NULL on failure.
static Wire *demand(Walk *walk, Frame *frame, const char *name, Error *error) {
    Slot *slot = NULL;
    while (frame && !(slot = frame_find(frame, name))) {
        frame = frame->outer;
    }
    if (slot && slot->wire.lanes[LANE_EXACT]) {
        return &slot->wire;
    }
    if (!slot || (!slot->stored && slot->node == NO_INDEX)) {
        error_set(error, STATUS_ERROR, "'%s' has no dense value", name ? name : "");
        return NULL;
    }
    const bool made = slot->stored ? load(walk, slot->stored, NO_INDEX, &slot->wire, error)
                                   : run_node(walk, frame, slot->node, error);
    return made ? &slot->wire : NULL;
}

// A node that reads only stored values waits until it is needed, since it is as large as they are.
static bool can_wait(const Frame *frame, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_input; i++) {
        const Slot *slot = frame_find(frame, node->input[i]);
        if (!slot || !slot->stored) {
            return false;
        }
    }
    return true;
}

// Its slots forget a node once it has run.
static bool has_run(const Frame *frame, const Onnx__NodeProto *node) {
    for (size_t i = 0; i < node->n_output; i++) {
        const Slot *slot = frame_find(frame, node->output[i]);
        if (slot) {
            return slot->node == NO_INDEX;
        }
    }
    return true;
}

static bool run_graph(Walk *walk, Frame *frame, Error *error) {
    const Onnx__GraphProto *graph = frame->graph;
    bool ok = true;
    for (size_t i = 0; ok && i < graph->n_node; i++) {
        ok = count_reads(frame, graph->node[i], true, error);
    }
    for (size_t i = 0; i < graph->n_output; i++) {
        Slot *slot = frame_find(frame, graph->output[i]->name);
        if (slot) {
            slot->readers++;
        }
    }
    for (size_t i = 0; ok && i < graph->n_node; i++) {
        ok = can_wait(frame, graph->node[i]) || has_run(frame, graph->node[i]) ||
             run_node(walk, frame, i, error);
    }
    return ok;
}

static bool run_branch(Walk *walk, Frame *frame, const Onnx__NodeProto *node, Error *error) {
    const Wire *condition = demand(walk, frame, node->n_input ? node->input[0] : NULL, error);
    if (!condition) {
        return false;
    }
    const Value *truth = condition->lanes[LANE_EXACT];
    const Onnx__AttributeProto *branch =
        truth->type == ELEMENT_BOOL && truth->count == 1
            ? node_attribute(node, *(const uint8_t *)truth->data ? "then_branch" : "else_branch")
            : NULL;
    if (!branch || !branch->g || branch->g->n_output != node->n_output) {
        return fail(error, "an If node's condition or branch is malformed");
    }
    if (walk->watcher->branch) {
        walk->watcher->branch(walk->watcher->context, index_of(walk, node), condition);
    }
    Frame inner;
    bool ok = frame_open(&inner, branch->g, frame, error) && run_graph(walk, &inner, error);
    for (size_t i = 0; ok && i < node->n_output; i++) {
        Slot *slot = frame_find(frame, node->output[i]);
        const Wire *made = demand(walk, &inner, branch->g->output[i]->name, error);
        ok = made != NULL;
        if (ok && slot) {
            slot->wire = wire_share(made);
        }
    }
    frame_close(&inner);
    return ok;
}

// Converters take sizes as given, and fill a mask with a constant whatever its size. Noise counts
// too, so that every lane gets the same.
static bool makes_constants(const Visit *visit) {
    bool all = true;
    for (size_t i = 0; i < visit->session.input_count; i++) {
        all &= visit->inputs[i]->is_constant;
    }
    return all ||
           node_among(visit->node, (const char *[]){"Shape", "Size", "ConstantOfShape",
                                                    "RandomNormalLike", "RandomUniformLike", NULL});
}

// `values` has room for those of the inputs and the outputs.
static bool compute(const Walk *walk, Visit *visit, Value **values, Error *error) {
    const Network *network = walk->inference->network;
    const Watcher *watcher = walk->watcher;
    RuntimeSession *session = &visit->session;
    Value **made = values + session->input_count;
    visit->is_constant = makes_constants(visit);
    walk->inference->pulse();
    if (!node_open(network->message, visit->node, values, session, error) ||
        !runtime_session_run(session, values, made, error)) {
        return fail(error, "ONNX Runtime cannot run %s node '%.100s': %s", visit->node->op_type,
                    visit->index == NO_INDEX ? "" : network->nodes[visit->index].label,
                    error->message);
    }
    bool ok = true;
    for (size_t i = 0; i < session->output_count; i++) {
        *visit->outputs[i] = (Wire){{made[i]}, visit->index, visit->is_constant, 0};
        ok = ok && (!visit->is_constant || announce_source(walk, visit->outputs[i], error));
    }
    return ok &&
           (visit->is_constant || visit->index != NO_INDEX ||
            fail(error, "a %s node is not among the network's", visit->node->op_type)) &&
           (!watcher->node || watcher->node(watcher->context, visit, error));
}

static bool run_operator(Walk *walk, Frame *frame, const Onnx__NodeProto *node, Error *error) {
    NameSet read = {0};
    NameSet written = {0};
    bool ok = name_set_add_reads(&read, node, error);
    for (size_t i = 0; ok && i < node->n_output; i++) {
        ok = name_set_add(&written, node->output[i], error);
    }
    const size_t count = read.count + written.count;
    Wire **wires = ok ? allocate(count, sizeof(Wire *), error) : NULL;
    Value **values = wires ? allocate(count, sizeof(Value *), error) : NULL;
    ok = values != NULL;
    for (size_t i = 0; ok && i < read.count; i++) {
        wires[i] = demand(walk, frame, read.names[i], error);
        ok = wires[i] != NULL;
        values[i] = ok ? wires[i]->lanes[LANE_EXACT] : NULL;
    }
    for (size_t i = 0; ok && i < written.count; i++) {
        wires[read.count + i] = &frame_find(frame, written.names[i])->wire;
    }
    if (ok) {
        Visit visit = {.index = index_of(walk, node),
                       .node = node,
                       .session = {NULL, read.names, written.names, read.count, written.count},
                       .inputs = wires,
                       .outputs = wires + read.count};
        ok = compute(walk, &visit, values, error);
        runtime_session_close(&visit.session);
    }
    free((void *)values);
    free((void *)wires);
    free((void *)written.names);
    free((void *)read.names);
    return ok;
}

static bool run_node(Walk *walk, Frame *frame, size_t position, Error *error) {
    const Onnx__NodeProto *node = frame->graph->node[position];
    const Onnx__AttributeProto *literal =
        node_is(node, "Constant") && node->n_output == 1 ? node_attribute(node, "value") : NULL;
    bool ok = ++walk->depth <= MOST_DEPTH || fail(error, "the nodes are too far out of order");
    if (literal && literal->t && literal->t->data_type != ELEMENT_STRING) {
        ok = ok && load(walk, literal->t, index_of(walk, node),
                        &frame_find(frame, node->output[0])->wire, error);
    } else {
        ok = ok && (node_is(node, "If") ? run_branch : run_operator)(walk, frame, node, error);
    }
    walk->depth--;
    for (size_t i = 0; i < node->n_output; i++) {
        Slot *slot = frame_find(frame, node->output[i]);
        if (slot) {
            slot->node = NO_INDEX;
        }
        if (slot && slot->readers == 0) {
            wire_release(&slot->wire);
        }
    }
    return ok && count_reads(frame, node, false, error);
}
// NOLINTEND(misc-no-recursion)

bool walk_network(const Inference *inference, const Watcher *watcher, Error *error) {
    const Network *network = inference->network;
    const Onnx__GraphProto *graph = ((const Onnx__ModelProto *)network->message)->graph;
    Walk walk = {inference, watcher, allocate(network->node_count, sizeof(Node *), error), 0};
    if (!walk.by_message) {
        return false;
    }
    for (size_t i = 0; i < network->node_count; i++) {
        walk.by_message[i] = &network->nodes[i];
    }
    qsort((void *)walk.by_message, network->node_count, sizeof(Node *), by_message);

    Frame frame;
    bool ok = frame_open(&frame, graph, NULL, error) && feed_inputs(&walk, &frame, error) &&
              run_graph(&walk, &frame, error);
    for (size_t i = 0; ok && watcher->output && i < graph->n_output; i++) {
        const Wire *wire = demand(&walk, &frame, graph->output[i]->name, error);
        ok = wire && watcher->output(watcher->context, i, wire, error);
    }
    frame_close(&frame);
    free((void *)walk.by_message);
    return ok;
}
