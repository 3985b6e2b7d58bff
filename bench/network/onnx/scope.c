#include "network/onnx/scope.h"

#include <stdlib.h>

enum {
    MOST_DEPTH = 32 // of subgraphs and functions inside each other
};

OnnxBinding *scope_find(const OnnxScope *scope, const char *name) {
    name = or_empty(name);
    return bsearch((const void *)&name, scope->bindings, scope->binding_count, sizeof(OnnxBinding),
                   order_strings);
}

const OnnxBinding *scope_find_defined(const OnnxScope *scope, const char *name) {
    for (; scope; scope = scope->outer) {
        const OnnxBinding *binding = scope_find(scope, name);
        if (binding && binding->is_defined) {
            return binding;
        }
    }
    return NULL;
}

static void bind(OnnxScope *scope, const char *name, size_t producer) {
    if (producer == NO_INDEX || name[0]) {
        scope->bindings[scope->binding_count++] =
            (OnnxBinding){.name = or_empty(name), .producer = producer};
    }
}

static bool bind_names(OnnxScope *scope, Network *network, Error *error) {
    const Onnx__GraphProto *graph = scope->graph;
    scope->nodes = graph ? graph->node : scope->function->node;
    scope->node_count = graph ? graph->n_node : scope->function->n_node;
    size_t most = graph ? graph->n_input + graph->n_initializer + graph->n_sparse_initializer
                        : scope->function->n_input;
    for (size_t i = 0; i < scope->node_count; i++) {
        most += scope->nodes[i]->n_output;
    }
    scope->binding_count = 0;
    if (!(scope->bindings = network_allocate(network, most, sizeof(OnnxBinding), error))) {
        return false;
    }
    for (size_t i = 0; i < (graph ? graph->n_input : scope->function->n_input); i++) {
        bind(scope, graph ? graph->input[i]->name : scope->function->input[i], NO_INDEX);
    }
    for (size_t i = 0; graph && i < graph->n_initializer; i++) {
        bind(scope, graph->initializer[i]->name, NO_INDEX);
    }
    for (size_t i = 0; graph && i < graph->n_sparse_initializer; i++) {
        const Onnx__TensorProto *values = graph->sparse_initializer[i]->values;
        bind(scope, values ? values->name : NULL, NO_INDEX);
    }
    for (size_t i = 0; i < scope->node_count; i++) {
        for (size_t j = 0; j < scope->nodes[i]->n_output; j++) {
            bind(scope, scope->nodes[i]->output[j], i);
        }
    }
    qsort(scope->bindings, scope->binding_count, sizeof(OnnxBinding), order_strings);
    return true;
}

// A weight may be listed as an input too, but nothing else has two origins.
static bool merge_repeats(OnnxScope *scope, Error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < scope->binding_count; i++) {
        const OnnxBinding *next = &scope->bindings[i];
        if (kept == 0 || strcmp(next->name, scope->bindings[kept - 1].name) != 0) {
            scope->bindings[kept++] = *next;
        } else if (next->producer != NO_INDEX || scope->bindings[kept - 1].producer != NO_INDEX) {
            return fail(error, "tensor '%.100s' is defined twice", next->name);
        }
    }
    scope->binding_count = kept;
    return true;
}

static void note_declared(const OnnxScope *scope, Onnx__ValueInfoProto *const *values,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        OnnxBinding *binding = scope_find(scope, values[i]->name);
        if (binding) {
            binding->declared = values[i];
        }
    }
}

typedef struct {
    Network *network;
    OnnxRead **end;
    Error *error;
} ReadList;

// `inner` is the subgraph that reads it, and NULL for the node's own input.
static bool add_read(ReadList *list, const OnnxScope *inner, const char *name) {
    bool is_outer = or_empty(name)[0] != '\0';
    for (const OnnxScope *scope = inner; is_outer && scope; scope = scope->outer) {
        is_outer = !scope_find(scope, name);
    }
    OnnxRead *read =
        is_outer ? network_allocate(list->network, 1, sizeof *read, list->error) : NULL;
    if (read) {
        *read = (OnnxRead){.name = name, .is_input = !inner};
        *list->end = read;
        list->end = &read->next;
    }
    return read || !is_outer;
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested messages bounds it
static bool add_reads(ReadList *list, const OnnxScope *inner, const Onnx__NodeProto *node) {
    bool ok = true;
    for (size_t i = 0; ok && i < node->n_input; i++) {
        ok = add_read(list, inner, node->input[i]);
    }
    for (size_t i = 0; ok && i < node->n_attribute; i++) {
        OnnxScope body = {.outer = inner, .graph = node->attribute[i]->g};
        ok = !body.graph || bind_names(&body, list->network, list->error);
        for (size_t j = 0; ok && j < body.node_count; j++) {
            ok = add_reads(list, &body, body.nodes[j]);
        }
        for (size_t j = 0; ok && body.graph && j < body.graph->n_output; j++) {
            ok = add_read(list, &body, body.graph->output[j]->name);
        }
    }
    return ok;
}

typedef struct {
    bool is_seen, is_placed;
    const OnnxRead *next; // whose producer comes before it
    size_t waiter;        // the node to go back to
} NodeVisit;

// Depth first, so a file that is in order keeps its order.
static bool order_nodes(OnnxScope *scope, NodeVisit *visits, Error *error) {
    for (size_t placed = 0, first = 0; first < scope->node_count; first++) {
        visits[first].waiter = NO_INDEX;
        for (size_t at = visits[first].is_seen ? NO_INDEX : first; at != NO_INDEX;) {
            const OnnxRead *read = visits[at].next;
            visits[at].is_seen = true;
            if (!read) {
                visits[at].is_placed = true;
                scope->order[placed++] = at;
                at = visits[at].waiter;
                continue;
            }
            visits[at].next = read->next;
            const OnnxBinding *binding = scope_find(scope, read->name);
            const size_t need = binding ? binding->producer : NO_INDEX;
            // A subgraph that reads its own node's output means that name from further out.
            if (need == NO_INDEX || visits[need].is_placed || (need == at && !read->is_input)) {
                continue;
            }
            if (visits[need].is_seen) {
                return fail(error, "the graph has a cycle, through node '%.100s'",
                            node_name(scope->nodes[need]));
            }
            visits[need].waiter = at;
            at = need;
        }
    }
    return true;
}

bool scope_open(OnnxScope *scope, Network *network, Error *error) {
    const Onnx__GraphProto *graph = scope->graph;
    if (scope->depth > MOST_DEPTH) {
        return fail(error,
                    "subgraphs and functions are nested more than %d deep; does one call itself?",
                    MOST_DEPTH);
    }
    if (!bind_names(scope, network, error) || !merge_repeats(scope, error)) {
        return false;
    }
    if (graph) {
        note_declared(scope, graph->value_info, graph->n_value_info);
        note_declared(scope, graph->output, graph->n_output);
        for (size_t i = 0; i < graph->n_initializer; i++) {
            scope_find(scope, graph->initializer[i]->name)->stored = graph->initializer[i];
        }
    }
    scope->reads = network_allocate(network, scope->node_count, sizeof(OnnxRead *), error);
    scope->order = network_allocate(network, scope->node_count, sizeof(size_t), error);
    NodeVisit *visits = network_allocate(network, scope->node_count, sizeof *visits, error);
    bool ok = scope->reads && scope->order && visits;
    for (size_t i = 0; ok && i < scope->node_count; i++) {
        ok = add_reads(&(ReadList){network, &scope->reads[i], error}, NULL, scope->nodes[i]);
        visits[i].next = scope->reads[i];
    }
    return ok && order_nodes(scope, visits, error);
}
