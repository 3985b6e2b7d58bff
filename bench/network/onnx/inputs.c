// Gives an ONNX network's inputs their sizes, from the file, the samples and the options.
#include "network/batch.h"
#include "network/onnx/graph.h"
#include "support/parse.h"
#include "support/text.h"

enum {
    MOST_INPUTS = 2000
};

typedef struct {
    Tensor tensor;
    OpenDim *open[MOST_RANK]; // NULL where the file gives the size
    bool has_rank;
    bool is_given;      // by the user, where the file has not even a rank
    const char *sample; // the file that gave its sizes, or NULL
} Input;

typedef struct {
    Network *network;
    OpenDims *open;
    Input *all;
    size_t count;
    Error *error;
} InputList;

static OpenDim *open_axis(const InputList *inputs, const Input *input, size_t axis,
                          const char *name) {
    char unnamed[MOST_NAME_BYTES];
    text_format(unnamed, sizeof unnamed, "%.800s:%zu", input->tensor.name, axis);
    // Writers put these for every open size, so two of them need not be equal.
    if (!name || !name[0] || (text_has_word("? -1 None", name) && !strchr(name, ' '))) {
        name = unnamed;
    }
    OpenDim *dim = open_dims_find(inputs->open, name);
    if (dim) {
        return dim;
    }
    if (inputs->open->count == MOST_OPEN_DIMS) {
        error_set(inputs->error, STATUS_ERROR, "at most %d dimensions may be open", MOST_OPEN_DIMS);
        return NULL;
    }
    dim = &inputs->open->all[inputs->open->count++];
    *dim = (OpenDim){.name = network_text(inputs->network, name, strlen(name), inputs->error),
                     .is_unnamed = name == unnamed};
    return dim->name ? dim : NULL;
}

static bool declare(InputList *inputs, const Onnx__ValueInfoProto *declared) {
    const Onnx__TensorShapeProto *shape = declared_tensor(declared)->shape;
    if (inputs->count == MOST_INPUTS) {
        return fail(inputs->error, "a network may have at most %d inputs", MOST_INPUTS);
    }
    Input *input = &inputs->all[inputs->count++];
    Tensor *tensor = &input->tensor;
    *tensor = (Tensor){.name = or_empty(declared->name),
                       .type = element_type_of(declared_tensor(declared)->elem_type),
                       .has_dims = declared->type && declared->type->tensor_type,
                       .dims.rank = shape ? shape->n_dim : 0,
                       .is_input = true};
    input->has_rank = shape != NULL;
    if (tensor->dims.rank > MOST_RANK) {
        return fail(inputs->error, "input '%.100s' has more than %d dimensions", tensor->name,
                    MOST_RANK);
    }
    for (size_t i = 0; shape && i < shape->n_dim; i++) {
        if (shape->dim[i]->dim_value > 0) {
            tensor->dims.at[i] = (size_t)shape->dim[i]->dim_value;
        } else if (!(input->open[i] = open_axis(inputs, input, i, shape->dim[i]->dim_param))) {
            return false;
        }
    }
    OpenDim *first = input->open[0];
    if (first) {
        first->comes_first |= tensor->dims.rank > 1;
        first->first_of_three |= tensor->dims.rank == 3;
        first->may_be_length |= batch_may_be_length(&tensor->dims);
    }
    return true;
}

static Input *find_input(const InputList *inputs, const char *name) {
    for (size_t i = 0; i < inputs->count; i++) {
        if (name ? strcmp(inputs->all[i].tensor.name, name) == 0 : inputs->count == 1) {
            return &inputs->all[i];
        }
    }
    return NULL;
}

