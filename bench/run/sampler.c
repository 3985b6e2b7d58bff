#include "run/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUIET_SAMPLES = 10,
    SETTLED_SAMPLES = 20,
    BLOCKS = 10,
    FEWEST_TURNS = 4
};

#define QUIET_NOISE 0.005
#define SETTLED_DRIFT 0.01       // between the medians of the two halves
#define SETTLED_NOISE_DRIFT 0.25 // between the noise of the first half and of the whole

static double quantile(const double *sorted, size_t count, double fraction) {
    return interpolate(sorted, count, fraction * (double)(count - 1));
}

// Order statistics throughout: times have a long tail, and one interruption must not move them.
static Timing summarise(const double *seconds, size_t count, double *sorted) {
    memmove(sorted, seconds, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, order_doubles);
    // How many samples lie below the median is binomial, with a deviation of sqrt(count) / 2.
    const double rank = floor(((double)count + 1) / 2 - 0.98 * sqrt((double)count));
    const size_t outside = rank > 1 ? (size_t)rank - 1 : 0;
    const double median = quantile(sorted, count, 0.5);
    // For a normal distribution the quartiles are 1.349 deviations apart.
    const double deviation =
        (quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25)) / 1.349;
    return (Timing){.samples = (double)count,
                    .median_s = median,
                    .low_s = sorted[outside],
                    .high_s = sorted[count - 1 - outside],
                    .noise = deviation / median};
}

// Neighbouring samples are correlated, so they are worth fewer than their number.
// The medians of a few long blocks are nearer to independent, and the wider interval stands.
static void allow_for_drift(const double *seconds, size_t count, double *scratch, Timing *timing) {
    double medians[BLOCKS];
    for (size_t block = 0; block < BLOCKS; block++) {
        const size_t first = count * block / BLOCKS;
        const size_t end = count * (block + 1) / BLOCKS;
        medians[block] = summarise(seconds + first, end - first, scratch).median_s;
    }
    const Timing blocks = summarise(medians, BLOCKS, scratch);
    timing->low_s = fmin(timing->low_s, blocks.low_s);
    timing->high_s = fmax(timing->high_s, blocks.high_s);
}

static bool has_settled(const double *seconds, size_t count, const Timing *whole, double *scratch) {
    const Timing early = summarise(seconds, count / 2, scratch);
    const Timing late = summarise(seconds + count / 2, count - count / 2, scratch);
    return fabs(early.median_s - late.median_s) <= SETTLED_DRIFT * whole->median_s &&
           fabs(early.noise - whole->noise) <= SETTLED_NOISE_DRIFT * whole->noise;
}

Timing sampler_assess(const double *seconds, size_t count, double wall_s, StopRule rule,
                      double *scratch) {
    if (count < FEWEST_SAMPLES || wall_s < rule.min_s) {
        return result_empty().timing;
    }
    Timing timing = summarise(seconds, count, scratch);
    if (count >= BLOCKS) {
        allow_for_drift(seconds, count, scratch, &timing);
    }
    if (count >= QUIET_SAMPLES && timing.noise <= QUIET_NOISE) {
        timing.stop = STOP_QUIET;
    } else if (count >= SETTLED_SAMPLES && has_settled(seconds, count, &timing, scratch)) {
        timing.stop = STOP_SETTLED;
    } else if (wall_s >= rule.max_s) {
        timing.stop = STOP_MAX_TIME;
    }
    return timing;
}

// Another program only ever adds time, so a turn's fastest sample is its least disturbed one.
Speedup sampler_speedup(TurnTimes baseline, TurnTimes own, double *scratch) {
    size_t turns = 0;
    for (size_t i = 0; i < min_size(baseline.turns, own.turns); i++) {
        scratch[turns] = baseline.fastest_s[i] / own.fastest_s[i];
        turns += isnan(scratch[turns]) ? 0 : 1;
    }
    if (turns < FEWEST_TURNS) {
        return result_empty().paired;
    }
    const Timing ratios = summarise(scratch, turns, scratch);
    const double ratio = baseline.median_s / own.median_s;
    return (Speedup){ratio, fmin(ratios.low_s, ratio) / CHANGE_BETWEEN_RUNS,
                     fmax(ratios.high_s, ratio) * CHANGE_BETWEEN_RUNS};
}
