#include "network/samples/feeds.h"

#include "network/onnx/message.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

static bool is_for(const SampleArray *array, const Tensor *tensor) {
    return tensor->is_input && (!array->input || strcmp(array->input, tensor->name) == 0);
}

const SampleArray *sample_array_for(const Sample *sample, const Tensor *input) {
    for (size_t i = 0; sample && i < sample->array_count; i++) {
        if (is_for(&sample->arrays[i], input)) {
            return &sample->arrays[i];
        }
    }
    return NULL;
}

static bool has_one_input(const Network *network, const Sample *sample, const SampleArray *array,
                          Error *error) {
    char names[250] = "";
    size_t count = 0;
    const SampleArray *earlier = array;
    for (const Tensor *tensor = network->tensors; tensor < network->tensors + network->tensor_count;
         tensor++) {
        if (tensor->is_input) {
            text_append(names, sizeof names, "%s'%s'", names[0] ? ", " : "", tensor->name);
        }
        if (is_for(array, tensor)) {
            earlier = sample_array_for(sample, tensor);
            count++;
        }
    }
    if (count != 1) {
        return array->input
                   ? fail(error, "--sample %.120s: the network has no input '%.100s'; it has %s",
                          array->origin, array->input, names)
                   : fail(error,
                          "--sample %.120s: write NAME=FILE, or name the arrays of an .npz, "
                          "with one of %s",
                          array->origin, names);
    }
    return earlier == array || fail(error, "--sample: %.200s and %.200s are for the same input",
                                    earlier->origin, array->origin);
}

// The network has the first sample's sizes, so the file must say which of them are open.
static bool has_allowed_sizes(const Network *network, const Tensor *input, const Dims *dims) {
    const Onnx__GraphProto *graph =
        network->format == NETWORK_ONNX ? onnx_model(network)->graph : NULL;
    const Onnx__TensorShapeProto *shape = NULL;
    for (size_t i = 0; graph && i < graph->n_input; i++) {
        if (strcmp(or_empty(graph->input[i]->name), input->name) == 0) {
            shape = declared_tensor(graph->input[i])->shape;
        }
    }
    bool is_allowed = dims->rank == input->dims.rank;
    for (size_t i = 0; is_allowed && i < dims->rank; i++) {
        const bool is_open =
            graph && (!shape || i >= shape->n_dim || shape->dim[i]->dim_value <= 0);
        is_allowed = is_open || dims->at[i] == input->dims.at[i];
    }
    return is_allowed;
}

static bool fill(const SampleArray *given, const Tensor *input, Feed *feed, Error *error) {
    const Array *array = &given->array;
    const ElementTypeInfo *type = &element_types[feed->type];
    if (array->kind == ELEMENT_FLOAT && !type->is_real) {
        return fail(error, "%.200s holds floating-point numbers, but input '%.100s' is %s",
                    given->origin, input->name, type->name);
    }
    // Through a double, the largest 64-bit integers would lose digits.
    if (array->element_bytes == sizeof(int64_t) &&
        ((array->kind == ELEMENT_SIGNED && feed->type == ELEMENT_INT64) ||
         (array->kind == ELEMENT_UNSIGNED && feed->type == ELEMENT_UINT64))) {
        memcpy(feed->data, array->data, array->count * sizeof(int64_t));
        return true;
    }
    for (size_t i = 0; i < array->count; i++) {
        const double value = array_at(array, i);
        element_store(feed->type, feed->data, i, value);
        const double held = element_value(feed->type, feed->data, i);
        // Minus infinity is how a mask is written.
        if (type->is_real ? !isfinite(held) && value != -INFINITY : held != value) {
            return fail(error, "%.200s has %g at %s, which is no value for the %s input '%.100s'",
                        given->origin, value, array_position(array, i).text,
                        element_types[input->type].name, input->name);
        }
    }
    return true;
}

// A quantised TFLite network is not run, and users will give it the floats that it stands for.
static bool make_feed(const Network *network, const Sample *sample, Feed *feed, Error *error) {
    const Tensor *input = &network->tensors[feed->tensor];
    const SampleArray *given = sample_array_for(sample, input);
    const bool as_fp32 = input->type == ELEMENT_FP16 || input->type == ELEMENT_BF16 ||
                         network->format != NETWORK_ONNX;
    feed->type = as_fp32 ? ELEMENT_FP32 : input->type;
    feed->dims = given ? given->dims : input->dims;
    if (!input->has_dims || !element_types[feed->type].is_readable) {
        return fail(error, "input '%.100s' is not an array of numbers, so it can have no sample",
                    input->name);
    }
    if (!given && sample && !input->data) {
        return fail(error,
                    "input '%.80s' (%s, %.60s) has no sample beside %.120s: add --sample "
                    "%.80s=FILE.npy, or an array of that name to the .npz",
                    input->name, element_types[input->type].name, dims_text(&input->dims).text,
                    sample->array_count > 0 ? sample->arrays[0].origin : sample->name, input->name);
    }
    if (given && !has_allowed_sizes(network, input, &given->dims)) {
        return fail(error, "%.200s is %s, but input '%.100s' is %s", given->origin,
                    dims_text(&given->dims).text, input->name, dims_text(&input->dims).text);
    }
    const size_t count = dims_elements(&feed->dims);
    if (!(feed->data = allocate(count, element_types[feed->type].bits / 8, error))) {
        return false;
    }
    for (size_t i = 0; !given && i < count; i++) {
        element_store(feed->type, feed->data, i,
                      input->data ? element_value(input->type, input->data, i) : 1);
    }
    return !given || fill(given, input, feed, error);
}

bool feeds_make(const Network *network, const Sample *sample, Feeds *feeds, Error *error) {
    size_t inputs = 0;
    for (size_t i = 0; i < network->tensor_count; i++) {
        inputs += network->tensors[i].is_input;
    }
    *feeds = (Feeds){allocate(inputs, sizeof(Feed), error), 0};
    bool ok = feeds->all != NULL;
    for (size_t i = 0; ok && sample && i < sample->array_count; i++) {
        ok = has_one_input(network, sample, &sample->arrays[i], error);
    }
    for (size_t i = 0; ok && i < network->tensor_count; i++) {
        if (network->tensors[i].is_input) {
            feeds->all[feeds->count].tensor = i;
            ok = make_feed(network, sample, &feeds->all[feeds->count++], error);
        }
    }
    return ok;
}

void feeds_free(Feeds *feeds) {
    for (size_t i = 0; i < feeds->count; i++) {
        free(feeds->all[i].data);
    }
    free(feeds->all);
    *feeds = (Feeds){0};
}
