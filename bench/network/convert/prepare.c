// Prepares a model for conversion.
#include "network/convert/value_graph.h"
#include "network/onnx/build.h"

enum {
    IR_WITH_PLAIN_WEIGHTS = 4 // before it, every weight had to be an input too
};

static bool take_name(void *context, const ProtobufCMessage *message, Error *error) {
    (void)error;
    Converter *converter = context;
    NameTable *taken = &converter->graph->taken;
    const char *name = NULL;
    bool ok = true;
    if (message->descriptor == &onnx__node_proto__descriptor) {
        const Onnx__NodeProto *node = (const Onnx__NodeProto *)message;
        name = node->name;
        for (size_t i = 0; ok && i < node->n_output; i++) {
            ok = names_set(taken, &converter->arena, node->output[i], 0);
        }
    } else if (message->descriptor == &onnx__value_info_proto__descriptor) {
        name = ((const Onnx__ValueInfoProto *)message)->name;
    } else if (message->descriptor == &onnx__tensor_proto__descriptor) {
        name = ((const Onnx__TensorProto *)message)->name;
    }
    return ok && (!name || names_set(taken, &converter->arena, name, 0));
}

// A caller may replace a weight that is an input too, so it has to stay in fp32. But old files list
// every weight so, and some exporters still do, with no such intent.
static bool drop_weights_from_inputs(Converter *converter, Onnx__ModelProto *model) {
    Arena *arena = &converter->arena;
    Onnx__GraphProto *graph = message_copy(arena, model->graph);
    Onnx__ValueInfoProto **inputs = list_copy(arena, NULL, 0, model->graph->n_input);
    NameTable weights = {0};
    bool ok = graph && inputs;
    for (size_t i = 0; ok && i < graph->n_initializer; i++) {
        ok = names_set(&weights, arena, graph->initializer[i]->name, i);
    }
    size_t kept = 0;
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        if (names_find(&weights, graph->input[i]->name) == NO_INDEX) {
            inputs[kept++] = graph->input[i];
        }
    }
    const bool is_old = model->ir_version < IR_WITH_PLAIN_WEIGHTS;
    if (ok && (is_old || (weights.count > 1 && graph->n_input - kept == weights.count))) {
        converter->dropped_inputs = graph->n_input - kept;
        graph->input = inputs;
        graph->n_input = kept;
        model->graph = graph;
        model->ir_version = is_old ? IR_WITH_PLAIN_WEIGHTS : model->ir_version;
    }
    return ok;
}

// NULL unless a node of the main graph makes it, and its sizes are known.
static const Dims *dims_of_output(const Network *network, const char *name) {
    for (size_t index = 0; index < network->node_count; index++) {
        const Node *node = &network->nodes[index];
        for (size_t i = 0; !node->is_inner && i < node->output_count; i++) {
            const Tensor *made =
                node->outputs[i] == NO_INDEX ? NULL : &network->tensors[node->outputs[i]];
            if (made && made->has_dims && strcmp(made->name, or_empty(name)) == 0) {
                return &made->dims;
            }
        }
    }
    return NULL;
}

// A copy with that many open dimensions.
static Onnx__ValueInfoProto *with_rank(Arena *arena, const Onnx__ValueInfoProto *declared,
                                       size_t rank) {
    static const Onnx__TensorShapeProto no_axes = ONNX__TENSOR_SHAPE_PROTO__INIT;
    static const Onnx__TensorShapeProto__Dimension open = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__INIT;
    Onnx__ValueInfoProto *copy = message_copy(arena, declared);
    Onnx__TypeProto *type = message_copy(arena, declared->type);
    Onnx__TypeProto__Tensor *tensor = message_copy(arena, declared->type->tensor_type);
    Onnx__TensorShapeProto *shape = message_copy(arena, &no_axes);
    Onnx__TensorShapeProto__Dimension *axis = message_copy(arena, &open);
    if (!copy || !type || !tensor || !shape || !axis ||
        !(shape->dim = list_copy(arena, NULL, 0, rank + 1))) {
        return NULL;
    }
    while (shape->n_dim < rank) {
        shape->dim[shape->n_dim++] = axis;
    }
    tensor->shape = shape;
    type->tensor_type = tensor;
    copy->type = type;
    return copy;
}

// Runtimes take an output without a shape, but ONNX's checker does not.
static bool declare_output_ranks(Converter *converter, Onnx__ModelProto *model) {
    Arena *arena = &converter->arena;
    Onnx__GraphProto *graph = message_copy(arena, model->graph);
    bool ok = graph && (graph->output = list_copy(arena, graph->output, graph->n_output, 0));
    for (size_t i = 0; ok && i < graph->n_output; i++) {
        const Onnx__TypeProto__Tensor *declared = declared_tensor(graph->output[i]);
        const Dims *dims = declared->elem_type && !declared->shape
                               ? dims_of_output(converter->flat->network, graph->output[i]->name)
                               : NULL;
        if (dims) {
            graph->output[i] = with_rank(arena, graph->output[i], dims->rank);
            ok = graph->output[i] != NULL;
        }
    }
    model->graph = graph;
    return ok;
}

// A later set asks for a later runtime, so it has to gain more than a few small nodes. From set 13
// on, a model that cannot be raised still has bf16 for its matrix products.
static bool reach_opset(Converter *converter, Error *error) {
    if (converter->format != FORMAT_BF16) {
        return converter->opset >= OLDEST_OPSET || opset_raise(converter, OLDEST_OPSET, error);
    }
    const bool must_raise = converter->opset < BF16_OPSET;
    bool gains = must_raise;
    for (size_t i = 0; i < converter->flat->node_count; i++) {
        gains |= node_is(converter->flat->nodes[i].message,
                         "Conv ConvTranspose DeformConv LSTM GRU RNN");
    }
    return !gains || converter->opset >= BF16_CONV_OPSET ||
           opset_raise(converter, BF16_CONV_OPSET, error) ||
           (error->status == STATUS_UNSUPPORTED && !must_raise);
}

static bool prepare(Converter *converter, Error *error) {
    Arena *arena = &converter->arena;
    const FlatModel *flat = converter->flat;
    const ElementType half = element_type_of_format(converter->format);
    if (half != ELEMENT_FP16 && half != ELEMENT_BF16) {
        return fail(error, "a network can be converted only to fp16 or bf16");
    }
    NodeTraits *traits = arena_take(arena, flat->node_count, sizeof *traits);
    Onnx__ModelProto *model = message_copy(arena, flat->model);
    converter->graph = arena_take(arena, 1, sizeof(ValueGraph));
    converter->traits = traits;
    if (!traits || !model || !converter->graph) {
        return false;
    }
    converter->graph->model = model;
    if (!onnx_visit(&model->graph->base, take_name, converter, error) ||
        !drop_weights_from_inputs(converter, model) || !declare_output_ranks(converter, model)) {
        return false;
    }
    return reach_opset(converter, error) && value_graph_build(converter, traits, error);
}

bool converter_open(Converter *converter, const FlatModel *flat, Format format, Error *error) {
    const Onnx__ModelProto *model = flat->model;
    // A model without standard operators names no set, and gets no cast.
    *converter = (Converter){
        .flat = flat,
        .format = format,
        .opset = standard_opset(model->opset_import, model->n_opset_import, NEWEST_OPSET)};
    error->status = STATUS_ERROR;
    return prepare(converter, error) || arena_blame(&converter->arena, error);
}

void converter_close(Converter *converter) {
    arena_free(&converter->arena);
    *converter = (Converter){.flat = NULL};
}
