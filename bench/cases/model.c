// --model: a network's layers as cases, and the facts about it.
#include "cases/model_accuracy.h"
#include "cases/model_facts.h"
#include "cases/model_samples.h"
#include "cases/sources.h"
#include "network/batch.h"
#include "results/network_facts.h"
#include "support/parse.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TOLD = 5 // of the layers that are left out, where a report will list them all
};

typedef struct {
    char text[sizeof(HashedName) + MOST_NAME_BYTES + 32];
} NetworkSubject;

// With its sizes, so that runs at different sizes never add up.
static NetworkSubject subject_of(const Network *network, size_t batch) {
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

static bool is_known(const FactList *facts, const char *subject) {
    const FactRecord *record = NULL;
    do {
        record = facts_next(facts, TOPIC_NETWORK, record);
    } while (record && strcmp(record->subject, subject) != 0);
    return record != NULL;
}

static int by_shape_then_place(const void *a, const void *b) {
    const Layer *first = *(Layer *const *)a;
    const Layer *second = *(Layer *const *)b;
    const int order = shape_compare(&first->shape, &second->shape);
    return order != 0 ? order : (first > second) - (first < second);
}

// Gives the first layer of each shape the calls of them all. The others keep none.
static bool count_calls(const TimedNetwork *timed, uint64_t *calls, Error *error) {
    const Layer **sorted = allocate(timed->network->layer_count, sizeof(Layer *), error);
    size_t count = 0;
    if (!sorted) {
        return false;
    }
    for (size_t i = 0; i < timed->network->layer_count; i++) {
        if (!timed->layers[i].reason) {
            sorted[count++] = &timed->layers[i];
        }
    }
    qsort(sorted, count, sizeof(Layer *), by_shape_then_place);
    for (size_t first = 0, i = 0; i < count; i++) {
        first = shape_compare(&sorted[first]->shape, &sorted[i]->shape) == 0 ? first : i;
        uint64_t *total = &calls[sorted[first] - timed->layers];
        *total = __builtin_add_overflow(*total, sorted[i]->count, total) ? UINT64_MAX : *total;
    }
    free(sorted);
    if (count == 0 && timed->network->layer_count > 0) {
        return fail(error, "none of its %zu layers can be timed; the first is '%.100s': %s",
                    timed->network->layer_count, timed->layers[0].label, timed->layers[0].reason);
    }
    return count > 0 || fail(error, "it has no convolution and no matrix product");
}

static bool add_cases(Cases *cases, const TimedNetwork *timed, Error *error) {
    const CaseSettings settings = settings_unlimited();
    uint64_t *calls = allocate(timed->network->layer_count, sizeof *calls, error);
    bool ok = calls && count_calls(timed, calls, error);
    for (size_t i = 0; ok && i < timed->network->layer_count; i++) {
        if (calls[i] > 0) {
            PlanEntry entry = cases_entry(cases, &timed->layers[i].shape, &settings);
            entry.subject.label = timed->layers[i].label;
            entry.subject.count = calls[i];
            entry.subject.network = timed->subject;
            ok = plan_add(&cases->plan, &entry, error);
        }
    }
    free(calls);
    return ok;
}

static bool add_network(Cases *cases, const Network *network, size_t batch, const char *subject,
                        Error *error) {
    const TimedNetwork timed = {network, subject, batch,
                                allocate(network->layer_count, sizeof(Layer), error)};
    bool ok = timed.layers && batch_check(network, batch, error);
    for (size_t i = 0; ok && i < network->layer_count; i++) {
        ok = layer_at_batch(network, &network->layers[i], batch, &timed.layers[i], error);
    }
    ok = ok && add_cases(cases, &timed, error) && model_add_facts(&timed, &cases->facts, error);
    if (ok) {
        model_tell_coverage(&timed, cases->options->dry_run ? SIZE_MAX : MOST_TOLD);
    }
    free(timed.layers);
    return ok || fail(error, "%.150s: %s", network->path, error->message);
}

static bool add_model(Cases *cases, const char *path, const NetworkSizing *sizing, Error *error) {
    Network network;
    Samples samples = {0};
    bool ok = model_read(cases->options, path, *sizing, &samples, &network, error);
    if (ok) {
        const NetworkSubject subject = subject_of(&network, sizing->batch);
        ok = is_known(&cases->facts, subject.text) ||
             (add_network(cases, &network, sizing->batch, subject.text, error) &&
              (cases->options->dry_run ||
               model_check_accuracy(cases, &network, &samples, subject.text, error)));
    }
    samples_free(&samples);
    network_free(&network);
    return ok;
}

static bool read_size(const char *text, const char *what, uint64_t least, size_t *size,
                      Error *error) {
    uint64_t value = 0;
    if (!text_to_whole(text, what, least, &value, error)) {
        return false;
    }
    *size = value;
    return value <= MOST_TENSOR_ELEMENTS || fail(error, "%s is too large: %.60s", what, text);
}

// A size may be 0: a decoder's first step has no past. A name may hold "=", and a size cannot.
static bool read_named(const char *text, NamedSize *named, Error *error) {
    char *name = text_duplicate(text, error);
    if (!(named->name = name)) {
        return false;
    }
    char *sizes = strrchr(name, '=');
    if (!sizes || sizes == name) {
        return fail(error, "--dim takes NAME=N, not '%.100s'", text);
    }
    *sizes++ = '\0';
    for (char *size; (size = strsep(&sizes, "xX"));) {
        if (named->dims.rank == MOST_RANK) {
            return fail(error, "--dim takes at most %d sizes", MOST_RANK);
        }
        if (!read_size(text_trim(size), "--dim's size", 0, &named->dims.at[named->dims.rank++],
                       error)) {
            return false;
        }
    }
    return true;
}

bool cases_add_models(Cases *cases, Error *error) {
    const Options *options = cases->options;
    NamedSize *sizes = allocate(options->listed_count, sizeof *sizes, error);
    NetworkSizing sizing = {.sizes = sizes};
    bool ok = sizes != NULL;
    bool needs_model = false;
    for (size_t i = 0; ok && i < options->listed_count; i++) {
        const ListedArgument *argument = &options->listed[i];
        if (argument->kind == ARGUMENT_BATCH) {
            ok = read_size(argument->text, "--batch", 1, &sizing.batch, error);
        } else if (argument->kind == ARGUMENT_DIM) {
            ok = read_named(argument->text, &sizes[sizing.size_count++], error);
        }
        needs_model |= sizing.batch + sizing.size_count > 0 || argument->kind == ARGUMENT_SAMPLE;
    }
    for (size_t i = 0; ok && i < options->listed_count; i++) {
        if (options->listed[i].kind == ARGUMENT_MODEL) {
            needs_model = false;
            ok = add_model(cases, options->listed[i].text, &sizing, error);
        }
    }
    for (size_t i = 0; i < sizing.size_count; i++) {
        free((char *)sizes[i].name);
    }
    free(sizes);
    if (ok && needs_model) {
        return fail(error, "--batch, --dim and --sample apply to a network: add --model FILE");
    }
    return ok;
}
