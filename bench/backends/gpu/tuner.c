#include "backends/gpu/tuner.h"

#include "backends/gpu/cache.h"
#include "backends/gpu/race.h"
#include "backends/gpu/sample.h"
#include "backends/gpu/tuning_file.h"
#include "core/random.h"
#include "support/clock.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const double job_seconds = 20; // well inside the deadline for planning

const char tuner_partly[] = "partly tuned";

// The name changes with the device, its driver, and the source of any candidate.
static bool name_file(const GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                      uint64_t key, char *name, size_t size, Error *error) {
    for (size_t i = 0; i < ranking->count; i++) {
        const Recipe recipe = gpu_product_recipe(product, &ranking->choices[i]);
        char *source = recipe_source(&recipe, gpu->driver->prelude, error);
        if (!source) {
            return false;
        }
        key += cache_hash(0, source);
        free(source);
    }
    const DeviceInfo *info = &gpu->device->info;
    key = cache_hash(cache_hash(random_bits(key, gpu->limits.units), info->name),
                     info->driver_version);
    text_format(name, size, "tuning-%016" PRIx64 ".txt", key);
    return true;
}

static bool load_or_search(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                           Tuned *tuned, Error *error) {
    char file[64];
    if (!name_file(gpu, product, ranking, tuned->key, file, sizeof file, error)) {
        return false;
    }
    if (tuning_file_load(file, ranking, tuned)) {
        return true;
    }
    if (!race_candidates(gpu, product, ranking, tuned, error)) {
        return false;
    }
    if (tuned->is_complete) {
        tuning_file_save(file, tuned);
    }
    return true;
}

static const Tuned *recall(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                           Error *error) {
    Tuned tuned = {.key = ranking_key(gpu, product, ranking)};
    for (size_t i = 0; i < gpu->tuned_count; i++) {
        if (gpu->tuned[i].key == tuned.key) {
            return &gpu->tuned[i];
        }
    }
    Tuned *all = load_or_search(gpu, product, ranking, &tuned, error)
                     ? grow(gpu->tuned, gpu->tuned_count, sizeof *all, error)
                     : NULL;
    if (!all) {
        return NULL;
    }
    gpu->tuned = all;
    all[gpu->tuned_count] = tuned;
    return &all[gpu->tuned_count++];
}

// Launches each kernel once, where only that can tell whether it fits.
static bool starts(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                   const Choice *choice, Error *error) {
    const Recipe recipe = gpu_product_recipe(product, choice);
    if (!gpu->limits.may_refuse_launch || choice->tile->threads == 1 ||
        kernel_has_started(gpu, &recipe)) {
        return true;
    }
    const Shape shape = ranking_sample(gpu, product, ranking);
    GpuSample sample;
    const bool is_open = sample_open(&sample, gpu, &shape, product->gemm.precision, error) &&
                         sample_upload(&sample, error);
    const bool started = is_open && sample_compute(&sample, choice, error);
    sample_close(&sample);
    if (started || (is_open && error->status == STATUS_UNSUPPORTED)) {
        kernel_note_start(gpu, &recipe, started ? NULL : error);
    }
    return started;
}

static bool first_that_fits(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                            Choice *choice, Error *error) {
    for (size_t i = 0; i < ranking->count; i++) {
        *choice = ranking->choices[i];
        choice->origin = "default";
        if (choice_build(gpu, product, choice, error) &&
            starts(gpu, product, ranking, choice, error)) {
            return true;
        }
        if (error->status != STATUS_UNSUPPORTED) {
            break;
        }
    }
    return false;
}

// A QR has products of many sizes. With a slow compiler, a tile for each could outlast its plan.
static void prefer_what_is_built(const GpuDevice *gpu, const GpuProduct *product,
                                 Ranking *ranking) {
    for (size_t i = 0; i < ranking->count; i++) {
        const Choice choice = ranking->choices[i];
        const Recipe recipe = gpu_product_recipe(product, &choice);
        if (kernel_is_built(gpu, &recipe)) {
            ranking->choices[i] = ranking->choices[0];
            ranking->choices[0] = choice;
            return;
        }
    }
}

void tuner_begin(GpuDevice *gpu) {
    gpu->tuning_deadline = clock_seconds() + job_seconds;
    gpu->precedent = NULL;
}

void tuner_repeat(GpuDevice *gpu, const GpuProduct *product, const char *algorithm) {
    Ranking ranking;
    ranking_make(gpu, product, &ranking);
    if (algorithm && ranking.count > 0 && !ranking_is_tiny(gpu, product, &ranking)) {
        gpu->precedent = algorithm;
        gpu->precedent_key = ranking_key(gpu, product, &ranking);
    }
}

static bool choose_among(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                         Choice *choice, Error *error) {
    const Tuned *tuned = recall(gpu, product, ranking, error);
    if (!tuned) {
        return false;
    }
    *choice = (Choice){.family = tuned->family,
                       .tile = tuned->tile,
                       .rate = tuned->rate,
                       .origin = tuned->is_complete ? "tuned" : tuner_partly};
    return choice_build(gpu, product, choice, error);
}

// A race of one still checks the kernel, and finds the rate that bounds its launches.
static bool choose_again(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                         Choice *choice) {
    if (!gpu->precedent || ranking_key(gpu, product, ranking) != gpu->precedent_key) {
        return false;
    }
    for (size_t i = 0; i < ranking->count; i++) {
        const Ranking alone = {{ranking->choices[i]}, {ranking->costs[i]}, 1};
        char name[128];
        Error unused; // the full search meets the same fault, and tells of it
        choice_name(alone.choices, name, sizeof name);
        text_append(name, sizeof name, " (");
        if (strstr(gpu->precedent, name) && choose_among(gpu, product, &alone, choice, &unused)) {
            choice->origin = "repeated";
            return true;
        }
    }
    return false;
}

bool tuner_choose(GpuDevice *gpu, const GpuProduct *product, Choice *choice, Error *error) {
    Ranking ranking;
    ranking_make(gpu, product, &ranking);
    if (ranking.count == 0) {
        return fail_as(error, STATUS_UNSUPPORTED, "no %s kernel fits this device",
                       precisions[product->gemm.precision].name);
    }
    if (clock_seconds() > gpu->tuning_deadline) {
        prefer_what_is_built(gpu, product, &ranking);
    }
    if (ranking_is_tiny(gpu, product, &ranking)) {
        return first_that_fits(gpu, product, &ranking, choice, error);
    }
    return choose_again(gpu, product, &ranking, choice) ||
           choose_among(gpu, product, &ranking, choice, error);
}

void tuner_forget(GpuDevice *gpu) {
    free(gpu->tuned);
    gpu->tuned = NULL;
    gpu->tuned_count = 0;
}
