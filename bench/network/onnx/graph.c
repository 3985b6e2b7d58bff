#include "network/onnx/graph.h"

#include "network/onnx/operators/operators.h"

#include <stdlib.h>

enum {
    MOST_FUNCTIONS = 5000
};

void graph_define(const OnnxScope *scope, const char *name, size_t tensor) {
    OnnxBinding *binding = scope_find(scope, name);
    binding->tensor = tensor;
    binding->is_defined = true;
}

bool graph_add_tensor(OnnxReader *reader, const OnnxScope *scope, const Tensor *tensor) {
    graph_define(scope, tensor->name, reader->network->tensor_count);
    return network_add_tensor(reader->network, tensor, reader->error);
}

bool graph_open(OnnxReader *reader, OnnxScope *scope) {
    const Onnx__GraphProto *graph = scope->graph;
    bool ok = scope_open(scope, reader->network, reader->error);
    for (size_t i = 0; ok && graph && i < graph->n_initializer; i++) {
        Tensor weight;
        ok = onnx_read_tensor(reader->network, graph->initializer[i], &weight, reader->error) &&
             graph_add_tensor(reader, scope, &weight);
    }
    for (size_t i = 0; ok && graph && i < graph->n_sparse_initializer; i++) {
        const Onnx__SparseTensorProto *sparse = graph->sparse_initializer[i];
        Tensor weight = {.name = sparse->values ? or_empty(sparse->values->name) : "",
                         .type = element_type_of(sparse->values ? sparse->values->data_type : 0),
                         .is_constant = true,
                         .is_weight = true};
        ok = onnx_read_dims(sparse->dims, sparse->n_dims, &weight, reader->error) &&
             graph_add_tensor(reader, scope, &weight);
    }
    return ok;
}

size_t graph_result(const OnnxReader *reader, const OnnxScope *scope, const char *name) {
    const OnnxBinding *binding = scope_find_defined(scope, name);
    if (!binding || binding->tensor == NO_INDEX) {
        error_set(reader->error, STATUS_ERROR, "nothing produces the output '%.100s'",
                  or_empty(name));
    }
    return binding ? binding->tensor : NO_INDEX;
}

// ---- One node ----

// Finds its inputs' tensors, and adds those of its outputs.
static bool connect(OnnxOp *op) {
    Network *network = op->reader->network;
    const Onnx__NodeProto *message = op->message;
    Tensor output = {.is_constant = true};
    for (size_t i = 0; i < message->n_input; i++) {
        const OnnxBinding *binding = scope_find_defined(op->scope, message->input[i]);
        if (!binding && message->input[i][0]) {
            return fail(op->reader->error, "node '%.100s' reads '%.100s', which nothing produces",
                        node_name(message), message->input[i]);
        }
        op->node.inputs[i] = message->input[i][0] ? binding->tensor : NO_INDEX;
        output.is_constant &= !op_input(op, i) || op_input(op, i)->is_constant;
    }
    output.type = op_input(op, 0) ? op_input(op, 0)->type : ELEMENT_UNKNOWN;
    for (size_t i = 0; i < message->n_output; i++) {
        output.name = message->output[i];
        op->node.outputs[i] = output.name[0] ? network->tensor_count : NO_INDEX;
        if (output.name[0] && !network_add_tensor(network, &output, op->reader->error)) {
            return false;
        }
    }
    return true;
}

// Other domains use the same names for other layouts.
static const OnnxOperator *find_operator(const OnnxOp *op) {
    static const OnnxOperator *const tables[] = {
        elementwise_operators, layout_operators,  index_operators,     source_operators,
        window_operators,      product_operators, attention_operators, control_operators};
    const char *domain = op->message->domain;
    const bool is_known = domain_is_standard(domain) || strcmp(domain, "com.microsoft") == 0 ||
                          strcmp(domain, "ai.onnx.ml") == 0;
    for (size_t i = 0; is_known && i < COUNT_OF(tables); i++) {
        for (const OnnxOperator *entry = tables[i]; entry->operators; entry++) {
            if (op_is(op, entry->operators)) {
                return entry;
            }
        }
    }
    return NULL;
}

static void apply_rule(OnnxOp *op) {
    OnnxReader *reader = op->reader;
    const OnnxOperator *entry = find_operator(op);
    if (!(entry && domain_is_standard(op->message->domain)) && graph_call_function(op)) {
        return;
    }
    if (!entry) {
        op_give_up(op, "is an operator that is not known here, and may hold products");
        graph_list_subgraphs(op);
    } else if (op_validate(op)) {
        for (size_t i = 0; i < entry->sized_inputs; i++) {
            op_require(op, i);
        }
        if (!op->gave_up) {
            entry->rule(op);
        }
    }
    if (op->gave_up && !reader->aborted && (!entry || entry->holds_products)) {
        const Layer unresolved = {.node = reader->network->node_count, .reason = op->cause};
        reader->aborted = !network_add_layer(reader->network, &unresolved, reader->error);
    }
}

