// Gives every group its type. A value needs one cast if what makes it and what reads it are not all
// of one type, so the fewest casts are a minimum cut between the fp32 groups and the half ones.
#include "network/convert/value_graph.h"

typedef enum {
    CHOICE_OPEN,
    CHOICE_FP32,
    CHOICE_HALF
} Choice;

typedef struct {
    const ValueGraph *graph;
    Choice *choices; // of each group
    Arena *arena;
} Chooser;

static bool is_kept(const FlatModel *flat, const bool *keep, size_t node) {
    while (keep && node != NO_INDEX && !keep[node]) {
        node = flat->nodes[node].holder;
    }
    return keep && node != NO_INDEX;
}

// ---- Moves that must not round ----

// Sets a mark, and says whether that is news.
static bool mark(bool *marks, size_t group) {
    const bool is_new = !marks[group];
    marks[group] = true;
    return is_new;
}

static bool spread_forwards(const Chooser *chooser, const Read *read, bool *carries) {
    const Value *value = read->value == NO_INDEX ? NULL : &chooser->graph->values[read->value];
    return value && chooser->choices[read->group] == CHOICE_OPEN &&
           (value->stored ? !value->is_exact : carries[value->group]) && mark(carries, read->group);
}

static bool spread_backwards(const Chooser *chooser, const Read *read, bool *is_wanted) {
    const Value *value = read->value == NO_INDEX ? NULL : &chooser->graph->values[read->value];
    return value && !value->stored && chooser->choices[value->group] == CHOICE_OPEN &&
           read->kind != READ_SIZES && is_wanted[read->group] && mark(is_wanted, value->group);
}

// A move stays in fp32 if it carries digits that half would lose, to a reader that could use them.
static bool protect_moves(const Chooser *chooser) {
    const ValueGraph *graph = chooser->graph;
    bool *carries = arena_take(chooser->arena, graph->group_count, sizeof(bool));
    bool *is_wanted = arena_take(chooser->arena, graph->group_count, sizeof(bool));
    if (!carries || !is_wanted) {
        return false;
    }
    for (size_t i = 0; i < graph->group_count; i++) {
        is_wanted[i] = chooser->choices[i] == CHOICE_FP32;
        carries[i] = is_wanted[i] || graph->groups[i].has_digits_to_lose;
    }
    // Only loops need a second pass.
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        for (size_t i = 0; i < graph->read_count; i++) {
            goes_on |= spread_forwards(chooser, &graph->reads[i], carries);
            goes_on |=
                spread_backwards(chooser, &graph->reads[graph->read_count - 1 - i], is_wanted);
        }
    }
    for (size_t i = 0; i < graph->group_count; i++) {
        if (carries[i] && is_wanted[i]) {
            chooser->choices[i] = CHOICE_FP32;
        }
    }
    return true;
}

// ---- The minimum cut ----

// The vertices are the groups, and then two for each value, with an edge between them that costs
// one cast to cut. Flow goes from fp32 to half.
typedef struct {
    size_t first_edge, reached_by; // edges, counted from 2; 0 is none
    bool is_source, is_sink, is_seen;
} Vertex;

// An edge and its reverse are neighbours.
typedef struct {
    size_t to, next, room;
} Edge;

typedef struct {
    Vertex *vertices;
    Edge *edges;
    size_t *queue;
    size_t edge_count;
} Flow;

#define UNCUTTABLE (SIZE_MAX / 2)

static void add_edge(Flow *flow, size_t from, size_t to, size_t room) {
    flow->edges[flow->edge_count] = (Edge){to, flow->vertices[from].first_edge, room};
    flow->vertices[from].first_edge = flow->edge_count++;
    flow->edges[flow->edge_count] = (Edge){from, flow->vertices[to].first_edge, 0};
    flow->vertices[to].first_edge = flow->edge_count++;
}

static void attach(const Chooser *chooser, Flow *flow, size_t value, size_t group) {
    const size_t entry = chooser->graph->group_count + 2 * value;
    flow->vertices[entry].is_source |= chooser->choices[group] == CHOICE_FP32;
    flow->vertices[entry + 1].is_sink |= chooser->choices[group] == CHOICE_HALF;
    if (chooser->choices[group] == CHOICE_OPEN) {
        add_edge(flow, group, entry, UNCUTTABLE);
        add_edge(flow, entry + 1, group, UNCUTTABLE);
    }
}

