#include "cases/conversion_facts.h"

#include "results/conversion_facts.h"
#include "support/text.h"
#include "support/unicode.h"

double network_file_bytes(const Network *network) {
    double bytes = 0;
    for (const NetworkFile *each = network->files; each; each = each->next) {
        bytes += (double)each->file.size;
    }
    return bytes;
}

typedef struct {
    ElementType half;
    double reals, halves;
} WeightCount;

static bool count_weights(void *context, const ProtobufCMessage *message, Error *error) {
    WeightCount *count = context;
    const Onnx__TensorProto *stored = (const Onnx__TensorProto *)message;
    Tensor tensor = {.name = ""};
    if (message->descriptor == &onnx__tensor_proto__descriptor &&
        element_types[element_type_of(stored->data_type)].is_real &&
        onnx_read_dims(stored->dims, stored->n_dims, &tensor, error)) {
        const double elements = (double)dims_elements(&tensor.dims);
        count->reals += elements;
        count->halves += element_type_of(stored->data_type) == count->half ? elements : 0;
    }
    return true;
}

typedef struct {
    double cast_bytes, saved_bytes;
    size_t unsized;
} Traffic;

static double bytes_if(const Network *network, size_t index, ElementType type) {
    const Tensor *tensor = index == NO_INDEX ? NULL : &network->tensors[index];
    return tensor && tensor->has_dims && tensor->type == type ? (double)tensor_bytes(tensor) : 0;
}

// A value in half saves as many bytes as it takes.
static double bytes_saved_by(const Network *network, const Node *node, ElementType half) {
    if (node_is(node->message, "Constant Shape Size Reshape Flatten Squeeze Unsqueeze Identity")) {
        return 0;
    }
    double written = 0;
    double read = 0;
    for (size_t i = 0; i < node->output_count; i++) {
        written += bytes_if(network, node->outputs[i], half);
    }
    for (size_t i = 0; i < node->input_count; i++) {
        read += bytes_if(network, node->inputs[i], half);
    }
    const bool reads_a_part = node_is(node->message, "Gather GatherElements GatherND Slice");
    return written + (reads_a_part ? written : read);
}

static Traffic traffic_of(const Converter *converter, const Network *written) {
    const ElementType half = element_type_of_format(converter->format);
    Traffic traffic = {0};
    for (const Node *node = written->nodes; node < written->nodes + written->node_count; node++) {
        const size_t first = node->output_count > 0 ? node->outputs[0] : NO_INDEX;
        const Tensor *output = first == NO_INDEX ? NULL : &written->tensors[first];
        if (!output || output->is_constant || node->is_idle) {
            continue;
        }
        if (!node_is(node->message, "Cast") ||
            flat_find_node(converter->flat, node->name) != NO_INDEX) {
            traffic.saved_bytes += bytes_saved_by(written, node, half);
        } else if (output->has_dims) {
            traffic.cast_bytes += (double)dims_elements(&output->dims) *
                                  (double)(sizeof(float) + formats[converter->format].bytes);
        } else {
            traffic.unsized++;
        }
    }
    return traffic;
}

static void add_nodes(FactList *facts, const Converter *converter, const MixedModel *mixed) {
    size_t computing = 0;
    size_t in_half = 0;
    for (size_t i = 0; i < converter->flat->node_count; i++) {
        const NodeRole role = converter->traits[i].role;
        computing += role != ROLE_UNTOUCHED && role != ROLE_MOVES;
        in_half += role == ROLE_COMPUTES && mixed->is_half[i];
    }
    facts_add_number(facts, CONVERTED_NODES, (double)computing);
    facts_add_number(facts, CONVERTED_HALF_NODES, (double)in_half);
}

void conversion_add_counts(FactList *facts, const Converter *converter, const MixedModel *mixed,
                           const Network *written) {
    const Onnx__ModelProto *original = converter->flat->model;
    const Traffic traffic = traffic_of(converter, written);
    WeightCount weights = {.half = element_type_of_format(converter->format)};
    Error unused;
    (void)onnx_visit(written->message, count_weights, &weights, &unused);
    facts_add_number(facts, CONVERTED_OPSET, (double)converter->opset);
    facts_add_number(
        facts, CONVERTED_ORIGINAL_OPSET,
        (double)standard_opset(original->opset_import, original->n_opset_import, converter->opset));
    facts_add_number(facts, CONVERTED_DROPPED_INPUTS, (double)converter->dropped_inputs);
    add_nodes(facts, converter, mixed);
    facts_add_number(facts, CONVERTED_WEIGHTS, weights.reals);
    facts_add_number(facts, CONVERTED_HALF_WEIGHTS, weights.halves);
    facts_add_number(facts, CONVERTED_CASTS, (double)mixed->casts);
    facts_add_number(facts, CONVERTED_CONSTANT_CASTS, (double)mixed->constant_casts);
    facts_add_number(facts, CONVERTED_CAST_BYTES, traffic.cast_bytes);
    facts_add_number(facts, CONVERTED_SAVED_BYTES, traffic.saved_bytes);
    facts_add_number(facts, CONVERTED_UNSIZED, (double)traffic.unsized);
}

static bool are_alike(const Converter *converter, size_t a, size_t b) {
    const FlatNode *nodes = converter->flat->nodes;
    return converter->traits[a].role == converter->traits[b].role &&
           strcmp(or_empty(nodes[a].message->op_type), or_empty(nodes[b].message->op_type)) == 0;
}

void conversion_add_unconverted(FactList *facts, const char *subject, const Converter *converter) {
    static const char *const causes[ROLE_COUNT] = {[ROLE_LACKS_FORMAT] = UNCONVERTED_LACKS_FORMAT,
                                                   [ROLE_GENERATES] = UNCONVERTED_GENERATES,
                                                   [ROLE_FOREIGN] = UNCONVERTED_FOREIGN,
                                                   [ROLE_UNTYPED] = UNCONVERTED_UNTYPED};
    const FlatModel *flat = converter->flat;
    for (size_t i = 0; i < flat->node_count; i++) {
        const char *cause = causes[converter->traits[i].role];
        size_t first = 0;
        while (cause && !are_alike(converter, first, i)) {
            first++;
        }
        if (!cause || first < i) {
            continue;
        }
        size_t count = 0;
        for (size_t j = i; j < flat->node_count; j++) {
            count += are_alike(converter, i, j);
        }
        char name[100];
        text_copy(name, sizeof name, or_empty(flat->nodes[i].message->op_type));
        unicode_clean(name);
        facts_begin(facts, TOPIC_UNCONVERTED, subject, name);
        facts_add_number(facts, cause, (double)count);
    }
}
