// Builds the value graph.
#include "network/convert/builder.h"
#include "network/onnx/build.h"

#include <math.h>

enum {
    MOST_SMALL_ELEMENTS = 64, // a second copy of so many takes no more room than a cast
    SCANNED_AT_ONCE = 1 << 14
};

// ---- Constants ----

typedef enum {
    FIND_INEXACT,
    FIND_BEYOND_RANGE
} ConstantSearch;

static bool find_in_constant(GraphBuilder *builder, const Onnx__TensorProto *stored,
                             ConstantSearch search, bool *found) {
    Network *network = builder->converter->flat->network;
    const Format format = builder->converter->format;
    float values[SCANNED_AT_ONCE];
    float rounded[SCANNED_AT_ONCE];
    Tensor tensor;
    bool ok = onnx_read_tensor(network, stored, &tensor, builder->error);
    const size_t total = ok ? dims_elements(&tensor.dims) : 0;
    *found = false;
    for (size_t first = 0; ok && !*found && first < total; first += SCANNED_AT_ONCE) {
        const size_t count = min_size(SCANNED_AT_ONCE, total - first);
        ok = onnx_read_reals(network, stored, first, count, values, builder->error);
        memcpy(rounded, values, count * sizeof(float));
        format_round(format, rounded, count);
        for (size_t i = 0; ok && i < count; i++) {
            *found |= isfinite(values[i]) &&
                      (search == FIND_INEXACT ? rounded[i] != values[i] : isinf(rounded[i]) != 0);
        }
    }
    return ok;
}

bool builder_holds_exactly(GraphBuilder *builder, const Onnx__TensorProto *stored, bool *is_exact) {
    bool is_inexact = false;
    const bool ok = find_in_constant(builder, stored, FIND_INEXACT, &is_inexact);
    *is_exact = !is_inexact;
    return ok;
}

bool builder_make_constant(GraphBuilder *builder, Value *value, const Onnx__TensorProto *stored) {
    Tensor sizes = {.name = value->name};
    if (!onnx_read_dims(stored->dims, stored->n_dims, &sizes, builder->error)) {
        return false;
    }
    value->type = element_type_of(stored->data_type);
    value->nesting = 0;
    value->group = NO_INDEX;
    value->varies = false;
    value->stored = stored;
    value->is_large = dims_elements(&sizes.dims) > MOST_SMALL_ELEMENTS;
    return value->type != ELEMENT_FP32 || builder_holds_exactly(builder, stored, &value->is_exact);
}

// ---- Before the walk: every value, with what the file declares ----

typedef struct {
    size_t values, reads, nodes;
} Counts;

static bool count_parts(void *context, const ProtobufCMessage *message, Error *error) {
    (void)error;
    Counts *counts = context;
    if (message->descriptor == &onnx__graph_proto__descriptor) {
        const Onnx__GraphProto *graph = (const Onnx__GraphProto *)message;
        counts->values += graph->n_input + graph->n_initializer;
        counts->reads += graph->n_output;
    } else if (message->descriptor == &onnx__node_proto__descriptor) {
        counts->values += ((const Onnx__NodeProto *)message)->n_output;
        counts->reads += ((const Onnx__NodeProto *)message)->n_input;
        counts->nodes++;
    }
    return true;
}

static bool add_value(GraphBuilder *builder, const char *name) {
    ValueGraph *graph = builder->graph;
    if (!name[0] || names_find(&graph->value_names, name) != NO_INDEX) {
        return true;
    }
    const size_t index = graph->value_count++;
    graph->values[index] = (Value){.name = name, .same_as = index, .varies = true};
    return names_set(&graph->value_names, &builder->converter->arena, name, index);
}

