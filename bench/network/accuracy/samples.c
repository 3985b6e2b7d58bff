#include "network/accuracy/samples.h"

#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

// Either part may hold an equals sign, so the longest ending that is a file is taken for one.
static const char *path_in(const char *text) {
    const char *path = text;
    while (access(path, F_OK) != 0 && strchr(path, '=')) {
        path = strchr(path, '=') + 1;
    }
    return path == text || access(path, F_OK) == 0 ? path : strchr(text, '=') + 1;
}

bool samples_add(InputSamples *samples, const char *text, Error *error) {
    InputSample *all = grow(samples->all, samples->count, sizeof *all, error);
    if (!all) {
        return false;
    }
    samples->all = all;
    InputSample *sample = &all[samples->count];
    *sample = (InputSample){.path = path_in(text)};
    if (!npy_read(sample->path, &sample->array, &sample->file, error)) {
        return false;
    }
    samples->count++;
    if (sample->path > text + 1) {
        if (!(sample->input = text_duplicate(text, error))) {
            return false;
        }
        sample->input[sample->path - 1 - text] = '\0';
    }
    if (sample->array.rank > MOST_RANK) {
        return fail(error, "%.300s has more than %d dimensions", sample->path, MOST_RANK);
    }
    sample->dims.rank = sample->array.rank;
    memcpy(sample->dims.at, sample->array.dimensions, sample->dims.rank * sizeof(size_t));
    return true;
}

void samples_free(InputSamples *samples) {
    for (size_t i = 0; i < samples->count; i++) {
        free(samples->all[i].input);
        array_free(&samples->all[i].array);
    }
    free(samples->all);
    *samples = (InputSamples){0};
}

static bool is_for(const InputSample *sample, const Tensor *tensor) {
    return tensor->is_input && (!sample->input || strcmp(sample->input, tensor->name) == 0);
}

const InputSample *sample_for(const InputSamples *samples, const Tensor *input) {
    for (size_t i = 0; i < samples->count; i++) {
        if (is_for(&samples->all[i], input)) {
            return &samples->all[i];
        }
    }
    return NULL;
}

static bool has_one_input(const Network *network, const InputSamples *samples,
                          const InputSample *sample, Error *error) {
    char names[250] = "";
    size_t count = 0;
    const InputSample *earlier = sample;
    for (const Tensor *tensor = network->tensors; tensor < network->tensors + network->tensor_count;
         tensor++) {
        if (tensor->is_input) {
            text_append(names, sizeof names, "%s'%s'", names[0] ? ", " : "", tensor->name);
        }
        if (is_for(sample, tensor)) {
            earlier = sample_for(samples, tensor);
            count++;
        }
    }
    if (count != 1) {
        return sample->input ? fail(error, "--sample: the network has no input '%.100s'; it has %s",
                                    sample->input, names)
                             : fail(error, "--sample %.100s: write NAME=FILE, with one of %s",
                                    sample->path, names);
    }
    return earlier == sample ||
           fail(error, "--sample: %.200s and %.200s are for the same input; run once for each",
                earlier->path, sample->path);
}

static bool convert(const InputSample *sample, const Tensor *input, Feed *feed, Error *error) {
    const Array *array = &sample->array;
    const ElementTypeInfo *type = &element_types[feed->type];
    if (!dims_equal(&sample->dims, &input->dims)) {
        return fail(error, "%.200s is %s, but input '%.100s' is %s", sample->path,
                    dims_text(&sample->dims).text, input->name, dims_text(&input->dims).text);
    }
    if (array->kind == ELEMENT_FLOAT && !type->is_real) {
        return fail(error, "%.200s holds floating-point numbers, but input '%.100s' is %s",
                    sample->path, input->name, type->name);
    }
    if (input->data && element_value(input->type, input->data, 0) != array_at(array, 0)) {
        return fail(error, "input '%.100s' is %g by --dim, but %g by %.200s", input->name,
                    element_value(input->type, input->data, 0), array_at(array, 0), sample->path);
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
                        sample->path, value, array_position(array, i).text,
                        element_types[input->type].name, input->name);
        }
    }
    return true;
}

// A quantised TFLite network is not run, and users will give it the floats that it stands for.
static bool make_feed(const Network *network, const InputSamples *samples, Feed *feed,
                      Error *error) {
    const Tensor *input = &network->tensors[feed->tensor];
    const InputSample *sample = sample_for(samples, input);
    const bool as_fp32 = input->type == ELEMENT_FP16 || network->format != NETWORK_ONNX;
    const size_t count = dims_elements(&input->dims);
    feed->type = as_fp32 ? ELEMENT_FP32 : input->type;
    if (!input->has_dims || !element_types[feed->type].is_readable) {
        return fail(error, "input '%.100s' is not an array of numbers, so it can have no sample",
                    input->name);
    }
    if (!sample && samples->count > 0 && !input->data) {
        return fail(error, "input '%.100s' (%s, %s) has no sample: add --sample %.100s=FILE.npy",
                    input->name, element_types[input->type].name, dims_text(&input->dims).text,
                    input->name);
    }
    if (!(feed->data = allocate(count, element_types[feed->type].bits / 8, error))) {
        return false;
    }
    for (size_t i = 0; !sample && i < count; i++) {
        element_store(feed->type, feed->data, i,
                      input->data ? element_value(input->type, input->data, i) : 1);
    }
    return !sample || convert(sample, input, feed, error);
}

bool feeds_make(const Network *network, const InputSamples *samples, Feeds *feeds, Error *error) {
    *feeds = (Feeds){allocate(network->tensor_count, sizeof(Feed), error), 0};
    bool ok = feeds->all != NULL;
    for (size_t i = 0; ok && i < samples->count; i++) {
        ok = has_one_input(network, samples, &samples->all[i], error);
    }
    for (size_t i = 0; ok && i < network->tensor_count; i++) {
        if (network->tensors[i].is_input) {
            feeds->all[feeds->count].tensor = i;
            ok = make_feed(network, samples, &feeds->all[feeds->count++], error);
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
