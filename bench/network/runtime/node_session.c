// Runs one node, as a model of its own. The model has no names and no sizes, so that few sessions
// serve a whole network, and it is of an old IR version, so that any file can be run.
#include "network/runtime/runtime.h"

#include "network/runtime/made_nodes.h"
#include "support/text.h"

#include <stdlib.h>

enum {
    IR_VERSION = 8,
    MOST_SESSIONS = 512,
    MOST_BLOCKS = 10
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
    return !(is_external || has_sparse) || fail(error, "it has external or sparse data of its own");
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

static Onnx__ValueInfoProto *declare(Port *port, const char *name, const RuntimeValue *value,
                                     bool has_sizes) {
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
            port->sizes[i].has_dim_value = has_sizes;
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

// A node while it runs. The arrays have what is not left out: first inputs, then outputs.
typedef struct {
    Onnx__NodeProto node;
    int64_t version;
    RuntimeSession session;
    RuntimeValue **values;
    Port *ports;
    Onnx__ValueInfoProto **infos;
    void *blocks[MOST_BLOCKS]; // an arena would take longer to clear than most nodes take to run
    size_t block_count;
    Error failure;
} NodeCall;

// Memory that lasts until call_free.
static void *take(NodeCall *call, size_t count, size_t size) {
    return call->blocks[call->block_count++] = allocate(count, size, &call->failure);
}

static bool has_memory(const NodeCall *call, Error *error) {
    if (call->failure.status != STATUS_OK) {
        *error = call->failure;
    }
    return call->failure.status == STATUS_OK;
}

static void call_free(NodeCall *call) {
    for (size_t i = 0; i < call->block_count; i++) {
        free(call->blocks[i]);
    }
}

static bool pack(NodeCall *call, bool has_sizes, ProtobufCBinaryData *packed, Error *error) {
    const RuntimeSession *session = &call->session;
    for (size_t i = 0; i < session->input_count + session->output_count; i++) {
        call->infos[i] = declare(&call->ports[i], session->input_names[i],
                                 i < session->input_count ? call->values[i] : NULL, has_sizes);
    }
    Onnx__NodeProto *only = &call->node;
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = (char *)"node";
    graph.n_node = 1;
    graph.node = &only;
    graph.n_input = session->input_count;
    graph.input = call->infos;
    graph.n_output = session->output_count;
    graph.output = call->infos + session->input_count;

    const bool is_standard = domain_is_standard(only->domain);
    Onnx__OperatorSetIdProto sets[] = {ONNX__OPERATOR_SET_ID_PROTO__INIT,
                                       ONNX__OPERATOR_SET_ID_PROTO__INIT};
    Onnx__OperatorSetIdProto *imports[] = {&sets[0], &sets[1]};
    sets[0].has_version = sets[1].has_version = true;
    sets[0].version = is_standard ? call->version : MADE_NODES_OPSET;
    sets[1].version = call->version;
    sets[1].domain = only->domain;

    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = IR_VERSION;
    model.graph = &graph;
    model.opset_import = imports;
    model.n_opset_import = is_standard ? 1 : 2;
    packed->data = take(call, onnx__model_proto__get_packed_size(&model), 1);
    if (!has_memory(call, error) || !onnx_visit(&only->base, refuse_files, NULL, error)) {
        return false;
    }
    packed->len = onnx__model_proto__pack(&model, packed->data);
    return true;
}

typedef struct {
    ProtobufCBinaryData model;
    RuntimeSession session; // without a handle where the runtime refused the model
    Error refusal;
} KnownSession;

// Opens the model unless that was tried before. NULL for lack of memory.
static KnownSession *session_for(ProtobufCBinaryData model, bool must_be_new, Error *error) {
    static KnownSession known[MOST_SESSIONS];
    static size_t opened;
    KnownSession *entry = NULL;
    for (size_t i = 0; !entry && i < min_size(opened, MOST_SESSIONS); i++) {
        const ProtobufCBinaryData *own = &known[i].model;
        entry = own->len == model.len && memcmp(own->data, model.data, model.len) == 0 ? &known[i]
                                                                                       : NULL;
    }
    if (entry && !must_be_new) {
        return entry;
    }
    uint8_t *copy = allocate(model.len, 1, error);
    if (!copy) {
        return NULL;
    }
    entry = entry ? entry : &known[opened++ % MOST_SESSIONS];
    runtime_session_close(&entry->session);
    free(entry->model.data);
    entry->model = (ProtobufCBinaryData){model.len, memcpy(copy, model.data, model.len)};
    (void)runtime_session_open(&entry->session, model.data, model.len, &entry->refusal);
    return entry;
}

static bool draws_noise(const Onnx__NodeProto *node) {
    return node_is(node, "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli "
                         "Multinomial");
}

// A few operators must know their inputs' sizes. A session's noise goes on from run to run.
static bool open_session(NodeCall *call, Error *error) {
    const KnownSession *known = NULL;
    for (int has_sizes = 0; has_sizes < 2 && !call->session.handle; has_sizes++) {
        ProtobufCBinaryData model;
        if (!pack(call, has_sizes, &model, error) ||
            !(known = session_for(model, draws_noise(&call->node), error))) {
            return false;
        }
        call->session.handle = known->session.handle;
    }
    return call->session.handle || fail(error, "%s", known->refusal.message);
}

// Without a seed, each run would have other noise, and with it other ranges and even sizes.
static void add_seed(NodeCall *call) {
    Onnx__NodeProto *node = &call->node;
    Onnx__AttributeProto **all = take(call, node->n_attribute + 1, sizeof(Onnx__AttributeProto *));
    Onnx__AttributeProto *seed = take(call, 1, sizeof *seed);
    if (!all || !seed) {
        return;
    }
    *seed = attribute_of_real("seed", 1);
    for (size_t i = 0; i < node->n_attribute; i++) {
        all[i] = node->attribute[i];
    }
    all[node->n_attribute++] = seed;
    node->attribute = all;
}

// `inputs` may be NULL where there are none. Free the call after a failure too.
static bool prepare(NodeCall *call, RuntimeValue *const *inputs, Error *error) {
    Onnx__NodeProto *node = &call->node;
    const size_t most = node->n_input + node->n_output;
    char **renamed = take(call, most, sizeof(char *));
    const char **names = take(call, most, sizeof(char *));
    Word *words = take(call, most, sizeof *words);
    call->values = take(call, most, sizeof(RuntimeValue *));
    call->ports = take(call, most, sizeof(Port));
    call->infos = take(call, most, sizeof(Onnx__ValueInfoProto *));
    if (draws_noise(node) && !node_attribute(node, "seed")) {
        add_seed(call);
    }
    if (!has_memory(call, error)) {
        return false;
    }
    for (size_t used = 0, i = 0; i < most; i++) {
        const bool is_input = i < node->n_input;
        renamed[i] = words[i].text;
        if (is_input ? inputs && inputs[i] : node->output[i - node->n_input][0] != '\0') {
            words[i] = text_whole(i);
            names[used] = words[i].text;
            call->values[used++] = is_input ? inputs[i] : NULL;
            call->session.input_count += is_input;
            call->session.output_count += !is_input;
        }
    }
    call->session.input_names = names;
    call->session.output_names = names + call->session.input_count;
    node->base.n_unknown_fields = 0;
    node->name = NULL;
    node->input = renamed;
    node->output = renamed + node->n_input;
    return true;
}

// A file may be of a later operator set than the runtime takes, though most of its operators have
// not changed. The runtime still refuses an operator or an attribute that it does not know.
static int64_t newest_opset(void) {
    static const int64_t surely_too_new = 64;
    static int64_t newest;
    for (int64_t version = surely_too_new; newest == 0; version--) {
        Onnx__AttributeProto value = attribute_of_real("value_float", 0);
        Onnx__AttributeProto *attribute = &value;
        NodeCall call = {node_of("Constant", 0, &attribute, 1), .version = version};
        ProtobufCBinaryData model;
        Error refusal;
        if (version == MADE_NODES_OPSET ||
            (prepare(&call, NULL, &refusal) && pack(&call, false, &model, &refusal) &&
             runtime_session_open(&call.session, model.data, model.len, &refusal))) {
            newest = version;
        }
        runtime_session_close(&call.session);
        call_free(&call);
    }
    return newest;
}

bool runtime_run_node(const Onnx__NodeProto *node, int64_t version, RuntimeValue *const *inputs,
                      RuntimeValue **outputs, Error *error) {
    const bool is_too_new =
        domain_is_standard(node->domain) && version > MADE_NODES_OPSET && version > newest_opset();
    NodeCall call = {*node, .version = is_too_new ? newest_opset() : version};
    bool ok = prepare(&call, inputs, error) && open_session(&call, error);
    RuntimeValue **made = ok ? call.values + call.session.input_count : NULL;
    ok = ok && runtime_session_run(&call.session, call.values, made, error);
    for (size_t i = 0; i < node->n_output; i++) {
        outputs[i] = ok && node->output[i][0] ? *made++ : NULL;
    }
    call_free(&call);
    return ok;
}