static void take_declared(const ValueGraph *graph, Onnx__ValueInfoProto *const *list,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        Value *value = graph_value(graph, list[i]->name);
        const Onnx__TypeProto *type = list[i]->type;
        unsigned nesting = 0;
        for (; type && (type->sequence_type || type->optional_type); nesting++) {
            type = (type->sequence_type ? type->sequence_type : type->optional_type)->elem_type;
        }
        if (value && !value->type && type && type->tensor_type) {
            value->type = element_type_of(type->tensor_type->elem_type);
            value->nesting = nesting;
        }
    }
}

static bool add_values(void *context, const ProtobufCMessage *message, Error *error) {
    (void)error;
    GraphBuilder *builder = context;
    if (message->descriptor != &onnx__graph_proto__descriptor) {
        return true;
    }
    const Onnx__GraphProto *graph = (const Onnx__GraphProto *)message;
    bool ok = true;
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        ok = add_value(builder, graph->input[i]->name);
    }
    for (size_t i = 0; ok && i < graph->n_initializer; i++) {
        ok = add_value(builder, graph->initializer[i]->name);
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t j = 0; ok && j < graph->node[i]->n_output; j++) {
            ok = add_value(builder, graph->node[i]->output[j]);
        }
    }
    take_declared(builder->graph, graph->input, graph->n_input);
    take_declared(builder->graph, graph->output, graph->n_output);
    take_declared(builder->graph, graph->value_info, graph->n_value_info);
    for (size_t i = 0; ok && i < graph->n_output; i++) {
        Value *value = graph_value(builder->graph, graph->output[i]->name);
        value->is_result = true;
        value->is_output |= graph == builder->graph->model->graph;
    }
    return ok;
}

// ---- The walk ----

size_t builder_add_group(GraphBuilder *builder, TypeGroup group) {
    builder->graph->groups[builder->graph->group_count] = group;
    return builder->graph->group_count++;
}

