// Builds the mixed-precision model, once every group has its type.
#include "network/convert/value_graph.h"
#include "network/onnx/build.h"

// How a value of fp32 appears in the result.
typedef struct {
    bool is_needed[WIDTH_COUNT];
    Width home; // in which it is made or stored
} Placement;

typedef struct {
    const Converter *converter;
    const ValueGraph *graph;
    Arena *arena;
    const Width *widths;
    Placement *placements;
    bool *is_half;
    MixedModel *mixed;
    size_t next_node;
} Rewriter;

static Onnx__GraphProto *rewrite_graph(Rewriter *work, const Onnx__GraphProto *graph,
                                       const Read *results);

static Width other_than(Width width) {
    return width == WIDTH_FP32 ? WIDTH_HALF : WIDTH_FP32;
}

static ElementType type_at(const Rewriter *work, Width width) {
    return width == WIDTH_FP32 ? ELEMENT_FP32 : element_type_of_format(work->converter->format);
}

static const Placement *placement_of(const Rewriter *work, const Value *value) {
    return &work->placements[value - work->graph->values];
}

// NULL for any other type, and for one that a needless cast made.
static const Value *fp32_value(const Rewriter *work, const char *name) {
    const Value *value = graph_value(work->graph, name);
    return value && value->type == ELEMENT_FP32 && value == &work->graph->values[value->same_as]
               ? value
               : NULL;
}

// ---- Where each value lives ----

static void place_values(const Rewriter *work) {
    const ValueGraph *graph = work->graph;
    for (const Read *read = graph->reads; read < graph->reads + graph->read_count; read++) {
        if (read->value != NO_INDEX &&
            (read->kind == READ_IN_GROUP ||
             (read->kind == READ_UNROUNDED && graph->values[read->value].stored))) {
            work->placements[read->value].is_needed[work->widths[read->group]] = true;
        }
    }
    for (size_t i = 0; i < graph->value_count; i++) {
        const Value *value = &graph->values[i];
        Placement *place = &work->placements[i];
        const bool half_serves_all =
            value->is_exact && value->is_large && !value->is_output && place->is_needed[WIDTH_HALF];
        place->home = value->group != NO_INDEX ? work->widths[value->group]
                      : place->is_needed[WIDTH_FP32] && !half_serves_all ? WIDTH_FP32
                                                                         : WIDTH_HALF;
    }
}

static bool needs_both(const Rewriter *work, const Value *value) {
    const Placement *place = placement_of(work, value);
    return place->is_needed[other_than(place->home)];
}

// A cast would turn a mask's large value into infinity, where a stored one stays finite.
static bool is_stored_twice(const Rewriter *work, const Value *value) {
    return value->stored && needs_both(work, value) && (!value->is_large || value->saturates);
}

static char *name_at(const Rewriter *work, const Value *value, Width width) {
    const bool is_fp32_named = value->is_output || value->group == GROUP_HALF;
    const Width named = is_fp32_named ? WIDTH_FP32 : placement_of(work, value)->home;
    return (char *)(width == named ? value->name : value->names[width]);
}

static Width width_read(const Rewriter *work, const Read *read) {
    return read->kind == READ_IN_GROUP ? work->widths[read->group]
           : read->kind == READ_UNROUNDED && work->graph->values[read->value].stored
               ? WIDTH_FP32
               : work->placements[read->value].home;
}

static char *name_read(const Rewriter *work, const Read *read) {
    return name_at(work, &work->graph->values[read->value], width_read(work, read));
}

// Right after the value is made, so that one cast serves all its readers, in subgraphs too.
static bool add_cast(Rewriter *work, const char *name, NodeList *list) {
    const Value *value = fp32_value(work, name);
    if (!value || !needs_both(work, value) || is_stored_twice(work, value)) {
        return true;
    }
    const Width to = other_than(placement_of(work, value)->home);
    const char *node_name = value->names[value->is_output ? WIDTH_FP32 : to];
    Onnx__NodeProto *cast =
        node_new(work->arena, "Cast", node_name, name_at(work, value, other_than(to)),
                 name_at(work, value, to));
    work->mixed->casts += !value->stored;
    work->mixed->constant_casts += value->stored != NULL;
    return node_list_add(list, work->arena, cast) &&
           node_set_integer(work->arena, cast, "to", type_at(work, to));
}

// ---- Constants ----

static Onnx__TensorProto *tensor_at(const Rewriter *work, const Onnx__TensorProto *stored,
                                    Width width) {
    if (width == WIDTH_FP32) {
        return message_copy(work->arena, stored);
    }
    RoundedTensor *rounded = arena_take(work->arena, 1, sizeof *rounded);
    if (rounded) {
        *rounded = onnx_round_tensor(stored, work->converter->format);
    }
    return rounded ? &rounded->message : NULL;
}

// The widths in which a constant is stored, its home first.
static size_t stored_widths(const Rewriter *work, const Value *value, Width widths[WIDTH_COUNT]) {
    widths[0] = placement_of(work, value)->home;
    widths[1] = other_than(widths[0]);
    return is_stored_twice(work, value) ? 2 : 1;
}

