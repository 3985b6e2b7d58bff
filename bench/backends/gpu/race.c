#include "backends/gpu/race.h"

#include "backends/gpu/sample.h"
#include "support/clock.h"

#include <math.h>
#include <stdio.h>

enum {
    MOST_OF_A_FAMILY = 4,
    MOST_TIMED = 12,
    ROUNDS = 9
};

static const double search_seconds = 0.5; // of timing, after which three rounds are enough
static const double burst_seconds = 2e-3;
static const double hopeless_cost = 4;  // times the best guess
static const double needed_gain = 1.03; // over a likelier candidate, or else it may be noise

typedef struct {
    Choice choice;
    size_t calls;
    double seconds; // the least seen: noise only ever adds
} Candidate;

typedef struct {
    GpuSample sample;
    Candidate candidates[MOST_TIMED];
    size_t count;
    size_t failures;
    Error failure; // the first
    bool ran_out_of_time;
} Search;

bool choice_build(GpuDevice *gpu, const GpuProduct *product, Choice *choice, Error *error) {
    const Recipe recipe = gpu_product_recipe(product, choice);
    return kernel_build(gpu, &recipe, &choice->kernel, error);
}

static bool has_room_for(const Search *search, const Family *family) {
    size_t rivals = 0;
    for (size_t i = 0; i < search->count; i++) {
        rivals += search->candidates[i].choice.family == family;
    }
    return rivals < MOST_OF_A_FAMILY;
}

static int register_class(const KernelTile *tile) {
    const unsigned sums = tile->thread_rows * tile->thread_columns;
    return (sums > 16) + (sums > 32);
}

// The model knows nothing of registers, which are scarce on phones and integrated GPUs, nor how
// much a "unit" is. So a family that races does so with its best tile of every class.
static bool is_first_of_its_class(const Search *search, const Choice *choice) {
    bool family_races = false;
    for (size_t i = 0; i < search->count; i++) {
        const Choice *rival = &search->candidates[i].choice;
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
    GpuSample *sample = &search->sample;
    Candidate candidate = {.choice = choice};
    Error error;
    // Until it is known, a rate that even a phone has. Only an outsize sample is split by it.
    candidate.choice.rate = 2e9 * (double)sample->gpu->limits.units;
    if (choice_build(sample->gpu, &sample->product, &candidate.choice, &error) &&
        sample_verify(sample, &candidate.choice, &error) &&
        sample_time(sample, &candidate.choice, 1, &candidate.seconds, &error)) {
        candidate.calls = (size_t)fmin(burst_seconds / candidate.seconds + 1, 32);
        search->candidates[search->count++] = candidate;
        return;
    }
    if (search->failures == 0) {
        search->failure = error;
    }
    search->failures += error.status != STATUS_UNSUPPORTED;
}

static bool gather_candidates(Search *search, const Ranking *ranking, Error *error) {
    double best_cost = INFINITY;
    for (size_t i = 0; i < ranking->count && search->failures < MOST_OF_A_FAMILY; i++) {
        const Choice *choice = &ranking->choices[i];
        const bool is_likely =
            ranking->costs[i] <= hopeless_cost * best_cost && has_room_for(search, choice->family);
        if (search->count == MOST_TIMED ||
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
        for (Candidate *candidate = search->candidates;
             candidate < search->candidates + search->count; candidate++) {
            double seconds;
            if (!sample_time(&search->sample, &candidate->choice, candidate->calls, &seconds,
                             error)) {
                return false;
            }
            candidate->seconds = fmin(candidate->seconds, seconds);
        }
    }
    return true;
}

static void pick_winner(const Search *search, Tuned *tuned) {
    const Candidate *winner = search->candidates;
    for (size_t i = 1; i < search->count; i++) {
        if (search->candidates[i].seconds * needed_gain < winner->seconds) {
            winner = &search->candidates[i];
        }
    }
    const LaunchGrid grid =
        gpu_product_grid(search->sample.gpu, &search->sample.product, &winner->choice);
    tuned->family = winner->choice.family;
    tuned->tile = winner->choice.tile;
    tuned->rate = grid.work / fmax(winner->seconds, 1e-6);
    tuned->is_complete = !search->ran_out_of_time && search->failures == 0;
}

bool race_candidates(GpuDevice *gpu, const GpuProduct *product, const Ranking *ranking,
                     Tuned *tuned, Error *error) {
    const Shape shape = ranking_sample(gpu, product, ranking);
    Search search = {0};
    const bool found = sample_open(&search.sample, gpu, &shape, product->gemm.precision, error) &&
                       sample_make_exact(&search.sample, error) &&
                       gather_candidates(&search, ranking, error) && race(&search, error);
    if (found) {
        pick_winner(&search, tuned);
    }
    sample_close(&search.sample);
    return found;
}