// A small constant is stored in both types, and needs no cast.
static bool may_need_cast(const Value *value) {
    return value->type == ELEMENT_FP32 && (!value->stored || value->is_large);
}

static void connect(const Chooser *chooser, Flow *flow) {
    const ValueGraph *graph = chooser->graph;
    for (size_t i = 0; i < graph->value_count; i++) {
        const Value *value = &graph->values[i];
        const size_t entry = graph->group_count + 2 * i;
        if (may_need_cast(value)) {
            add_edge(flow, entry, entry + 1, value->nesting > 0 ? UNCUTTABLE : 1);
        }
        if (may_need_cast(value) && !value->stored) {
            attach(chooser, flow, i, value->group);
        }
    }
    for (const Read *read = graph->reads; read < graph->reads + graph->read_count; read++) {
        if (read->value != NO_INDEX && read->kind == READ_IN_GROUP &&
            may_need_cast(&graph->values[read->value])) {
            attach(chooser, flow, read->value, read->group);
        }
    }
}

// Sends one more unit from the source to any sink. Where there is no path, what it reached stays
// seen: that is on the fp32 side of the cut, and no later path can pass through it.
static bool augment(Flow *flow, size_t source) {
    Vertex *vertices = flow->vertices;
    size_t count = 0;
    size_t at = 0;
    flow->queue[count++] = source;
    vertices[source].is_seen = true;
    for (; at < count && !vertices[flow->queue[at]].is_sink; at++) {
        for (size_t i = vertices[flow->queue[at]].first_edge; i != 0; i = flow->edges[i].next) {
            Vertex *next = &vertices[flow->edges[i].to];
            if (flow->edges[i].room > 0 && !next->is_seen) {
                next->is_seen = true;
                next->reached_by = i;
                flow->queue[count++] = flow->edges[i].to;
            }
        }
    }
    if (at == count) {
        return false;
    }
    for (size_t vertex = flow->queue[at]; vertex != source;) {
        const size_t edge = vertices[vertex].reached_by;
        flow->edges[edge].room--;
        flow->edges[edge ^ 1].room++;
        vertex = flow->edges[edge ^ 1].to;
    }
    for (size_t i = 0; i < count; i++) {
        vertices[flow->queue[i]].is_seen = false;
    }
    return true;
}

// Of the cuts that are equally small, this is the one with the most in half.
static bool cut(const Chooser *chooser) {
    const ValueGraph *graph = chooser->graph;
    const size_t vertex_count = graph->group_count + 2 * graph->value_count;
    const size_t most_edges = 2 + 6 * graph->value_count + 4 * graph->read_count;
    Flow flow = {arena_take(chooser->arena, vertex_count, sizeof(Vertex)),
                 arena_take(chooser->arena, most_edges, sizeof(Edge)),
                 arena_take(chooser->arena, vertex_count, sizeof(size_t)), .edge_count = 2};
    if (!flow.vertices || !flow.edges || !flow.queue) {
        return false;
    }
    connect(chooser, &flow);
    for (size_t i = 0; i < vertex_count; i++) {
        bool has_path = flow.vertices[i].is_source && !flow.vertices[i].is_seen;
        while (has_path) {
            has_path = augment(&flow, i);
        }
    }
    for (size_t i = 0; i < graph->group_count; i++) {
        if (chooser->choices[i] == CHOICE_OPEN) {
            chooser->choices[i] = flow.vertices[i].is_seen ? CHOICE_FP32 : CHOICE_HALF;
        }
    }
    return true;
}

Width *widths_choose(const Converter *converter, const bool *keep, Arena *arena) {
    const ValueGraph *graph = converter->graph;
    const Chooser chooser = {graph, arena_take(arena, graph->group_count, sizeof(Choice)), arena};
    Width *widths = arena_take(arena, graph->group_count, sizeof *widths);
    if (!chooser.choices || !widths) {
        return NULL;
    }
    for (size_t i = 0; i < graph->group_count; i++) {
        const TypeGroup *group = &graph->groups[i];
        chooser.choices[i] = group->is_fixed || is_kept(converter->flat, keep, group->node)
                                 ? CHOICE_FP32
                             : group->is_free ? CHOICE_OPEN
                                              : CHOICE_HALF;
    }
    if (!protect_moves(&chooser) || !cut(&chooser)) {
        return NULL;
    }
    for (size_t i = 0; i < graph->group_count; i++) {
        widths[i] = chooser.choices[i] == CHOICE_FP32 ? WIDTH_FP32 : WIDTH_HALF;
    }
    return widths;
}
