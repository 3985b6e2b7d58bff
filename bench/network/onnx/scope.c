#include "network/onnx/scope.h"

#include <stdlib.h>
#include <string.h>

const char *onnx_node_name(const Onnx__NodeProto *node) {
    return or_empty(node->name)[0] || node->n_output == 0 ? or_empty(node->name) : node->output[0];
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const Binding *)a)->name, ((const Binding *)b)->name);
}

static Binding *find_own(const Scope *scope, const char *name) {
    const Binding key = {.name = name};
    return bsearch(&key, scope->bindings, scope->binding_count, sizeof key, by_name);
}

Binding *scope_find(const Scope *scope, const char *name) {
    Binding *found = NULL;
    for (; scope && !found; scope = scope->outer) {
        found = find_own(scope, name);
    }
    return found;
}

// With no room for bindings yet, it only counts.
static void bind_name(Scope *scope, const char *name, size_t producer) {
    if (producer != NO_INDEX && !name[0]) {
        return;
    }
    if (scope->bindings) {
        scope->bindings[scope->binding_count] =
            (Binding){.name = or_empty(name), .producer = producer, .tensor = NO_INDEX};
    }
    scope->binding_count++;
}

static void bind_names(Scope *scope, Onnx__NodeProto *const *nodes) {
    const Onnx__GraphProto *graph = scope->graph;
    scope->binding_count = 0;
    for (size_t i = 0; graph && i < graph->n_input; i++) {
        bind_name(scope, graph->input[i]->name, NO_INDEX);
    }
    for (size_t i = 0; graph && i < graph->n_initializer; i++) {
        bind_name(scope, graph->initializer[i]->name, NO_INDEX);
    }
    for (size_t i = 0; graph && i < graph->n_sparse_initializer; i++) {
        const Onnx__TensorProto *values = graph->sparse_initializer[i]->values;
        bind_name(scope, values ? values->name : NULL, NO_INDEX);
    }
    for (size_t i = 0; !graph && i < scope->function->n_input; i++) {
        bind_name(scope, scope->function->input[i], NO_INDEX);
    }
    for (size_t i = 0; i < scope->node_count; i++) {
        for (size_t j = 0; j < nodes[i]->n_output; j++) {
            bind_name(scope, nodes[i]->output[j], i);
        }
    }
}

// A weight may be listed as an input too, but nothing else has two origins.
static bool merge_repeats(Scope *scope, Error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < scope->binding_count; i++) {
        const Binding *next = &scope->bindings[i];
        if (kept == 0 || by_name(next, &scope->bindings[kept - 1]) != 0) {
            scope->bindings[kept++] = *next;
        } else if (next->producer != NO_INDEX || scope->bindings[kept - 1].producer != NO_INDEX) {
            return fail(error, "tensor '%.100s' is defined twice", next->name);
        }
    }
    scope->binding_count = kept;
    return true;
}

static void note_declared(const Scope *scope, Onnx__ValueInfoProto *const *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Binding *binding = find_own(scope, or_empty(values[i]->name));
        if (binding) {
            binding->declared = values[i];
        }
    }
}

// ---- The order ----

typedef enum {
    UNSEEN,
    WAITING, // for the nodes that it reads from
    PLACED
} Progress;

typedef struct {
    Progress progress;
    size_t *needs; // nodes
    size_t need_count, next_need;
    size_t waiter; // the node to go back to
} Visit;

static void note_need(const Scope *scope, const char *name, Visit *visit) {
    const Binding *binding = find_own(scope, name);
    if (binding && binding->producer != NO_INDEX) {
        if (visit->needs) {
            visit->needs[visit->need_count] = binding->producer;
        }
        visit->need_count++;
    }
}

// A node also needs whatever its subgraphs take from around them. Without `needs`, this counts.
// NOLINTNEXTLINE(misc-no-recursion): the limit on nested messages bounds it
static void note_needs(const Scope *scope, const Onnx__NodeProto *node, Visit *visit) {
    for (size_t i = 0; i < node->n_input; i++) {
        note_need(scope, node->input[i], visit);
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__GraphProto *graph = node->attribute[i]->g;
        for (size_t j = 0; graph && j < graph->n_node; j++) {
            note_needs(scope, graph->node[j], visit);
        }
        for (size_t j = 0; graph && j < graph->n_output; j++) {
            note_need(scope, or_empty(graph->output[j]->name), visit);
        }
    }
}

static bool list_needs(const Scope *scope, const Onnx__NodeProto *node, Visit *visit,
                       Network *network, Error *error) {
    note_needs(scope, node, visit);
    if (!(visit->needs = network_allocate(network, visit->need_count, sizeof(size_t), error))) {
        return false;
    }
    visit->need_count = 0;
    note_needs(scope, node, visit);
    return true;
}

// A subgraph may use a name again that the graph around it defines only later.
static bool reads_directly(const Scope *scope, const Onnx__NodeProto *node, size_t producer) {
    for (size_t i = 0; i < node->n_input; i++) {
        const Binding *binding = find_own(scope, node->input[i]);
        if (binding && binding->producer == producer) {
            return true;
        }
    }
    return false;
}

// Depth first, so a file that is in order keeps its order.
static bool order_nodes(Scope *scope, Onnx__NodeProto *const *nodes, Visit *visits, Error *error) {
    size_t placed = 0;
    for (size_t first = 0; first < scope->node_count; first++) {
        size_t at = visits[first].progress == UNSEEN ? first : NO_INDEX;
        visits[first].waiter = NO_INDEX;
        while (at != NO_INDEX) {
            Visit *visit = &visits[at];
            visit->progress = WAITING;
            if (visit->next_need == visit->need_count) {
                visit->progress = PLACED;
                scope->nodes[placed++] = nodes[at];
                at = visit->waiter;
                continue;
            }
            const size_t need = visit->needs[visit->next_need++];
            if (visits[need].progress == UNSEEN) {
                visits[need].waiter = at;
                at = need;
            } else if (visits[need].progress == WAITING &&
                       (need != at || reads_directly(scope, nodes[at], need))) {
                return fail(error, "the graph has a cycle, through node '%.100s'",
                            onnx_node_name(nodes[need]));
            }
        }
    }
    return true;
}

bool scope_open(Scope *scope, Network *network, Error *error) {
    const Onnx__GraphProto *graph = scope->graph;
    Onnx__NodeProto *const *nodes = graph ? graph->node : scope->function->node;
    scope->node_count = graph ? graph->n_node : scope->function->n_node;
    scope->bindings = NULL;
    bind_names(scope, nodes);
    Visit *visits = NULL;
    if (!(scope->bindings =
              network_allocate(network, scope->binding_count, sizeof(Binding), error)) ||
        !(scope->nodes = network_allocate(network, scope->node_count, sizeof(void *), error)) ||
        !(visits = network_allocate(network, scope->node_count, sizeof *visits, error))) {
        return false;
    }
    bind_names(scope, nodes);
    qsort(scope->bindings, scope->binding_count, sizeof(Binding), by_name);
    if (!merge_repeats(scope, error)) {
        return false;
    }
    if (graph) {
        note_declared(scope, graph->value_info, graph->n_value_info);
        note_declared(scope, graph->output, graph->n_output);
    }
    for (size_t i = 0; i < scope->node_count; i++) {
        if (!list_needs(scope, nodes[i], &visits[i], network, error)) {
            return false;
        }
    }
    return order_nodes(scope, nodes, visits, error);
}
