#include "backends/gpu/search.h"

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
    KernelChoice choice;
    size_t calls;
    double seconds; // the least seen: noise only ever adds
} TimedCandidate;

typedef struct {
    GpuDevice *gpu;
    GpuSample sample;
    TimedCandidate candidates[MOST_TIMED];
    size_t count;
    size_t failures;
    Error failure; // the first
    bool ran_out_of_time;
} KernelSearch;

static bool has_room_for(const KernelSearch *search, const KernelFamily *family) {
    size_t timed = 0;
    for (size_t i = 0; i < search->count; i++) {
        timed += search->candidates[i].choice.family == family;
    }
    return timed < MOST_OF_A_FAMILY;
}

static int register_class(const KernelTile *tile) {
    const unsigned accumulators = tile->thread_rows * tile->thread_columns;
    return (accumulators > 16) + (accumulators > 32);
}

// The model knows nothing of registers, which are scarce on phones and integrated GPUs, nor how
// much a "unit" is. So a family that is timed at all has its best tile of every class timed.
static bool is_first_of_its_class(const KernelSearch *search, const KernelChoice *choice) {
    bool family_is_timed = false;
    for (size_t i = 0; i < search->count; i++) {
        const KernelChoice *other = &search->candidates[i].choice;
        if (other->family != choice->family) {
            continue;
        }
        if (register_class(other->tile) == register_class(choice->tile)) {
            return false;
        }
        family_is_timed = true;
    }
    return family_is_timed && !choice->family->sample;
}

// A candidate that is too large for the device, does not build, does not start or is wrong stays
// out. Phones' drivers refuse a kernel with many registers only when it is launched.
static void add_candidate(KernelSearch *search, KernelChoice choice) {
    GpuSample *sample = &search->sample;
    TimedCandidate candidate = {.choice = choice};
    Error error;
    // Until it is known, a rate that even a phone has. A large sample's launches are cut by it.
    candidate.choice.rate = 2e9 * (double)search->gpu->limits.units;
    if (choice_build(search->gpu, &sample->product, &candidate.choice, &error) &&
        sample_verify(sample, &candidate.choice, &error) &&
        sample_time(sample, &candidate.choice, 1, &candidate.seconds, &error)) {
        // Launches that are cut for no reason would leave units idle, and bend the timing.
        const double work = gpu_product_grid(search->gpu, &sample->product, &choice).work;
        candidate.choice.rate = fmax(candidate.choice.rate, work / fmax(candidate.seconds, 1e-6));
        candidate.calls = (size_t)fmin(burst_seconds / candidate.seconds + 1, 32);
        search->candidates[search->count++] = candidate;
        return;
    }
    if (search->failures == 0) {
        search->failure = error;
    }
    search->failures += error.status != STATUS_UNSUPPORTED;
}

static bool gather_candidates(KernelSearch *search, const KernelRanking *ranking, Error *error) {
    double best_cost = INFINITY;
    for (size_t i = 0; i < ranking->count && search->failures < MOST_OF_A_FAMILY; i++) {
        const KernelChoice *choice = &ranking->choices[i];
        const bool is_likely =
            ranking->costs[i] <= hopeless_cost * best_cost && has_room_for(search, choice->family);
        if (search->count == MOST_TIMED || !(is_likely || is_first_of_its_class(search, choice))) {
            continue;
        }
        if (search->count > 0 && clock_seconds() > search->gpu->tuning_deadline) {
            search->ran_out_of_time = true;
            break;
        }
        add_candidate(search, *choice);
        best_cost = search->count > 0 ? fmin(best_cost, ranking->costs[i]) : best_cost;
    }
    *error = search->failure;
    if (search->count > 0 && search->failures > 0) {
        fprintf(stderr, "fp16bench: tuning leaves out a candidate: %s\n", error->message);
    }
    return search->count > 0;
}

// They take turns, so that a machine that drifts or is busy treats them alike.
static bool time_candidates(KernelSearch *search, Error *error) {
    const double start = clock_seconds();
    for (size_t round = 0; round < ROUNDS; round++) {
        if (round >= 3 && clock_seconds() - start > search_seconds) {
            break;
        }
        for (TimedCandidate *candidate = search->candidates;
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

static KernelChoice pick_winner(const KernelSearch *search) {
    const TimedCandidate *winner = search->candidates;
    for (size_t i = 1; i < search->count; i++) {
        if (search->candidates[i].seconds * needed_gain < winner->seconds) {
            winner = &search->candidates[i];
        }
    }
    KernelChoice choice = winner->choice;
    const double work = gpu_product_grid(search->gpu, &search->sample.product, &choice).work;
    choice.rate = work / fmax(winner->seconds, 1e-6);
    choice.origin =
        search->ran_out_of_time || search->failures > 0 ? ORIGIN_PARTLY_TUNED : ORIGIN_TUNED;
    return choice;
}

bool search_fastest(GpuDevice *gpu, const GpuProduct *product, const KernelRanking *ranking,
                    KernelChoice *fastest, Error *error) {
    const Shape shape = ranking_sample(gpu, product, ranking);
    KernelSearch search = {.gpu = gpu};
    const bool found = sample_open(&search.sample, gpu, &shape, product->gemm.precision, error) &&
                       sample_make_exact(&search.sample, error) &&
                       gather_candidates(&search, ranking, error) &&
                       time_candidates(&search, error);
    if (found) {
        *fastest = pick_winner(&search);
    }
    sample_close(&search.sample);
    return found;
}