static bool rewrite_weights(Rewriter *work, Onnx__GraphProto *graph, NodeList *list) {
    const size_t count = graph->n_initializer;
    Onnx__TensorProto **weights = list_copy(work->arena, graph->initializer, count, count);
    graph->initializer = weights;
    for (size_t i = 0; weights && i < count; i++) {
        const Value *value = fp32_value(work, weights[i]->name);
        Width widths[WIDTH_COUNT];
        const size_t copies = value && value->stored ? stored_widths(work, value, widths) : 0;
        for (size_t j = 0; j < copies; j++) {
            Onnx__TensorProto **copy = &weights[j == 0 ? i : graph->n_initializer++];
            if (!(*copy = tensor_at(work, value->stored, widths[j]))) {
                return false;
            }
            (*copy)->name = name_at(work, value, widths[j]);
        }
        if (copies > 0 && !add_cast(work, value->name, list)) {
            return false;
        }
    }
    return weights != NULL;
}

static bool rewrite_constant(Rewriter *work, const Onnx__NodeProto *message, NodeList *list) {
    const Value *value = fp32_value(work, message->output[0]);
    Width widths[WIDTH_COUNT];
    const size_t count = stored_widths(work, value, widths);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        Onnx__NodeProto *node = node_copy(work->arena, message, 0);
        if (!node_list_add(list, work->arena, node)) {
            return false;
        }
        node->name = i == 0 ? node->name : (char *)value->names[widths[i]];
        node->output[0] = name_at(work, value, widths[i]);
        node->n_attribute = 0;
        ok = node_set_tensor(work->arena, node, "value", tensor_at(work, value->stored, widths[i]));
    }
    return ok;
}

// ---- Nodes ----

static bool retarget_cast(const Rewriter *work, const GraphNode *plan, Onnx__NodeProto *node) {
    const Read *read = &work->graph->reads[plan->first_read];
    const ElementType from = read->value == NO_INDEX
                                 ? graph_value(work->graph, node->input[0])->type
                                 : type_at(work, width_read(work, read));
    const ElementType to =
        plan->cast_to == ELEMENT_FP32 ? type_at(work, work->widths[plan->group]) : plan->cast_to;
    node->n_input = 1;
    node->op_type = from == to ? "Identity" : "Cast";
    node->n_attribute = from == to ? 0 : node->n_attribute;
    return from == to || node_set_integer(work->arena, node, "to", to);
}