// Where no rule gave an output's sizes, a runtime may have, or the file may declare them. Files
// whose inputs were made dynamic afterwards often declare the old sizes, so one wrong declaration
// discredits the rest.
static void complete_output(OnnxOp *op, Tensor *output) {
    OnnxReader *reader = op->reader;
    const Onnx__TypeProto__Tensor *declared =
        declared_tensor(scope_find(op->scope, output->name)->declared);
    Dims dims;
    const bool is_declared = open_dims_resolve(&reader->open_dims, declared->shape, &dims);
    if (output->has_dims) {
        reader->network->declarations_stale |= is_declared && !dims_equal(&dims, &output->dims);
        return;
    }
    const KnownDims *known =
        bsearch((const void *)&output->name, reader->known,
                op->scope->call ? 0 : reader->known_count, sizeof *known, order_strings);
    const ElementType type =
        known && known->type ? known->type : element_type_of(declared->elem_type);
    output->type = type ? type : output->type;
    const bool is_known = known && dims_are_possible(&known->dims);
    if (is_known || (is_declared && !reader->network->declarations_stale && !op->misfits)) {
        output->dims = is_known ? known->dims : dims;
        output->has_dims = true;
        return;
    }
    if (!op->cause) {
        op_needs_a_run(op);
    }
    output->unknown_since = op->cause;
}

static bool add_node(OnnxReader *reader, const OnnxScope *scope, const Onnx__NodeProto *message) {
    Network *network = reader->network;
    size_t *tensors = network_allocate(network, message->n_input + message->n_output,
                                       sizeof *tensors, reader->error);
    const char *label = scope->call ? network_label(network, reader->error, "%s/%s",
                                                    scope->call_label, node_name(message))
                                    : NULL;
    if (!tensors || (scope->call && !label)) {
        return false;
    }
    OnnxOp op = {reader, scope, message,
                 .node = {.name = or_empty(message->name),
                          .label = label,
                          .op_type = or_empty(message->op_type),
                          .inputs = tensors,
                          .outputs = tensors + message->n_input,
                          .input_count = message->n_input,
                          .output_count = message->n_output,
                          .is_inner = scope->depth > 0,
                          .message = message}};
    if (!connect(&op)) {
        return false;
    }
    apply_rule(&op);
    for (size_t i = 0; !reader->aborted && i < message->n_output; i++) {
        if (op_output(&op, i)) {
            complete_output(&op, op_output(&op, i));
            graph_define(scope, message->output[i], op.node.outputs[i]);
        }
    }
    return !reader->aborted && network_add_node(network, &op.node, reader->error);
}

bool graph_walk(OnnxReader *reader, const OnnxScope *scope) {
    bool ok = true;
    for (size_t i = 0; ok && i < scope->node_count; i++) {
        ok = add_node(reader, scope, scope->nodes[scope->order[i]]);
    }
    for (size_t i = 0; ok && scope->graph && i < scope->graph->n_output; i++) {
        const size_t result = graph_result(reader, scope, scope->graph->output[i]->name);
        ok = result != NO_INDEX;
        if (ok && scope->depth == 0) {
            reader->network->tensors[result].is_output = true;
        }
    }
    return ok;
}

bool onnx_read(Network *network, const NetworkSizing *sizing, Error *error) {
    OnnxReader reader = {.network = network, .error = error};
    reader.known = network_allocate(network, sizing->known_count, sizeof(KnownDims), error);
    if (!reader.known || !onnx_unpack(network, error)) {
        return false;
    }
    const Onnx__ModelProto *model = network->message;
    if (model->n_functions > MOST_FUNCTIONS) {
        return fail(error, "a network may have at most %d functions", MOST_FUNCTIONS);
    }
    for (size_t i = 0; i < sizing->known_count; i++) {
        if (sizing->known[i].name) {
            reader.known[reader.known_count++] = sizing->known[i];
        }
    }
    qsort(reader.known, reader.known_count, sizeof(KnownDims), order_strings);
    network->format = NETWORK_ONNX;
    OnnxScope scope = {.graph = model->graph,
                       .opset = standard_opset(model->opset_import, model->n_opset_import, 1)};
    return onnx_check_tensors(network, error) && graph_open(&reader, &scope) &&
           graph_add_inputs(&reader, &scope, sizing) && graph_walk(&reader, &scope);
}
