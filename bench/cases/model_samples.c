#include "cases/model_samples.h"

#include "network/accuracy/inspection.h"
#include "support/messages.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static size_t list_samples(const InputSamples *samples, KnownDims *known) {
    for (size_t i = 0; i < samples->count; i++) {
        const InputSample *sample = &samples->all[i];
        known[i] = (KnownDims){sample->input, ELEMENT_UNKNOWN, sample->dims, sample->path, false};
    }
    return samples->count;
}

// One whole number, such as a sample rate, may choose a branch and so decide what layers there are.
static void add_numbers(const Network *network, const InputSamples *samples, const Feeds *feeds,
                        NamedSize *sizes, size_t *count) {
    for (const Feed *feed = feeds->all; feed < feeds->all + feeds->count; feed++) {
        const Tensor *input = &network->tensors[feed->tensor];
        if (sample_for(samples, input) && dims_elements(&input->dims) == 1 &&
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
static void find_by_running(const Options *options, Inference inference, bool is_synthetic,
                            KnownDims *known, size_t *count) {
    Error failure;
    if (!runtime_dims_find(inference, is_synthetic, options->timeouts.phase_s, known, count,
                           &failure) &&
        failure.status != STATUS_UNSUPPORTED) {
        say("fp16bench: some layers' sizes stay unknown: %s", failure.message);
    }
}

static bool resolve_sizes(const Options *options, NetworkSizing sizing, const InputSamples *samples,
                          const Feeds *feeds, Network *network, Error *error) {
    KnownDims *known = allocate(samples->count + network->tensor_count, sizeof *known, error);
    NamedSize *sizes =
        known ? allocate(sizing.size_count + feeds->count, sizeof *sizes, error) : NULL;
    bool ok = sizes != NULL;
    if (ok) {
        const size_t given = sizing.size_count + samples->count;
        for (size_t i = 0; i < sizing.size_count; i++) {
            sizes[i] = sizing.sizes[i];
        }
        sizing.sizes = sizes;
        sizing.known = known;
        sizing.known_count = list_samples(samples, known);
        add_numbers(network, samples, feeds, sizes, &sizing.size_count);
        if (network_lacks_dims(network)) {
            find_by_running(options, (Inference){network, feeds->all, feeds->count},
                            samples->count == 0, known, &sizing.known_count);
        }
        ok = sizing.size_count + sizing.known_count == given || read_again(&sizing, network, error);
    }
    free(sizes);
    free(known);
    return ok;
}

bool model_read(const Options *options, const char *path, NetworkSizing sizing,
                InputSamples *samples, Network *network, Error *error) {
    *network = (Network){.path = path};
    bool ok = true;
    for (size_t i = 0; ok && i < options->listed_count; i++) {
        const ListedArgument *argument = &options->listed[i];
        ok = argument->kind != ARGUMENT_SAMPLE || samples_add(samples, argument->text, error);
    }
    KnownDims *known = ok ? allocate(samples->count, sizeof *known, error) : NULL;
    sizing.known = known;
    sizing.known_count = known ? list_samples(samples, known) : 0;
    ok = known && network_read(path, &sizing, network, error);
    free(known);

    const bool may_gain = ok && network->format == NETWORK_ONNX && has_unresolved_nodes(network);
    if (!ok || (samples->count == 0 && !(may_gain && network_lacks_dims(network)))) {
        return ok;
    }
    Feeds feeds;
    if (feeds_make(network, samples, &feeds, error)) {
        ok = !may_gain || resolve_sizes(options, sizing, samples, &feeds, network, error);
    } else {
        ok = samples->count == 0;
    }
    feeds_free(&feeds);
    return ok;
}
