#include "network/onnx/graph.h"

#include "network/onnx/validation.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static bool is_standard(const char *domain) {
    return !or_empty(domain)[0] || strcmp(domain, "ai.onnx") == 0;
}

int64_t standard_opset(Onnx__OperatorSetIdProto *const *imports, size_t count, int64_t otherwise) {
    for (size_t i = 0; i < count; i++) {
        if (is_standard(imports[i]->domain)) {
            return imports[i]->version;
        }
    }
    return otherwise;
}

// Other domains use the same names for other layouts.
static const RuleEntry *find_rule(const OnnxStep *step) {
    static const RuleEntry *const tables[] = {
        elementwise_rules, layout_rules,  index_rules,     source_rules,    window_rules,
        conv_rules,        product_rules, recurrent_rules, attention_rules, control_rules};
    const char *domain = step->message->domain;
    if (!is_standard(domain) && strcmp(domain, "com.microsoft") != 0 &&
        strcmp(domain, "ai.onnx.ml") != 0) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const RuleEntry *entry = tables[i]; entry->operators; entry++) {
            if (step_is(step, entry->operators)) {
                return entry;
            }
        }
    }
    return NULL;
}

void graph_define(const Scope *scope, const char *name, size_t tensor) {
    Binding *binding = scope_find(scope, or_empty(name));
    binding->tensor = tensor;
    binding->is_defined = true;
}

static bool add_named(Reader *reader, const Scope *scope, const Tensor *tensor) {
    graph_define(scope, tensor->name, reader->network->tensor_count);
    return network_add_tensor(reader->network, tensor, reader->error);
}

bool graph_open(Reader *reader, Scope *scope) {
    const Onnx__GraphProto *graph = scope->graph;
    if (scope->depth > MOST_DEPTH) {
        return fail(reader->error,
                    "subgraphs and functions are nested more than %d deep; does one call itself?",
                    MOST_DEPTH);
    }
    bool ok = scope_open(scope, reader->network, reader->error);
    for (size_t i = 0; ok && graph && i < graph->n_initializer; i++) {
        Tensor weight;
        ok = onnx_read_tensor(reader->network, graph->initializer[i], &weight, reader->error) &&
             add_named(reader, scope, &weight);
    }
    for (size_t i = 0; ok && graph && i < graph->n_sparse_initializer; i++) {
        const Onnx__SparseTensorProto *sparse = graph->sparse_initializer[i];
        Tensor weight = {.name = sparse->values ? or_empty(sparse->values->name) : "",
                         .type = element_type_of(sparse->values ? sparse->values->data_type : 0),
                         .is_constant = true,
                         .is_weight = true};
        ok = onnx_read_dims(sparse->dims, sparse->n_dims, &weight, reader->error) &&
             add_named(reader, scope, &weight);
    }
    return ok;
}

static const Binding *find_defined(const Scope *scope, const char *name) {
    const Binding *binding = NULL;
    for (; scope && !(binding && binding->is_defined); scope = scope->outer) {
        binding = scope_find(scope, name);
    }
    return binding && binding->is_defined ? binding : NULL;
}

bool graph_result(const Reader *reader, const Scope *scope, const char *name, size_t *tensor) {
    const Binding *binding = find_defined(scope, or_empty(name));
    *tensor = binding ? binding->tensor : NO_INDEX;
    return *tensor != NO_INDEX ||
           fail(reader->error, "nothing produces the output '%.100s'", or_empty(name));
}

// ---- One node ----

static bool connect_inputs(OnnxStep *step) {
    const Onnx__NodeProto *message = step->message;
    for (size_t i = 0; i < message->n_input; i++) {
        const Binding *binding = find_defined(step->scope, message->input[i]);
        if (!binding && message->input[i][0]) {
            return fail(step->reader->error, "node '%.100s' reads '%.100s', which nothing produces",
                        onnx_node_name(message), message->input[i]);
        }
        step->node.inputs[i] = message->input[i][0] ? binding->tensor : NO_INDEX;
    }
    return true;
}

static bool add_outputs(OnnxStep *step) {
    Network *network = step->reader->network;
    Tensor output = {.type = step_input(step, 0) ? step_input(step, 0)->type : ELEMENT_UNKNOWN,
                     .is_constant = true};
    for (size_t i = 0; i < step->node.input_count; i++) {
        const Tensor *input = step_input(step, i);
        output.is_constant &= !input || input->is_constant;
    }
    for (size_t i = 0; i < step->node.output_count; i++) {
        output.name = step->message->output[i];
        step->node.outputs[i] = output.name[0] ? network->tensor_count : NO_INDEX;
        if (output.name[0] && !network_add_tensor(network, &output, step->reader->error)) {
            return false;
        }
    }
    return true;
}

