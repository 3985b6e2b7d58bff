// The stopping rule, on made-up samples.
#include "run/sampler.h"
#include "tests/support/testing.h"

enum {
    MOST = 1000
};

static const StopRule rule = {0.1, 1};
static double seconds[MOST];
static double scratch[MOST];

static void fill(size_t count, double noise, double drift, uint64_t seed) {
    for (size_t i = 0; i < count; i++) {
        seconds[i] =
            1 + noise * random_normal(random_key(seed, 0), i) + drift * (double)i / (double)count;
    }
}

static Stop stop_after(size_t count, double wall_s) {
    return sampler_assess(seconds, count, wall_s, rule, scratch).stop;
}

static void quiet_samples_stop_at_the_least_time(void **state) {
    (void)state;
    fill(100, 0.001, 0, 1);
    assert_int_equal(stop_after(100, 0.09), STOP_NONE);
    assert_int_equal(stop_after(9, 0.5), STOP_NONE);
    assert_int_equal(stop_after(10, 0.1), STOP_QUIET);
}

static void steady_noise_settles_and_drift_does_not(void **state) {
    (void)state;
    fill(400, 0.03, 0, 1);
    assert_int_equal(stop_after(400, 0.4), STOP_SETTLED);
    fill(400, 0.03, 0.2, 1);
    assert_int_equal(stop_after(400, 0.99), STOP_NONE);
    assert_int_equal(stop_after(400, 1), STOP_MAX_TIME);
}

static void the_greatest_time_waits_for_enough_samples(void **state) {
    (void)state;
    fill(FEWEST_SAMPLES, 0.1, 0, 1);
    assert_int_equal(stop_after(FEWEST_SAMPLES - 1, 100), STOP_NONE);
    assert_int_equal(stop_after(FEWEST_SAMPLES, 100), STOP_MAX_TIME);
}

static void an_outlier_does_not_move_the_median(void **state) {
    static const double samples[] = {5, 900, 1, 4, 2, 8, 3, 7, 6};
    (void)state;
    const Timing timing = sampler_assess(samples, COUNT_OF(samples), 1, rule, scratch);
    assert_near(timing.median_s, 5, 0);
    assert_near(timing.low_s, 2, 0);
    assert_near(timing.high_s, 8, 0);
}

static void the_interval_covers_the_true_median(void **state) {
    enum {
        RUNS = 2000
    };
    static const size_t counts[] = {6, 9, 12, 17, 100};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        double covered = 0;
        for (uint64_t run = 0; run < RUNS; run++) {
            fill(counts[i], 0.1, 0, run);
            const Timing timing = sampler_assess(seconds, counts[i], 1, rule, scratch);
            covered += timing.low_s <= 1 && 1 <= timing.high_s;
        }
        assert_near(covered / RUNS, 0.972, 0.027);
    }
}

static void drift_widens_the_interval(void **state) {
    (void)state;
    fill(MOST, 0.001, 0.2, 1);
    const Timing timing = sampler_assess(seconds, MOST, 1, rule, scratch);
    assert_near(timing.high_s - timing.low_s, 0.14, 0.01);
}

enum {
    TURNS = 30
};

static void drift_cancels_in_a_speedup(void **state) {
    (void)state;
    double baseline[TURNS];
    double own[TURNS];
    for (size_t i = 0; i < TURNS; i++) {
        const double load = i % 10 < 5 ? 1 : 1.7;
        baseline[i] = 3 * load;
        own[i] = 2 * load;
    }
    own[4] *= 1.7; // the load came between the two
    const Speedup speedup =
        sampler_speedup((TurnTimes){3, baseline, TURNS}, (TurnTimes){2, own, TURNS}, scratch);
    assert_near(speedup.ratio, 1.5, 1e-12);
    assert_near(speedup.low, 1.47, 0.001);
    assert_near(speedup.high, 1.53, 0.001);

    // Where one median fell among the loaded samples, the interval reaches both answers.
    const Speedup apart =
        sampler_speedup((TurnTimes){5.1, baseline, TURNS}, (TurnTimes){2, own, TURNS}, scratch);
    assert_near(apart.ratio, 2.55, 1e-12);
    assert_true(apart.low < 1.5 && apart.high > 2.55);
}

static void a_speedup_needs_four_turns_that_both_took(void **state) {
    static const double baseline[] = {2, 2, 2, 2, 2, 2};
    static const double own[] = {NAN, 1, 1, 1, 1};
    (void)state;
    const TurnTimes all = {2, baseline, COUNT_OF(baseline)};
    assert_true(isnan(sampler_speedup(all, (TurnTimes){1, own, 4}, scratch).low));
    assert_near(sampler_speedup(all, (TurnTimes){1, own, 5}, scratch).low, 1.96, 0.001);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quiet_samples_stop_at_the_least_time),
        cmocka_unit_test(steady_noise_settles_and_drift_does_not),
        cmocka_unit_test(the_greatest_time_waits_for_enough_samples),
        cmocka_unit_test(an_outlier_does_not_move_the_median),
        cmocka_unit_test(the_interval_covers_the_true_median),
        cmocka_unit_test(drift_widens_the_interval),
        cmocka_unit_test(drift_cancels_in_a_speedup),
        cmocka_unit_test(a_speedup_needs_four_turns_that_both_took),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
