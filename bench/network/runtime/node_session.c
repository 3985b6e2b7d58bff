// Makes a model of one node alone, for the runtime to open.
#include "network/runtime/runtime.h"

#include <stdlib.h>

enum {
    ATTRIBUTE_FLOAT = 1,
    MOST_ATTRIBUTES = 8 // of a node that is adapted
};

// The runtime would look for such files in the working directory.
static bool refuse_files(void *context, const ProtobufCMessage *message, Error *error) {
    (void)context;
    const Onnx__TensorProto *tensor = (const Onnx__TensorProto *)message;
    const bool is_external =
        message->descriptor == &onnx__tensor_proto__descriptor &&
        (tensor->data_location == ONNX_LOCATION_EXTERNAL || tensor->n_external_data > 0);
    const bool has_sparse = message->descriptor == &onnx__graph_proto__descriptor &&
                            ((const Onnx__GraphProto *)message)->n_sparse_initializer > 0;
    return !(is_external || has_sparse) ||
           fail(error, "a loop or a function has external or sparse data of its own");
}

static bool may_call_functions(const Onnx__NodeProto *node) {
    bool may = !domain_is_standard(node->domain);
    for (size_t i = 0; i < node->n_attribute; i++) {
        may |= node->attribute[i]->g != NULL;
    }
    return may;
}

// An input or an output of the model, with all that its message points to.
typedef struct {
    Onnx__ValueInfoProto info;
    Onnx__TypeProto type, sequence_type;
    Onnx__TypeProto__Tensor tensor;
    Onnx__TypeProto__Sequence sequence;
    Onnx__TensorShapeProto shape;
    Onnx__TensorShapeProto__Dimension sizes[MOST_RANK], *dims[MOST_RANK];
} Port;

static Onnx__ValueInfoProto *declare(Port *port, const char *name, const RuntimeValue *value) {
    *port = (Port){.info = ONNX__VALUE_INFO_PROTO__INIT,
                   .type = ONNX__TYPE_PROTO__INIT,
                   .sequence_type = ONNX__TYPE_PROTO__INIT,
                   .tensor = ONNX__TYPE_PROTO__TENSOR__INIT,
                   .sequence = ONNX__TYPE_PROTO__SEQUENCE__INIT,
                   .shape = ONNX__TENSOR_SHAPE_PROTO__INIT};
    port->info.name = (char *)name;
    if (value) {
        for (size_t i = 0; i < value->dims.rank; i++) {
            onnx__tensor_shape_proto__dimension__init(&port->sizes[i]);
            port->sizes[i].dim_value = (int64_t)value->dims.at[i];
            port->dims[i] = &port->sizes[i];
        }
        port->shape.n_dim = value->dims.rank;
        port->shape.dim = port->dims;
        port->tensor.has_elem_type = true;
        port->tensor.elem_type = (int32_t)value->type;
        port->tensor.shape = value->is_sequence ? NULL : &port->shape;
        port->type.tensor_type = &port->tensor;
        port->sequence.elem_type = &port->type;
        port->sequence_type.sequence_type = &port->sequence;
        port->info.type = value->is_sequence ? &port->sequence_type : &port->type;
    }
    return &port->info;
}

static bool open_model(const Onnx__ModelProto *model, RuntimeSession *session, Error *error) {
    uint8_t *bytes = allocate(onnx__model_proto__get_packed_size(model), 1, error);
    const bool ok =
        bytes && onnx_visit(&model->base, refuse_files, NULL, error) &&
        runtime_session_open(session, bytes, onnx__model_proto__pack(model, bytes), error);
    free(bytes);
    return ok;
}

// `attributes` has room for MOST_ATTRIBUTES, and `added` is where a new one goes.
static void adapt(Onnx__NodeProto *node, Onnx__AttributeProto **attributes,
                  Onnx__AttributeProto *added) {
    const bool is_noise =
        node_among(node, "RandomNormal RandomNormalLike RandomUniform RandomUniformLike");
    if (node_is(node, "Cast") && node_integer(node, "to", 0) == ELEMENT_FP16) {
        *added = *node_attribute(node, "to");
        added->i = ELEMENT_FP32;
        node->n_attribute = 0;
    } else if (is_noise && !node_attribute(node, "seed") && node->n_attribute < MOST_ATTRIBUTES) {
        // Without a seed, each run would have other noise, and with it other ranges and even sizes.
        added->name = (char *)"seed";
        added->has_type = added->has_f = true;
        added->type = ATTRIBUTE_FLOAT;
        added->f = 1;
    } else {
        return;
    }
    for (size_t i = 0; i < node->n_attribute; i++) {
        attributes[i] = node->attribute[i];
    }
    attributes[node->n_attribute++] = added;
    node->attribute = attributes;
}

bool runtime_session_open_node(RuntimeSession *session, const Onnx__ModelProto *whole,
                               const Onnx__NodeProto *node, RuntimeValue *const *inputs,
                               Error *error) {
    Onnx__NodeProto copy = *node;
    Onnx__NodeProto *only = &copy;
    Onnx__AttributeProto added = ONNX__ATTRIBUTE_PROTO__INIT;
    Onnx__AttributeProto *attributes[MOST_ATTRIBUTES];
    adapt(&copy, attributes, &added);
    const size_t count = session->input_count + session->output_count;
    Port *ports = allocate(count, sizeof *ports, error);
    Onnx__ValueInfoProto **infos =
        ports ? allocate(count, sizeof(Onnx__ValueInfoProto *), error) : NULL;
    for (size_t i = 0; infos && i < count; i++) {
        infos[i] = i < session->input_count
                       ? declare(&ports[i], session->input_names[i], inputs[i])
                       : declare(&ports[i], session->output_names[i - session->input_count], NULL);
    }
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = (char *)"node";
    graph.n_node = 1;
    graph.node = &only;
    graph.n_input = session->input_count;
    graph.input = infos;
    graph.n_output = session->output_count;
    graph.output = infos ? infos + session->input_count : NULL;

    Onnx__ModelProto model = *whole;
    model.base.n_unknown_fields = 0;
    model.graph = &graph;
    model.n_functions = may_call_functions(node) ? whole->n_functions : 0;
    // Sizes stay open if they may, since rounding can change how many things a network finds.
    bool ok = infos && open_model(&model, session, error);
    if (infos && !ok) {
        for (size_t i = 0; i < session->input_count * MOST_RANK; i++) {
            ports[i / MOST_RANK].sizes[i % MOST_RANK].has_dim_value = true;
        }
        ok = open_model(&model, session, error);
    }
    free((void *)infos);
    free(ports);
    return ok;
}
