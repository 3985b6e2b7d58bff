#include "network/onnx/inputs.h"

#include "network/batch.h"
#include "support/parse.h"
#include "support/text.h"

#include <string.h>

typedef struct {
    Tensor tensor;
    Symbol *open[MOST_RANK]; // NULL where the file gives the size
    bool is_tensor, has_rank;
    bool is_given; // by the user, where the file has not even a rank
} Input;

typedef struct {
    Network *network;
    Input *all;
    size_t count;
    Symbols *symbols;
} InputList;

// Writers put these for every open size, so two of them need not be equal.
static bool is_a_name(const char *text) {
    return text && text[0] && strcmp(text, "?") != 0 && strcmp(text, "-1") != 0 &&
           strcmp(text, "None") != 0;
}

static Symbol *open_axis(const InputList *inputs, const Input *input, size_t axis, const char *name,
                         Error *error) {
    char unnamed[MOST_NAME_BYTES];
    text_format(unnamed, sizeof unnamed, "%.800s:%zu", input->tensor.name, axis);
    name = is_a_name(name) ? name : unnamed;
    Symbols *symbols = inputs->symbols;
    Symbol *symbol = symbols_find(symbols, name);
    if (symbol) {
        return symbol;
    }
    if (symbols->count == MOST_SYMBOLS) {
        error_set(error, STATUS_ERROR, "at most %d dimensions may be open", MOST_SYMBOLS);
        return NULL;
    }
    symbol = &symbols->all[symbols->count++];
    *symbol = (Symbol){.name = network_text(inputs->network, name, strlen(name), error),
                       .is_unnamed = name == unnamed};
    return symbol->name ? symbol : NULL;
}

