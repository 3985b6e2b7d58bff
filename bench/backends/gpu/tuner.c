#include "backends/gpu/tuner.h"

#include "backends/gpu/cache.h"
#include "backends/gpu/ranking.h"
#include "backends/gpu/sample.h"
#include "core/clock.h"
#include "core/random.h"
#include "core/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_OF_A_FAMILY = 4,
    MOST_ENTRANTS = 12,
    ROUNDS = 9
};

static const double job_seconds = 20;     // well inside the deadline for planning
static const double search_seconds = 0.5; // of timing, after which three rounds are enough
static const double burst_seconds = 2e-3;
static const double hopeless_cost = 4;  // times the best guess
static const double needed_gain = 1.03; // over a likelier candidate, or else it may be noise

const char tuner_partly[] = "partly tuned";

typedef struct Tuned {
    uint64_t key;
    const Family *family;
    const Tile *tile;
    double rate;
    bool is_complete; // or else time ran out, or a candidate failed, and it is not kept on disk
} Tuned;

typedef struct {
    Choice choice;
    size_t calls;
    double seconds; // the least seen: noise only ever adds
} Entrant;

typedef struct {
    Sample sample;
    Entrant entrants[MOST_ENTRANTS];
    size_t count;
    size_t failures;
    Error failure; // the first
    bool ran_out_of_time;
} Search;

static bool build(Gpu *gpu, const GpuProduct *product, Choice *choice, Error *error) {
    const Recipe recipe = gpu_product_recipe(product, choice);
    return kernel_build(gpu, &recipe, &choice->kernel, error);
}

static bool has_room_for(const Search *search, const Family *family) {
    size_t rivals = 0;
    for (size_t i = 0; i < search->count; i++) {
        rivals += search->entrants[i].choice.family == family;
    }
    return rivals < MOST_OF_A_FAMILY;
}

static int register_class(const Tile *tile) {
    const unsigned sums = tile->thread_rows * tile->thread_columns;
    return (sums > 16) + (sums > 32);
}

// The model knows nothing of registers, which are scarce on phones and integrated GPUs, nor how
// much a "unit" is. So a family that races does so with its best tile of every class.
static bool is_first_of_its_class(const Search *search, const Choice *choice) {
    bool family_races = false;
    for (size_t i = 0; i < search->count; i++) {
        const Choice *rival = &search->entrants[i].choice;
        if (rival->family != choice->family) {
            continue;
        }
        if (register_class(rival->tile) == register_class(choice->tile)) {
            return false;
        }
        family_races = true;
    }
    return family_races && !choice->family->sample;
}

// A candidate that is too large for the device, does not build, does not start or is wrong stays
// out. Phones' drivers refuse a kernel with many registers only when it is launched.
static void enter(Search *search, Choice choice) {
    Sample *sample = &search->sample;
    Entrant entrant = {.choice = choice};
    Error error;
    // Until it is known, a rate that even a phone has. Only an outsize sample is split by it.
    entrant.choice.rate = 2e9 * (double)sample->gpu->limits.units;
    if (build(sample->gpu, &sample->product, &entrant.choice, &error) &&
        sample_verify(sample, &entrant.choice, &error) &&
        sample_time(sample, &entrant.choice, 1, &entrant.seconds, &error)) {
        entrant.calls = (size_t)fmin(burst_seconds / entrant.seconds + 1, 32);
        search->entrants[search->count++] = entrant;
        return;
    }
    if (search->failures == 0) {
        search->failure = error;
    }
    search->failures += error.status != STATUS_UNSUPPORTED;
}

static bool gather_entrants(Search *search, const Ranking *ranking, Error *error) {
    double best_cost = INFINITY;
    for (size_t i = 0; i < ranking->count && search->failures < MOST_OF_A_FAMILY; i++) {
        const Choice *choice = &ranking->choices[i];
        const bool is_likely =
            ranking->costs[i] <= hopeless_cost * best_cost && has_room_for(search, choice->family);
        if (search->count == MOST_ENTRANTS ||
            !(is_likely || is_first_of_its_class(search, choice))) {
            continue;
        }
        if (search->count > 0 && clock_seconds() > search->sample.gpu->tuning_deadline) {
            search->ran_out_of_time = true;
            break;
        }
        enter(search, *choice);
        best_cost = search->count > 0 ? fmin(best_cost, ranking->costs[i]) : best_cost;
    }
    *error = search->failure;
    if (search->count > 0 && search->failures > 0) {
        fprintf(stderr, "fp16bench: tuning leaves out a candidate: %s\n", error->message);
    }
    return search->count > 0;
}

// They take turns, so that a machine that drifts or is busy treats them alike.
static bool race(Search *search, Error *error) {
    const double start = clock_seconds();
    for (size_t round = 0; round < ROUNDS; round++) {
        if (round >= 3 && clock_seconds() - start > search_seconds) {
            break;
        }
        for (Entrant *entrant = search->entrants; entrant < search->entrants + search->count;
             entrant++) {
            double seconds;
            if (!sample_time(&search->sample, &entrant->choice, entrant->calls, &seconds, error)) {
                return false;
            }
            entrant->seconds = fmin(entrant->seconds, seconds);
        }
    }
    return true;
}

static void pick_winner(const Search *search, Tuned *tuned) {
    const Entrant *winner = search->entrants;
    for (size_t i = 1; i < search->count; i++) {
        if (search->entrants[i].seconds * needed_gain < winner->seconds) {
            winner = &search->entrants[i];
        }
    }
    const Grid grid =
        gpu_product_grid(search->sample.gpu, &search->sample.product, &winner->choice);
    tuned->family = winner->choice.family;
    tuned->tile = winner->choice.tile;
    tuned->rate = grid.work / fmax(winner->seconds, 1e-6);
    tuned->is_complete = !search->ran_out_of_time && search->failures == 0;
}