static Read read_in_fp32(const ValueGraph *graph, const char *name) {
    const Value *value = graph_value(graph, name);
    return (Read){value ? value->same_as : NO_INDEX, GROUP_FP32, READ_IN_GROUP};
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static bool add_node(GraphBuilder *builder, const Onnx__NodeProto *message) {
    ValueGraph *graph = builder->graph;
    GraphNode *node = &graph->nodes[graph->node_count++];
    *node = (GraphNode){.flat = flat_find_node(builder->converter->flat, message->name),
                        .first_read = graph->read_count};
    for (size_t i = 0; i < message->n_input; i++) {
        graph->reads[graph->read_count++] = read_in_fp32(graph, message->input[i]);
    }
    for (size_t i = 0; i < message->n_attribute; i++) {
        graph->read_count += message->attribute[i]->g ? message->attribute[i]->g->n_output : 0;
    }
    NodeRole role = ROLE_UNTOUCHED;
    const bool ok = node_assign_types(builder, message, node, &role);
    if (node->flat != NO_INDEX) {
        builder->traits[node->flat].role = role;
    }
    return ok;
}

// A weight that is an input too may be given another value, so it is no constant.
static bool add_weight(GraphBuilder *builder, const Onnx__GraphProto *graph,
                       const Onnx__TensorProto *stored) {
    Value *value = graph_value(builder->graph, stored->name);
    if (!value) {
        return fail(builder->error, "a weight has no name");
    }
    for (size_t i = 0; i < graph->n_input; i++) {
        if (strcmp(graph->input[i]->name, stored->name) == 0) {
            return true;
        }
    }
    return builder_make_constant(builder, value, stored);
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
bool builder_add_graph(GraphBuilder *builder, const Onnx__GraphProto *graph, size_t first_read) {
    bool ok = true;
    for (size_t i = 0; ok && i < graph->n_initializer; i++) {
        ok = add_weight(builder, graph, graph->initializer[i]);
    }
    for (size_t i = 0; ok && i < graph->n_node; i++) {
        ok = add_node(builder, graph->node[i]);
    }
    for (size_t i = 0; ok && i < graph->n_output; i++) {
        builder->graph->reads[first_read + i] =
            read_in_fp32(builder->graph, graph->output[i]->name);
    }
    return ok;
}

// ---- After the walk ----

static bool finish_values(GraphBuilder *builder) {
    ValueGraph *graph = builder->graph;
    Converter *converter = builder->converter;
    for (Read *read = graph->reads; read < graph->reads + graph->read_count; read++) {
        if (read->value != NO_INDEX && graph->values[read->value].type == ELEMENT_FP32) {
            graph->values[read->value].read_count++;
        } else {
            read->value = NO_INDEX;
        }
    }
    const char *const suffixes[WIDTH_COUNT] = {
        "_fp32", arena_text(&converter->arena, "_%s", formats[converter->format].name)};
    for (Value *value = graph->values; value < graph->values + graph->value_count; value++) {
        for (size_t i = 0; value->type == ELEMENT_FP32 && i < WIDTH_COUNT; i++) {
            if (!value->names[i] &&
                !(value->names[i] = names_add_new(&graph->taken, &converter->arena, value->name,
                                                  suffixes[i], 0))) {
                return false;
            }
        }
        if (value->stored && value->read_count > 1 && !value->is_exact &&
            !find_in_constant(builder, value->stored, FIND_BEYOND_RANGE, &value->saturates)) {
            return false;
        }
    }
    network_release_pages(converter->flat->network);
    return true;
}

// A group computes sizes unless it makes a value that varies, or that a node of any other group
// computes with.
static bool find_size_arithmetic(GraphBuilder *builder) {
    const ValueGraph *graph = builder->graph;
    bool *is_data = arena_take(&builder->converter->arena, graph->group_count, sizeof *is_data);
    if (!is_data) {
        return false;
    }
    for (const Value *value = graph->values; value < graph->values + graph->value_count; value++) {
        if (value->group != NO_INDEX) {
            is_data[value->group] |= value->varies || value->is_result;
        }
    }
    is_data[GROUP_FP32] = false;
    for (size_t i = graph->read_count; i-- > 0;) {
        const Read *read = &graph->reads[i];
        const size_t producer =
            read->value == NO_INDEX ? NO_INDEX : graph->values[read->value].group;
        if (producer != NO_INDEX && producer != GROUP_FP32 && read->kind == READ_IN_GROUP) {
            is_data[producer] |= is_data[read->group];
        }
    }
    for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->flat != NO_INDEX && builder->traits[node->flat].role == ROLE_COMPUTES) {
            builder->traits[node->flat].computes_sizes = !is_data[node->group];
        }
    }
    return true;
}

bool value_graph_build(Converter *converter, NodeTraits *traits, Error *error) {
    ValueGraph *graph = converter->graph;
    Arena *arena = &converter->arena;
    const Onnx__GraphProto *main_graph = graph->model->graph;
    GraphBuilder builder = {converter, graph, traits, error};
    Counts counts = {0};
    (void)onnx_visit(&main_graph->base, count_parts, &counts, error);
    graph->values = arena_take(arena, counts.values, sizeof(Value));
    graph->reads = arena_take(arena, counts.reads, sizeof(Read));
    graph->nodes = arena_take(arena, counts.nodes, sizeof(GraphNode));
    graph->groups = arena_take(arena, 2 + counts.nodes + counts.reads, sizeof(TypeGroup));
    if (!graph->values || !graph->reads || !graph->nodes || !graph->groups) {
        return false;
    }
    graph->groups[GROUP_FP32] = (TypeGroup){NO_INDEX, .is_fixed = true};
    graph->groups[GROUP_HALF] = (TypeGroup){NO_INDEX, .is_fixed = false};
    graph->group_count = 2;
    graph->first_output_read = counts.reads - main_graph->n_output;
    const bool ok = onnx_visit(&main_graph->base, add_values, &builder, error) &&
                    builder_add_graph(&builder, main_graph, graph->first_output_read);
    graph->read_count = counts.reads;
    return ok && finish_values(&builder) && find_size_arithmetic(&builder);
}