// `sample` names the file that the sizes come from; NULL stands for --dim.
static bool give_sizes(Input *input, const Dims *given, const char *sample, Error *error) {
    const char *origin = sample ? sample : "--dim";
    Dims *dims = &input->tensor.dims;
    if (!input->has_rank) {
        *dims = *given;
        input->has_rank = input->is_given = true;
    }
    char wanted[200] = "";
    bool fits = dims->rank == given->rank;
    for (size_t i = 0; i < dims->rank; i++) {
        fits = fits && (input->open[i] || dims->at[i] == given->at[i]);
        text_append(wanted, sizeof wanted, "%s%s", i ? " x " : "",
                    input->open[i] ? input->open[i]->name : text_whole(dims->at[i]).text);
    }
    if (!fits) {
        return fail(error, "%s is %s, but input '%.100s' is %s", origin, dims_text(given).text,
                    input->tensor.name, wanted[0] ? wanted : "a scalar");
    }
    for (size_t i = 0; fits && i < dims->rank; i++) {
        if (input->open[i]) {
            input->open[i]->is_from_option = !sample;
            fits = open_dim_set(input->open[i], given->at[i], origin, error);
        }
    }
    return fits;
}

static bool apply_sample(const InputList *inputs, const KnownDims *sample, Error *error) {
    Input *input = find_input(inputs, sample->name);
    if (input) {
        input->sample = sample->origin;
        return give_sizes(input, &sample->dims, sample->origin, error);
    }
    char names[250] = "";
    for (size_t i = 0; i < inputs->count; i++) {
        text_append(names, sizeof names, "%s%s", i ? ", " : "", inputs->all[i].tensor.name);
    }
    return sample->name ? fail(error, "--sample %.100s: it has no input '%.100s'; it has %s",
                               sample->origin, sample->name, names)
                        : fail(error,
                               "--sample: say which input %.100s is, as NAME=FILE or by its name "
                               "in an .npz; it has %s",
                               sample->origin, names);
}

// Beside the samples of other inputs, an open size is likelier to mean a missing sample.
static bool blame_missing_sample(const InputList *inputs, Error *error) {
    const Input *missing = NULL;
    const char *origin = NULL;
    for (const Input *input = inputs->all; input < inputs->all + inputs->count; input++) {
        origin = input->sample ? input->sample : origin;
        missing = missing || input->sample || input->tensor.data ? missing : input;
    }
    return origin && missing &&
           fail(error, "input '%.100s' has no sample beside %.200s", missing->tensor.name, origin);
}

static bool holds_one_number(const Input *input) {
    const ElementTypeInfo *type = &element_types[input->tensor.type];
    return input->has_rank && dims_elements(&input->tensor.dims) == 1 && type->is_readable &&
           !type->is_real;
}

// "image:2" also finds an axis that has a name of its own.
static OpenDim *find_dim(const InputList *inputs, const char *name) {
    OpenDim *dim = open_dims_find(inputs->open, name);
    const char *colon = strrchr(name, ':');
    uint64_t axis = 0;
    Error ignored;
    if (dim || !colon || !text_to_whole(colon + 1, "", 0, &axis, &ignored)) {
        return dim;
    }
    char input_name[MOST_NAME_BYTES];
    text_format(input_name, sizeof input_name, "%.*s", (int)(colon - name), name);
    const Input *input = find_input(inputs, input_name);
    return input && axis < MOST_RANK ? input->open[axis] : NULL;
}

static bool apply_size(const InputList *inputs, const NamedSize *size, Error *error) {
    const bool is_one = size->dims.rank == 1;
    OpenDim *dim = is_one && !size->is_from_sample ? find_dim(inputs, size->name) : NULL;
    Input *input = find_input(inputs, size->name);
    if (dim) {
        dim->is_from_option = true;
        return open_dim_set(dim, size->dims.at[0], "--dim", error);
    }
    if (input && is_one && holds_one_number(input)) {
        void *value = network_allocate(inputs->network, 1, sizeof(uint64_t), error);
        if (value) {
            element_store(input->tensor.type, value, 0, (double)size->dims.at[0]);
        }
        input->tensor.data = value;
        return value != NULL;
    }
    if (input || size->is_from_sample) {
        return size->is_from_sample || give_sizes(input, &size->dims, NULL, error);
    }
    char names[300] = "";
    for (size_t i = 0; i < inputs->open->count; i++) {
        text_append(names, sizeof names, "%s%s", i ? ", " : "", inputs->open->all[i].name);
    }
    return fail(error, "--dim: it has no open dimension '%.100s'; it has %s", size->name,
                names[0] ? names : "none");
}