static bool search_for(Gpu *gpu, const GpuProduct *product, const Ranking *ranking, Tuned *tuned,
                       Error *error) {
    const Shape shape = ranking_sample(gpu, product, ranking);
    Search search = {0};
    const bool found = sample_open(&search.sample, gpu, &shape, product->gemm.precision, error) &&
                       sample_make_exact(&search.sample, error) &&
                       gather_entrants(&search, ranking, error) && race(&search, error);
    if (found) {
        pick_winner(&search, tuned);
    }
    sample_close(&search.sample);
    return found;
}

// The name changes with the device, its driver, and the source of any candidate.
static bool name_file(const Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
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

// Two lines: the rate and the winner, and a checksum of them.
static void write_record(const Tuned *tuned, char *record, size_t size) {
    char name[128];
    choice_name(&(Choice){.family = tuned->family, .tile = tuned->tile}, name, sizeof name);
    text_format(record, size, "%.0f %s\n", ceil(tuned->rate), name);
    text_append(record, size, "%016" PRIx64 "\n", cache_hash(0, record));
}

// A file is sound if one of the candidates would have written just that.
static bool load(const char *file, const Ranking *ranking, Tuned *tuned) {
    size_t bytes;
    char *text = cache_read(file, &bytes);
    if (!text) {
        return false;
    }
    tuned->rate = strtod(text, NULL);
    tuned->is_complete = false;
    for (size_t i = 0; i < ranking->count && !tuned->is_complete; i++) {
        char record[256];
        tuned->family = ranking->choices[i].family;
        tuned->tile = ranking->choices[i].tile;
        write_record(tuned, record, sizeof record);
        tuned->is_complete = bytes == strlen(record) && strcmp(text, record) == 0;
    }
    free(text);
    if (!tuned->is_complete) {
        cache_reject(file);
    }
    return tuned->is_complete;
}

static bool load_or_search(Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
                           Tuned *tuned, Error *error) {
    char file[64];
    if (!name_file(gpu, product, ranking, tuned->key, file, sizeof file, error)) {
        return false;
    }
    if (load(file, ranking, tuned)) {
        return true;
    }
    if (!search_for(gpu, product, ranking, tuned, error)) {
        return false;
    }
    if (tuned->is_complete) {
        char record[256];
        write_record(tuned, record, sizeof record);
        (void)cache_write(file, record, strlen(record)); // it has said why, and we can do without
    }
    return true;
}

static const Tuned *recall(Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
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
static bool starts(Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
                   const Choice *choice, Error *error) {
    const Recipe recipe = gpu_product_recipe(product, choice);
    if (!gpu->limits.may_refuse_launch || choice->tile->threads == 1 ||
        kernel_has_started(gpu, &recipe)) {
        return true;
    }
    const Shape shape = ranking_sample(gpu, product, ranking);
    Sample sample;
    const bool is_open = sample_open(&sample, gpu, &shape, product->gemm.precision, error) &&
                         sample_upload(&sample, error);
    const bool started = is_open && sample_compute(&sample, choice, error);
    sample_close(&sample);
    if (started || (is_open && error->status == STATUS_UNSUPPORTED)) {
        kernel_note_start(gpu, &recipe, started ? NULL : error);
    }
    return started;
}

static bool first_that_fits(Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
                            Choice *choice, Error *error) {
    for (size_t i = 0; i < ranking->count; i++) {
        *choice = ranking->choices[i];
        choice->origin = "default";
        if (build(gpu, product, choice, error) && starts(gpu, product, ranking, choice, error)) {
            return true;
        }
        if (error->status != STATUS_UNSUPPORTED) {
            break;
        }
    }
    return false;
}

// A QR has products of many sizes. With a slow compiler, a tile for each could outlast its plan.
static void prefer_what_is_built(const Gpu *gpu, const GpuProduct *product, Ranking *ranking) {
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

void tuner_begin(Gpu *gpu) {
    gpu->tuning_deadline = clock_seconds() + job_seconds;
    gpu->precedent = NULL;
}

void tuner_repeat(Gpu *gpu, const GpuProduct *product, const char *algorithm) {
    Ranking ranking;
    ranking_make(gpu, product, &ranking);
    if (algorithm && ranking.count > 0 && !ranking_is_tiny(gpu, product, &ranking)) {
        gpu->precedent = algorithm;
        gpu->precedent_key = ranking_key(gpu, product, &ranking);
    }
}

static bool choose_among(Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
                         Choice *choice, Error *error) {
    const Tuned *tuned = recall(gpu, product, ranking, error);
    if (!tuned) {
        return false;
    }
    *choice = (Choice){.family = tuned->family,
                       .tile = tuned->tile,
                       .rate = tuned->rate,
                       .origin = tuned->is_complete ? "tuned" : tuner_partly};
    return build(gpu, product, choice, error);
}

// A race of one still checks the kernel, and finds the rate that bounds its launches.
static bool choose_again(Gpu *gpu, const GpuProduct *product, const Ranking *ranking,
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

bool tuner_choose(Gpu *gpu, const GpuProduct *product, Choice *choice, Error *error) {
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

void tuner_forget(Gpu *gpu) {
    free(gpu->tuned);
    gpu->tuned = NULL;
    gpu->tuned_count = 0;
}
