#include "cases/model_samples.h"

#include "network/accuracy/inspection.h"
#include "network/batch.h"
#include "support/messages.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static size_t array_count_of(const Sample *sample) {
    return sample ? sample->array_count : 0;
}

static size_t list_arrays(const Sample *sample, KnownDims *known) {
    for (size_t i = 0; i < array_count_of(sample); i++) {
        const SampleArray *array = &sample->arrays[i];
        known[i] = (KnownDims){array->input, ELEMENT_UNKNOWN, array->dims, array->origin, false};
    }
    return array_count_of(sample);
}

// One whole number, such as a sample rate, may choose a branch and so decide what layers there are.
static void add_numbers(const Network *network, const Sample *sample, const Feeds *feeds,
                        NamedSize *sizes, size_t *count) {
    for (const Feed *feed = feeds->all; feed < feeds->all + feeds->count; feed++) {
        const Tensor *input = &network->tensors[feed->tensor];
        if (sample_array_for(sample, input) && dims_elements(&input->dims) == 1 &&
            !element_types[feed->type].is_real && element_value(feed->type, feed->data, 0) >= 0) {
            const size_t value = (size_t)element_value(feed->type, feed->data, 0);
            sizes[(*count)++] = (NamedSize){input->name, {1, {value}}, true};
        }
    }
}

static bool has_unresolved_nodes(const Network *network) {
    for (size_t i = 0; i < network->node_count; i++) {
        if (network->nodes[i].is_idle) {
            return true;
        }
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        if (network->layers[i].reason) {
            return true;
        }
    }
    return false;
}

// Samples that lead to other sizes, such as longer speech, make layers that must not add up.
static bool name_found_sizes(const NetworkSizing *sizing, Network *network, Error *error) {
    HashedName hash = {""};
    char text[MOST_NAME_BYTES];
    for (size_t i = 0; i < sizing->known_count; i++) {
        if (sizing->known[i].follows_values) {
            text_format(text, sizeof text, "%.40s %s", hash.text,
                        dims_text(&sizing->known[i].dims).text);
            hash = hashed_name("", text, strlen(text));
        }
    }
    text_format(text, sizeof text, "%.800s from_sample=%.8s", network->sizes, hash.text + 1);
    return !hash.text[0] || (network->sizes = network_label(network, error, "%s", text_trim(text)));
}

// The sizing may borrow names from the network that it replaces.
static bool read_again(const NetworkSizing *sizing, Network *network, Error *error) {
    Network earlier = *network;
    const bool ok = network_read(earlier.path, sizing, network, error) &&
                    name_found_sizes(sizing, network, error);
    network_free(&earlier);
    return ok;
}

// A network that cannot be run keeps its layers' reasons, so the runtime's failure is no error.
static void find_by_running(const Options *options, Network *network, const Feeds *feeds,
                            bool is_synthetic, KnownDims *known, size_t *count) {
    Error failure;
    if (!runtime_dims_find(network, feeds, is_synthetic, options->timeouts.phase_s, known, count,
                           &failure) &&
        failure.status != STATUS_UNSUPPORTED) {
        say("fp16bench: some layers' sizes stay unknown: %s", failure.message);
    }
}

static bool resolve_sizes(const Options *options, NetworkSizing sizing, const Sample *sample,
                          const Feeds *feeds, Network *network, Error *error) {
    KnownDims *known =
        allocate(array_count_of(sample) + network->tensor_count, sizeof *known, error);
    NamedSize *sizes =
        known ? allocate(sizing.size_count + feeds->count, sizeof *sizes, error) : NULL;
    bool ok = sizes != NULL;
    if (ok) {
        const size_t given = sizing.size_count + array_count_of(sample);
        for (size_t i = 0; i < sizing.size_count; i++) {
            sizes[i] = sizing.sizes[i];
        }
        sizing.sizes = sizes;
        sizing.known = known;
        sizing.known_count = list_arrays(sample, known);
        add_numbers(network, sample, feeds, sizes, &sizing.size_count);
        if (network_lacks_dims(network)) {
            find_by_running(options, network, feeds, !sample, known, &sizing.known_count);
        }
        ok = sizing.size_count + sizing.known_count == given || read_again(&sizing, network, error);
    }
    free(sizes);
    free(known);
    return ok;
}

// Until the network is read again, only --dim can have given an input its value.
static bool check_sample(const Network *network, const Sample *sample, Error *error) {
    Feeds feeds;
    bool ok = feeds_make(network, sample, &feeds, error);
    for (size_t i = 0; ok && i < feeds.count; i++) {
        const Tensor *input = &network->tensors[feeds.all[i].tensor];
        const SampleArray *given = sample_array_for(sample, input);
        if (given && input->data && given->array.count > 0 &&
            element_value(input->type, input->data, 0) != array_at(&given->array, 0)) {
            ok = fail(error, "input '%.100s' is %g by --dim, but %g by %.200s", input->name,
                      element_value(input->type, input->data, 0), array_at(&given->array, 0),
                      given->origin);
        }
    }
    feeds_free(&feeds);
    return ok;
}

bool model_read(const Options *options, const char *path, NetworkSizing sizing,
                const Samples *samples, Network *network, Error *error) {
    *network = (Network){.path = path};
    const Sample *first = samples->all;
    KnownDims *known = allocate(array_count_of(first), sizeof *known, error);
    sizing.known = known;
    sizing.known_count = known ? list_arrays(first, known) : 0;
    bool ok = known && network_read(path, &sizing, network, error);
    free(known);
    for (size_t i = 0; ok && i < samples->count; i++) {
        ok = check_sample(network, &samples->all[i], error);
    }

    const bool may_gain = ok && network->format == NETWORK_ONNX && has_unresolved_nodes(network);
    if (!may_gain || (!first && !network_lacks_dims(network))) {
        return ok;
    }
    Feeds feeds;
    ok = feeds_make(network, first, &feeds, error)
             ? resolve_sizes(options, sizing, first, &feeds, network, error)
             : !first;
    feeds_free(&feeds);
    return ok;
}

NetworkSubject model_subject(const Network *network, size_t batch) {
    NetworkSubject subject;
    text_copy(subject.text, sizeof subject.text, network_name(network).text);
    char *sizes = subject.text + strlen(subject.text);
    if (network->sizes[0]) {
        text_append(subject.text, sizeof subject.text, " %s", network->sizes);
    }
    if (!network->batch_is_open && batch_factor(network, batch) != 1) {
        text_append(subject.text, sizeof subject.text, " batch=%zu", batch);
    }
    while ((sizes = strchr(sizes, '#'))) {
        *sizes = '_'; // the last one marks the hash
    }
    return subject;
}