static bool declare(const InputList *inputs, const Onnx__ValueInfoProto *declared, Input *input,
                    Error *error) {
    const Onnx__TensorShapeProto *shape = declared_shape(declared);
    Tensor *tensor = &input->tensor;
    *tensor = (Tensor){
        .name = or_empty(declared->name), .type = declared_type(declared), .is_input = true};
    input->is_tensor = declared->type && declared->type->tensor_type;
    input->has_rank = shape != NULL;
    tensor->dims.rank = shape ? shape->n_dim : 0;
    if (tensor->dims.rank > MOST_RANK) {
        return fail(error, "input '%.100s' has more than %d dimensions", tensor->name, MOST_RANK);
    }
    for (size_t i = 0; shape && i < shape->n_dim; i++) {
        if (shape->dim[i]->dim_value > 0) {
            tensor->dims.at[i] = (size_t)shape->dim[i]->dim_value;
            continue;
        }
        input->open[i] = open_axis(inputs, input, i, shape->dim[i]->dim_param, error);
        if (!input->open[i]) {
            return false;
        }
    }
    Symbol *first = input->open[0];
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

static bool misfit(const Input *input, const KnownDims *known, Error *error) {
    char wanted[200] = "";
    for (size_t i = 0; i < input->tensor.dims.rank; i++) {
        const Dims one = {1, {input->tensor.dims.at[i]}};
        text_append(wanted, sizeof wanted, "%s%s", i ? " x " : "",
                    input->open[i] ? input->open[i]->name : dims_text(&one).text);
    }
    return fail(error, "%s is %s, but input '%.100s' is %s", known->origin,
                dims_text(&known->dims).text, input->tensor.name, wanted[0] ? wanted : "a scalar");
}

static bool apply_known(Input *input, const KnownDims *known, Error *error) {
    Dims *dims = &input->tensor.dims;
    if (!input->has_rank) {
        *dims = known->dims;
        input->has_rank = input->is_given = true;
    }
    bool fits = dims->rank == known->dims.rank;
    for (size_t i = 0; fits && i < dims->rank; i++) {
        fits = input->open[i] || dims->at[i] == known->dims.at[i];
    }
    if (!fits) {
        return misfit(input, known, error);
    }
    for (size_t i = 0; i < dims->rank; i++) {
        if (input->open[i] &&
            !symbol_set(input->open[i], known->dims.at[i], known->origin, error)) {
            return false;
        }
    }
    return true;
}

static bool apply_sample(const InputList *inputs, const KnownDims *sample, Error *error) {
    Input *input = find_input(inputs, sample->name);
    if (input) {
        return apply_known(input, sample, error);
    }
    char names[250] = "";
    for (size_t i = 0; i < inputs->count; i++) {
        text_append(names, sizeof names, "%s%s", i ? ", " : "", inputs->all[i].tensor.name);
    }
    return sample->name
               ? fail(error, "--sample: it has no input '%.100s'; it has %s", sample->name, names)
               : fail(error, "--sample: say which input %.100s is, as NAME=FILE; it has %s",
                      sample->origin, names);
}

static bool holds_one_number(const Input *input) {
    const ElementTraits *type = &element_types[input->tensor.type];
    return input->has_rank && dims_elements(&input->tensor.dims) == 1 && type->is_readable &&
           !type->is_real;
}

// "image:2" also finds an axis that has a name of its own.
static Symbol *find_symbol(const InputList *inputs, const char *name) {
    Symbol *symbol = symbols_find(inputs->symbols, name);
    const char *colon = strrchr(name, ':');
    uint64_t axis = 0;
    Error ignored;
    if (symbol || !colon || !text_to_whole(colon + 1, "", 0, &axis, &ignored)) {
        return symbol;
    }
    char input_name[MOST_NAME_BYTES];
    text_format(input_name, sizeof input_name, "%.*s", (int)(colon - name), name);
    const Input *input = find_input(inputs, input_name);
    return input && axis < MOST_RANK ? input->open[axis] : NULL;
}

static bool apply_size(const InputList *inputs, const NamedSize *size, Error *error) {
    Symbol *symbol = size->dims.rank == 1 ? find_symbol(inputs, size->name) : NULL;
    Input *input = find_input(inputs, size->name);
    if (size->is_from_sample && !(input && holds_one_number(input))) {
        return true;
    }
    if (symbol && !size->is_from_sample) {
        return symbol_set(symbol, size->dims.at[0], "--dim", error);
    }
    if (input && size->dims.rank == 1 && holds_one_number(input)) {
        void *value = network_allocate(inputs->network, 1, sizeof(uint64_t), error);
        if (value) {
            element_store(input->tensor.type, value, 0, (double)size->dims.at[0]);
        }
        input->tensor.data = value;
        return value != NULL;
    }
    if (input) {
        return apply_known(input, &(KnownDims){.dims = size->dims, .origin = "--dim"}, error);
    }
    char names[300];
    symbols_list(inputs->symbols, names, sizeof names);
    return fail(error, "--dim: it has no open dimension '%.100s'; it has %s", size->name, names);
}

static bool add_input(const InputList *inputs, Input *input, Error *error) {
    Tensor *tensor = &input->tensor;
    if (input->is_tensor && !input->has_rank) {
        return fail(error, "input '%.100s' has no shape: add --dim %.100s=AxBxC", tensor->name,
                    tensor->name);
    }
    for (size_t i = 0; i < tensor->dims.rank; i++) {
        tensor->dims.at[i] = input->open[i] ? input->open[i]->value : tensor->dims.at[i];
    }
    if (!dims_are_possible(&tensor->dims)) {
        return fail(error, "input '%.100s' would have more than 2^48 elements", tensor->name);
    }
    tensor->has_dims = input->is_tensor;
    tensor->unknown_since = input->is_tensor ? NULL : "an input is a sequence, a map or optional";
    return network_add_tensor(inputs->network, tensor, error);
}

// Where no open dimension is the batch, it is the first axis of the first input with several, if
// the file fixes that.
static bool find_batch(const InputList *inputs, Error *error) {
    Network *network = inputs->network;
    const Symbols *symbols = inputs->symbols;
    network->batch_guess = symbols->guess;
    for (const Symbol *symbol = symbols->all; symbol < symbols->all + symbols->count; symbol++) {
        if (symbol->is_batch && !network->batch_is_open) {
            network->batch = symbol->value;
            network->batch_is_open = true;
        }
        if (symbol->is_assumed && !batch_remark(network, symbol->name, symbol->value, error)) {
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
static bool describe(const InputList *inputs, size_t batch, Error *error) {
    Network *network = inputs->network;
    char text[MOST_NAME_BYTES] = "";
    for (size_t i = 0; i < inputs->symbols->count; i++) {
        const Symbol *symbol = &inputs->symbols->all[i];
        text_append(text, sizeof text, " %.100s=%zu", symbol->name,
                    symbol->is_batch && batch > 0 ? batch : symbol->value);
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
    return (network->sizes = network_label(network, text_trim(text), error)) != NULL;
}

bool onnx_add_inputs(Network *network, const Onnx__ValueInfoProto *const *declared, size_t count,
                     const NetworkSizing *sizing, Symbols *symbols, Error *error) {
    if (count > MOST_INPUTS) {
        return fail(error, "a network may have at most %d inputs", MOST_INPUTS);
    }
    const InputList inputs = {network, network_allocate(network, count, sizeof(Input), error),
                              count, symbols};
    bool ok = inputs.all != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        ok = declare(&inputs, declared[i], &inputs.all[i], error);
    }
    for (size_t i = 0; ok && i < sizing->size_count; i++) {
        ok = apply_size(&inputs, &sizing->sizes[i], error);
    }
    for (size_t i = 0; ok && i < sizing->known_count; i++) {
        ok = !sizing->known[i].origin || apply_sample(&inputs, &sizing->known[i], error);
    }
    ok = ok && symbols_complete(symbols, sizing, error);
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_input(&inputs, &inputs.all[i], error);
    }
    return ok && find_batch(&inputs, error) && describe(&inputs, sizing->batch, error);
}
