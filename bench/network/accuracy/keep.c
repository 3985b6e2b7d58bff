// Which nodes must stay in fp32 for the sake of others.
#include "network/accuracy/passes.h"

static bool keep(NodeReport *node) {
    const bool is_new = !node->keep;
    node->keep = true;
    return is_new;
}

void keep_close(const NodeEdges *edges, NodeReport *nodes) {
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = edges->count; i-- > 0;) {
            const NodeEdge *edge = &edges->edges[i];
            grew |= edge->is_needed && nodes[edge->to].keep && keep(&nodes[edge->from]);
        }
        for (size_t i = 0; i < edges->count; i++) {
            const NodeEdge *edge = &edges->edges[i];
            grew |= edge->overflows && !edge->is_constant && nodes[edge->from].keep &&
                    keep(&nodes[edge->to]);
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
bool keep_with_producers(const NodeEdges *edges, NodeReport *nodes, size_t node, size_t depth) {
    bool grew = keep(&nodes[node]);
    for (size_t i = 0; depth > 0 && i < edges->count; i++) {
        const NodeEdge *edge = &edges->edges[i];
        if (edge->to == node && !edge->is_constant) {
            grew |= keep_with_producers(edges, nodes, edge->from, depth - 1);
        }
    }
    return grew;
}