static bool add_input(Network *network, Input *input, Error *error) {
    Tensor *tensor = &input->tensor;
    if (tensor->has_dims && !input->has_rank) {
        return fail(error, "input '%.100s' has no shape: add --dim %.100s=AxBxC", tensor->name,
                    tensor->name);
    }
    for (size_t i = 0; i < tensor->dims.rank; i++) {
        tensor->dims.at[i] = input->open[i] ? input->open[i]->value : tensor->dims.at[i];
    }
    if (!dims_are_possible(&tensor->dims)) {
        return fail(error, "input '%.100s' would have more than 2^48 elements", tensor->name);
    }
    tensor->unknown_since = tensor->has_dims ? NULL : "an input is a sequence, a map or optional";
    return network_add_tensor(network, tensor, error);
}

// Where no open dimension is the batch, it is the first axis of the first input with several, if
// the file fixes that.
static bool find_batch(const InputList *inputs, Error *error) {
    Network *network = inputs->network;
    const OpenDims *open = inputs->open;
    network->batch_guess = open->guess;
    for (const OpenDim *dim = open->all; dim < open->all + open->count; dim++) {
        if (dim->is_batch && !network->batch_is_open) {
            network->batch = dim->value;
            network->batch_is_open = true;
        }
        if (dim->is_assumed && !batch_remark(network, dim->name, dim->value, error)) {
            return false;
        }
    }
    for (size_t i = 0; !network->batch_is_open && i < inputs->count; i++) {
        const Input *input = &inputs->all[i];
        if (input->tensor.dims.rank > 1) {
            network->batch = input->open[0] ? 0 : input->tensor.dims.at[0];
            network->batch_input = network->tensor_count - inputs->count + i;
            break;
        }
    }
    return true;
}

// The same words whether an option or a sample set a size, so that their results merge.
static bool describe_sizes(const InputList *inputs, size_t batch) {
    char text[MOST_NAME_BYTES] = "";
    for (size_t i = 0; i < inputs->open->count; i++) {
        const OpenDim *dim = &inputs->open->all[i];
        text_append(text, sizeof text, " %.100s=%zu", dim->name,
                    dim->is_batch && batch > 0 ? batch : dim->value);
    }
    for (size_t i = 0; i < inputs->count; i++) {
        const Tensor *tensor = &inputs->all[i].tensor;
        if (tensor->data) {
            text_append(text, sizeof text, " %.100s=%.0f", tensor->name,
                        element_value(tensor->type, tensor->data, 0));
        } else if (inputs->all[i].is_given) {
            text_append(text, sizeof text, " %.100s=%s", tensor->name,
                        dims_text(&tensor->dims).text);
        }
    }
    inputs->network->sizes = network_label(inputs->network, inputs->error, "%s", text_trim(text));
    return inputs->network->sizes != NULL;
}

bool graph_add_inputs(OnnxReader *reader, const OnnxScope *scope, const NetworkSizing *sizing) {
    Network *network = reader->network;
    Error *error = reader->error;
    const Onnx__GraphProto *graph = scope->graph;
    Input *all =
        network_allocate(network, min_size(graph->n_input, MOST_INPUTS), sizeof *all, error);
    InputList inputs = {network, &reader->open_dims, all, 0, error};
    bool ok = all != NULL;
    for (size_t i = 0; ok && i < graph->n_input; i++) {
        // Older files list their weights among the inputs.
        if (!scope_find(scope, graph->input[i]->name)->is_defined) {
            graph_define(scope, graph->input[i]->name, network->tensor_count + inputs.count);
            ok = declare(&inputs, graph->input[i]);
        }
    }
    for (size_t i = 0; ok && i < sizing->size_count; i++) {
        ok = apply_size(&inputs, &sizing->sizes[i], error);
    }
    for (size_t i = 0; ok && i < sizing->known_count; i++) {
        ok = !sizing->known[i].origin || apply_sample(&inputs, &sizing->known[i], error);
    }
    ok = ok &&
         (open_dims_complete(inputs.open, sizing, error) || blame_missing_sample(&inputs, error));
    for (size_t i = 0; ok && i < inputs.count; i++) {
        ok = add_input(network, &all[i], error);
    }
    return ok && find_batch(&inputs, error) && describe_sizes(&inputs, sizing->batch);
}