static bool list_as_unresolved(OnnxStep *step) {
    return step_add_layer(step, &(Layer){.reason = step->cause});
}

static void apply_rule(OnnxStep *step) {
    const RuleEntry *entry = find_rule(step);
    const Onnx__FunctionProto *function =
        entry && is_standard(step->message->domain) ? NULL : find_function(step);
    if (function) {
        call_function(step, function);
        return;
    }
    if (!entry) {
        step_give_up(step, "is an operator that is not known here, and may hold products");
        if (!step->broken && list_subgraphs(step)) {
            list_as_unresolved(step);
        }
        return;
    }
    const size_t layers_before = step->reader->network->layer_count;
    bool ok = validate_attributes(step);
    for (size_t i = 0; ok && i < entry->sized_inputs; i++) {
        ok = step_require(step, i);
    }
    ok = ok && entry->rule(step);
    if (!ok && !step->broken && entry->holds_products &&
        step->reader->network->layer_count == layers_before) {
        list_as_unresolved(step);
    }
}

static int by_known_name(const void *name, const void *known) {
    return strcmp(name, (*(const KnownDims *const *)known)->name);
}

// Where no rule gave an output's sizes, a runtime may have, or the file may declare them. Files
// whose inputs were made dynamic afterwards often declare the old sizes, so one wrong declaration
// discredits the rest.
static bool complete_output(OnnxStep *step, Tensor *output, const Onnx__ValueInfoProto *declared) {
    Reader *reader = step->reader;
    const KnownDims *const *known = step->scope->call
                                        ? NULL
                                        : bsearch(output->name, reader->known, reader->known_count,
                                                  sizeof(KnownDims *), by_known_name);
    Dims dims;
    const bool is_declared = declared_dims(declared, &reader->symbols, &dims);
    if (!output->has_dims && ((known && (*known)->type) || declared_type(declared))) {
        output->type = known && (*known)->type ? (*known)->type : declared_type(declared);
    }
    if (output->has_dims) {
        reader->declarations_stale |= is_declared && !dims_equal(&dims, &output->dims);
    } else if (known && dims_are_possible(&(*known)->dims)) {
        output->dims = (*known)->dims;
        output->has_dims = true;
    } else if (is_declared && !reader->declarations_stale && !step->misfits) {
        output->dims = dims;
        output->has_dims = true;
    } else {
        if (!step->cause) {
            step_needs_a_run(step);
        }
        output->unknown_since = step->cause;
    }
    return !step->broken;
}

static bool name_inner_node(OnnxStep *step) {
    const OnnxStep *call = step->scope->call;
    if (!call) {
        return true;
    }
    char label[MOST_NAME_BYTES];
    text_format(label, sizeof label, "%s/%s",
                call->node.label ? call->node.label : onnx_node_name(call->message),
                onnx_node_name(step->message));
    step->node.label = network_label(step->reader->network, label, step->reader->error);
    return step->node.label != NULL;
}

static bool add_node(Reader *reader, const Scope *scope, const Onnx__NodeProto *message) {
    Network *network = reader->network;
    size_t *tensors = network_allocate(network, message->n_input + message->n_output,
                                       sizeof *tensors, reader->error);
    if (!tensors) {
        return false;
    }
    OnnxStep step = {.reader = reader,
                     .scope = scope,
                     .message = message,
                     .node = {.name = or_empty(message->name),
                              .op_type = or_empty(message->op_type),
                              .inputs = tensors,
                              .outputs = tensors + message->n_input,
                              .input_count = message->n_input,
                              .output_count = message->n_output,
                              .is_inner = scope->depth > 0,
                              .message = message}};
    if (!name_inner_node(&step) || !connect_inputs(&step) || !add_outputs(&step)) {
        return false;
    }
    apply_rule(&step);
    for (size_t i = 0; !step.broken && i < message->n_output; i++) {
        Tensor *output = step_output(&step, i);
        if (output && complete_output(&step, output, scope_find(scope, output->name)->declared)) {
            graph_define(scope, output->name, step.node.outputs[i]);
        }
    }
    return !step.broken && network_add_node(network, &step.node, reader->error);
}

bool graph_walk(Reader *reader, const Scope *scope) {
    for (size_t i = 0; i < scope->node_count; i++) {
        if (!add_node(reader, scope, scope->nodes[i])) {
            return false;
        }
    }
    return true;
}