static bool edit_attributes(const Rewriter *work, const GraphNode *plan, Onnx__NodeProto *node) {
    const Width width = work->widths[plan->group];
    switch (plan->edit) {
    case EDIT_CAST:
        return retarget_cast(work, plan, node);
    case EDIT_FILL:
        return node_set_tensor(work->arena, node, "value", tensor_at(work, plan->fill, width));
    case EDIT_SEQUENCE_TYPE:
        return node_set_integer(work->arena, node, "dtype", type_at(work, width));
    default:
        return true;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static bool rewrite_operation(Rewriter *work, const GraphNode *plan, const Onnx__NodeProto *message,
                              NodeList *list) {
    Onnx__NodeProto *node = node_copy(work->arena, message, 0);
    const Read *read = &work->graph->reads[plan->first_read];
    if (!node_list_add(list, work->arena, node)) {
        return false;
    }
    for (size_t i = 0; i < node->n_input; i++, read++) {
        node->input[i] = read->value == NO_INDEX ? node->input[i] : name_read(work, read);
    }
    for (size_t i = 0; i < node->n_output; i++) {
        const Value *value = fp32_value(work, node->output[i]);
        node->output[i] =
            value ? name_at(work, value, placement_of(work, value)->home) : node->output[i];
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__GraphProto *body = node->attribute[i]->g;
        if (body && (!(node->attribute[i] = message_copy(work->arena, node->attribute[i])) ||
                     !(node->attribute[i]->g = rewrite_graph(work, body, read)))) {
            return false;
        }
        read += body ? body->n_output : 0;
    }
    return edit_attributes(work, plan, node);
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static bool rewrite_node(Rewriter *work, const Onnx__NodeProto *message, NodeList *list) {
    const GraphNode *plan = &work->graph->nodes[work->next_node++];
    if (plan->flat != NO_INDEX) {
        work->is_half[plan->flat] = work->widths[plan->group] == WIDTH_HALF;
    }
    bool ok = plan->edit == EDIT_DROP ||
              (plan->edit == EDIT_CONSTANT ? rewrite_constant(work, message, list)
                                           : rewrite_operation(work, plan, message, list));
    for (size_t i = 0; ok && i < message->n_output; i++) {
        ok = add_cast(work, message->output[i], list);
    }
    return ok;
}

// ---- What a graph declares ----

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested messages bounds it
static Onnx__TypeProto *retype(Arena *arena, const Onnx__TypeProto *type, ElementType element,
                               bool keeps_shape) {
    Onnx__TypeProto *copy = message_copy(arena, type);
    if (copy && copy->tensor_type) {
        if (!(copy->tensor_type = message_copy(arena, copy->tensor_type))) {
            return NULL;
        }
        copy->tensor_type->elem_type = element ? (int32_t)element : copy->tensor_type->elem_type;
        copy->tensor_type->shape = keeps_shape ? copy->tensor_type->shape : NULL;
    } else if (copy && (copy->sequence_type || copy->optional_type)) {
        Onnx__TypeProto__Sequence **outer =
            copy->sequence_type ? &copy->sequence_type : &copy->optional_type;
        const Onnx__TypeProto *inner = (*outer)->elem_type;
        if (inner && (!(*outer = message_copy(arena, *outer)) ||
                      !((*outer)->elem_type = retype(arena, inner, element, keeps_shape)))) {
            return NULL;
        }
    }
    return copy;
}

// `value` is NULL where it is not of fp32.
static bool declare(const Rewriter *work, Onnx__ValueInfoProto **declared, const Value *value,
                    Width width, bool keeps_shape) {
    Onnx__ValueInfoProto *copy = message_copy(work->arena, *declared);
    if (!copy) {
        return false;
    }
    *declared = copy;
    copy->name = value ? name_at(work, value, width) : copy->name;
    const ElementType type = value ? type_at(work, width) : ELEMENT_UNKNOWN;
    return !copy->type || (copy->type = retype(work->arena, copy->type, type, keeps_shape));
}

static bool declare_at_home(const Rewriter *work, Onnx__ValueInfoProto **declared,
                            bool keeps_shape) {
    const Value *value = fp32_value(work, (*declared)->name);
    return declare(work, declared, value, value ? placement_of(work, value)->home : WIDTH_FP32,
                   keeps_shape);
}

// Files that were edited often declare types and sizes that no longer hold.
static bool is_worth_declaring(const Rewriter *work, const Onnx__ValueInfoProto *declared) {
    const Value *value = graph_value(work->graph, declared->name);
    const ElementType stated = element_type_of(declared_tensor(declared)->elem_type);
    if (value && value->type == ELEMENT_FP32) {
        return fp32_value(work, declared->name) && value->group != GROUP_HALF;
    }
    return value && (stated == value->type || !element_types[stated].is_real);
}

static bool rewrite_declarations(const Rewriter *work, Onnx__GraphProto *graph,
                                 const Read *results) {
    Onnx__ValueInfoProto *const *inner = graph->value_info;
    const size_t inner_count = graph->n_value_info;
    graph->input = list_copy(work->arena, graph->input, graph->n_input, 0);
    graph->output = list_copy(work->arena, graph->output, graph->n_output, 0);
    graph->value_info = list_copy(work->arena, NULL, 0, inner_count);
    graph->n_value_info = 0;
    bool ok = graph->input && graph->output && graph->value_info;
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        ok = declare_at_home(work, &graph->input[i], true);
    }
    for (size_t i = 0; ok && i < graph->n_output; i++) {
        ok = results[i].value == NO_INDEX ||
             declare(work, &graph->output[i], &work->graph->values[results[i].value],
                     width_read(work, &results[i]), true);
    }
    for (size_t i = 0; ok && i < inner_count; i++) {
        if (is_worth_declaring(work, inner[i])) {
            graph->value_info[graph->n_value_info] = inner[i];
            ok = declare_at_home(work, &graph->value_info[graph->n_value_info++],
                                 !work->converter->flat->network->declarations_stale);
        }
    }
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static Onnx__GraphProto *rewrite_graph(Rewriter *work, const Onnx__GraphProto *graph,
                                       const Read *results) {
    Onnx__GraphProto *copy = message_copy(work->arena, graph);
    NodeList list = {0};
    bool ok = copy && rewrite_weights(work, copy, &list);
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        ok = add_cast(work, graph->input[i]->name, &list);
    }
    for (size_t i = 0; ok && i < graph->n_node; i++) {
        ok = rewrite_node(work, graph->node[i], &list);
    }
    if (!ok || !rewrite_declarations(work, copy, results)) {
        return NULL;
    }
    copy->node = list.nodes;
    copy->n_node = list.count;
    return copy;
}

bool converter_rewrite(const Converter *converter, const bool *keep, MixedModel *mixed,
                       Error *error) {
    *mixed = (MixedModel){.model = NULL};
    const ValueGraph *graph = converter->graph;
    Arena *arena = &mixed->arena;
    Rewriter work = {.converter = converter,
                     .graph = graph,
                     .arena = arena,
                     .widths = widths_choose(converter, keep, arena),
                     .placements = arena_take(arena, graph->value_count, sizeof(Placement)),
                     .is_half = arena_take(arena, converter->flat->node_count, sizeof(bool)),
                     .mixed = mixed};
    Onnx__ModelProto *model = message_copy(arena, graph->model);
    if (!work.widths || !work.placements || !work.is_half || !model) {
        return arena_blame(arena, error);
    }
    place_values(&work);
    model->graph = rewrite_graph(&work, model->graph, &graph->reads[graph->first_output_read]);
    mixed->model = model;
    mixed->is_half = work.is_half;
    return model->graph || arena_blame(arena, error);
}

void mixed_model_free(MixedModel *mixed) {
    arena_free(&mixed->arena);
    *mixed = (MixedModel){.model = NULL};
}
