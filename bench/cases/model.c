#include "cases/model.h"

#include "cases/model_accuracy.h"
#include "cases/model_facts.h"
#include "cases/model_samples.h"
#include "cases/model_sizing.h"
#include "network/batch.h"
#include "results/network_facts.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_TOLD = 5 // of the layers that are left out, where a report will list them all
};

typedef struct {
    char text[sizeof(HashedName) + MOST_NAME_BYTES + 32];
} Subject;

// With its sizes, so that runs at different sizes never add up.
static Subject subject_of(const Network *network, size_t batch) {
    Subject subject;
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

static bool is_gathered(const FactList *facts, const char *subject) {
    const Record *record = NULL;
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

static bool add_cases(Gathering *gathering, const TimedNetwork *timed, Error *error) {
    const CaseSettings settings = settings_unlimited();
    uint64_t *calls = allocate(timed->network->layer_count, sizeof *calls, error);
    bool ok = calls && count_calls(timed, calls, error);
    for (size_t i = 0; ok && i < timed->network->layer_count; i++) {
        if (calls[i] > 0) {
            PlanEntry entry = gather_entry(gathering, &timed->layers[i].shape, &settings);
            entry.subject.label = timed->layers[i].label;
            entry.subject.count = calls[i];
            entry.subject.network = timed->subject;
            ok = plan_add(&gathering->cases->plan, &entry, error);
        }
    }
    free(calls);
    return ok;
}

static bool add_network(Gathering *gathering, const Options *options, const Network *network,
                        size_t batch, const char *subject, Error *error) {
    const TimedNetwork timed = {network, subject, batch,
                                allocate(network->layer_count, sizeof(Layer), error)};
    bool ok = timed.layers && batch_check(network, batch, error);
    for (size_t i = 0; ok && i < network->layer_count; i++) {
        ok = layer_at_batch(network, &network->layers[i], batch, &timed.layers[i], error);
    }
    ok = ok && add_cases(gathering, &timed, error) &&
         model_add_facts(&timed, &gathering->cases->facts, error);
    if (ok) {
        model_tell_coverage(&timed, options->dry_run ? SIZE_MAX : MOST_TOLD);
    }
    free(timed.layers);
    return ok || fail(error, "%.150s: %s", network->path, error->message);
}

static bool gather_model(Gathering *gathering, const Options *options, const char *path,
                         const NetworkSizing *sizing, Error *error) {
    Network network;
    InputSamples samples = {0};
    bool ok = model_read(options, path, *sizing, &samples, &network, error);
    if (ok) {
        const Subject subject = subject_of(&network, sizing->batch);
        ok = is_gathered(&gathering->cases->facts, subject.text) ||
             (add_network(gathering, options, &network, sizing->batch, subject.text, error) &&
              (options->dry_run ||
               model_check_accuracy(gathering, options, &network, &samples, subject.text, error)));
    }
    samples_free(&samples);
    network_free(&network);
    return ok;
}

bool gather_models(Gathering *gathering, const Options *options, Error *error) {
    NetworkSizing sizing;
    bool ok = model_sizing_read(options, &sizing, error);
    bool has_model = false;
    bool needs_model = false;
    for (size_t i = 0; ok && i < options->what_count; i++) {
        const What *what = &options->whats[i];
        has_model |= what->kind == WHAT_MODEL;
        needs_model |=
            what->kind == WHAT_BATCH || what->kind == WHAT_DIM || what->kind == WHAT_SAMPLE;
        ok = what->kind != WHAT_MODEL ||
             gather_model(gathering, options, what->text, &sizing, error);
    }
    model_sizing_free(&sizing);
    return ok && (has_model || !needs_model ||
                  fail(error, "--batch, --dim and --sample apply to a network: add --model FILE"));
}
