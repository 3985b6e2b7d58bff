// A library may take a sum's terms in any order, and split it in any way. So each conclusion here
// rests on a result that the other kind of arithmetic gives in no order, and a label is refused
// only on such a result.
#include "backends/cuda/libraries/probe.h"

#include "backends/cuda/libraries/test_sums.h"
#include "backends/gpu/scratch_job.h"
#include "support/host.h"

#include <math.h>

// The 11th to 20th bits of its fraction are set. TF32 and half keep ten, and make it 1.
#define LONG_NUMBER (1 + 0x1p-11F - 0x1p-20F)

#define BEYOND_HALF 0x1p17F
// Neighbouring floats are STEP apart on both sides of LARGE. An adder that rounds to nearest makes
// a whole step of SMALL. A tensor core keeps at most two bits below the step, and cuts off the
// rest.
#define LARGE 0x1.8p22F
#define STEP 0.5F
#define SMALL (STEP * 7 / 8)

enum {
    ALIGNMENT = 64,    // in elements; the most that a library's choice of kernel looks for
    LONGEST_BLOCK = 32 // of terms that a tensor core adds in one step; no card has more than 16 yet
};

enum {
    TEST_PLAIN,
    TEST_LONG_NUMBER,
    // No part of these terms sums to anything that a half can hold. All of them together make 0.
    TEST_SPREAD,
    // Two neighbours that cancel, and the same one place on, lest a block end between them.
    TEST_PAIR,
    TEST_NEXT_PAIR,
    // SMALL in each of three places, beside LARGE and -LARGE in both orders.
    TEST_SMALL,
    TEST_COUNT = TEST_SMALL + 6
};

typedef struct {
    bool short_inputs;
    bool half_sums;      // some partial sum was a half
    bool wide_sums;      // none was, unless all the terms went into one block of a tensor core
    bool wide_over_many; // and they were too many for that
    bool truncates, rounds;
    bool pair_at_once, pair_by_steps;
} ProbeEvidence;

static void make_tests(const Job *job, size_t depth, TestSum *tests) {
    tests[TEST_PLAIN] = (TestSum){min_size(depth, 1), true, {1}};
    tests[TEST_LONG_NUMBER] = (TestSum){min_size(depth, 1), true, {LONG_NUMBER}};
    if (depth >= 2) {
        TestSum *spread = &tests[TEST_SPREAD];
        for (spread->count = 0; spread->count + 1 < depth; spread->count++) {
            spread->terms[spread->count] = BEYOND_HALF;
        }
        spread->terms[spread->count++] = -BEYOND_HALF * (float)(depth - 1);
        tests[TEST_PAIR] = (TestSum){2, true, {BEYOND_HALF, -BEYOND_HALF}};
        tests[TEST_NEXT_PAIR] =
            depth == 2 ? tests[TEST_PAIR] : (TestSum){3, true, {0, BEYOND_HALF, -BEYOND_HALF}};
    }
    // A transform's own rounding would drown these.
    for (size_t i = 0; depth >= 3 && !job->inexact && TEST_SMALL + i < TEST_COUNT; i++) {
        TestSum *test = &tests[TEST_SMALL + i];
        *test = (TestSum){.count = 3, .together = true};
        test->terms[i % 3] = SMALL;
        test->terms[(i + 1) % 3] = i < 3 ? LARGE : -LARGE;
        test->terms[(i + 2) % 3] = i < 3 ? -LARGE : LARGE;
    }
}

// With a single channel, neighbouring terms lie in different pixels, which a kernel may pad apart.
// A depthwise kernel that did so would give a tensor core one product at a time, so none does.
static bool pair_shares_block(const Shape *shape) {
    return shape->workload != WORKLOAD_CONV || shape->conv.c > 1;
}

static ProbeEvidence evidence_of(const Job *job, const TestSum *tests, const float *results) {
    ProbeEvidence seen = {.short_inputs =
                              precisions[job->precision].input == FORMAT_FP32 &&
                              fabsf(results[TEST_LONG_NUMBER] - LONG_NUMBER) > 0x1p-13F};
    if (tests[TEST_SPREAD].count > 0) {
        seen.half_sums = !isfinite(results[TEST_SPREAD]);
        seen.wide_sums = job->inexact ? !seen.half_sums : results[TEST_SPREAD] == 0;
        seen.wide_over_many = seen.wide_sums && tests[TEST_SPREAD].count > LONGEST_BLOCK;
        seen.pair_at_once =
            !job->inexact && (results[TEST_PAIR] == 0 || results[TEST_NEXT_PAIR] == 0);
        seen.pair_by_steps = !isfinite(results[TEST_PAIR]) && !isfinite(results[TEST_NEXT_PAIR]) &&
                             pair_shares_block(&job->shape);
    }
    for (size_t i = TEST_SMALL; i < TEST_COUNT && tests[i].count > 0; i++) {
        seen.truncates |= results[i] >= 0 && results[i] < SMALL;
        seen.rounds |= results[i] == STEP;
    }
    // Cutting toward zero takes -LARGE + SMALL up a step too, but only with that sign.
    seen.rounds &= !seen.truncates;
    return seen;
}

// Each judge returns what contradicts its accumulator, or else NULL. `finding` is what supports it.
typedef const char *Judge(ProbeEvidence seen, bool on_tensor_cores, const char **finding);

static const char *judge_fp32(ProbeEvidence seen, bool on_tensor_cores, const char **finding) {
    if (seen.wide_sums && on_tensor_cores) {
        *finding = seen.truncates ? "fp32 sums on tensor cores" : "fp32 sums, units unconfirmed";
    } else if (seen.wide_sums) {
        *finding = seen.rounds ? "fp32 sums on FMA units" : "fp32 sums";
    }
    if (seen.short_inputs) {
        return "it drops the low bits of its inputs, as TF32 does";
    }
    if (seen.half_sums) {
        return "it keeps partial sums in half";
    }
    if (on_tensor_cores) {
        return seen.rounds ? "its sums round to nearest, so it uses no tensor cores" : NULL;
    }
    return seen.truncates ? "its sums are truncated, as on tensor cores" : NULL;
}

static const char *judge_fp16(ProbeEvidence seen, bool on_tensor_cores, const char **finding) {
    if (seen.half_sums && on_tensor_cores) {
        *finding = seen.pair_at_once ? "half sums on tensor cores" : "half sums, units unconfirmed";
    } else if (seen.half_sums) {
        *finding = "half sums";
    }
    if (seen.wide_over_many || (seen.wide_sums && seen.rounds)) {
        return "it sums in fp32";
    }
    if (on_tensor_cores) {
        return seen.pair_by_steps || seen.rounds
                   ? "it rounds after every term, so it uses no tensor cores"
                   : NULL;
    }
    return seen.wide_sums || seen.pair_at_once ? "it adds terms in fp32 or on tensor cores" : NULL;
}

// The sums above tell only these apart.
static Judge *const judges[PRECISION_COUNT] = {
    [PRECISION_FP32] = judge_fp32,         [PRECISION_FP16_ACC32] = judge_fp32,
    [PRECISION_FP16] = judge_fp16,         [PRECISION_TENSOR_ACC32] = judge_fp32,
    [PRECISION_TENSOR_ACC16] = judge_fp16,
};

static bool gather_evidence(Job *job, const Routine *routine, ProbeEvidence *seen, Error *error) {
    TestSum tests[TEST_COUNT] = {{.count = 0}};
    float results[TEST_COUNT];
    make_tests(job, test_sums_depth(&job->shape), tests);
    if (!scratch_job_allocate(job, error) ||
        !test_sums_compute(job, routine, tests, TEST_COUNT, results, error)) {
        return false;
    }
    // A kernel that cannot even do this is left for the exact check to call wrong.
    const bool is_sane = fabsf(results[TEST_PLAIN] - 1) <= (job->inexact ? 0x1p-4F : 0);
    *seen = is_sane ? evidence_of(job, tests, results) : (ProbeEvidence){false};
    return true;
}

static bool judge(Precision precision, ProbeEvidence seen, bool on_tensor_cores,
                  const char **finding, Error *error) {
    const char *support = "inconclusive";
    const char *objection = judges[precision](seen, on_tensor_cores, &support);
    if (objection) {
        return fail_because(error, REASON_OTHER_ARITHMETIC,
                            "the library's kernel for this shape is not %s: %s",
                            precisions[precision].name, objection);
    }
    *finding = support;
    return true;
}

bool probe_arithmetic(Job *job, const Routine *routine, const char **finding, Error *error) {
    const PrecisionInfo *precision = &precisions[job->precision];
    if (!judges[job->precision]) {
        return fail_because(error, REASON_NO_PRECISION,
                            "no probe can confirm that a library computes %s", precision->name);
    }
    ProbeEvidence seen;
    return gather_evidence(job, routine, &seen, error) &&
           judge(job->precision, seen, precision->needs_tensor_cores, finding, error);
}

bool probe_as_framework(Job *job, const Routine *routine, const char **finding, Error *error) {
    if (job->precision == PRECISION_FP32) {
        return probe_arithmetic(job, routine, finding, error);
    }
    ProbeEvidence seen;
    if (!gather_evidence(job, routine, &seen, error) ||
        !judge(job->precision, seen, seen.truncates, finding, error)) {
        return false;
    }
    const bool has_cores = job->device->info.has_tensor_cores;
    if (seen.truncates && !has_cores) {
        *finding = "fp32 sums on emulated tensor cores";
    }
    const Precision found =
        seen.truncates && has_cores ? PRECISION_TENSOR_ACC32 : PRECISION_FP16_ACC32;
    return found == job->precision ||
           fail_because(error, REASON_NO_PRECISION,
                        "called as frameworks call it, the library computes this shape in %s",
                        precisions[found].name);
}

size_t probe_free_bytes(Device *device) {
    return min_size(device->backend->free_bytes(device),
                    device->info.shares_host_memory ? host_free_bytes() : SIZE_MAX);
}

static size_t aligned_like(size_t length, size_t original) {
    const size_t aligned = length - length % ALIGNMENT + original % ALIGNMENT;
    return aligned > 0 ? aligned : ALIGNMENT;
}

Shape probe_shape(const Job *job, const CudaCard *card, double seconds, size_t bytes) {
    Shape shape = job->shape;
    while ((card_least_seconds(card, job->precision, shape_flops(&shape)) > seconds ||
            shape_bytes(&shape, job->precision) > bytes) &&
           shape_shrink(&shape)) {
    }
    // A convolution's alignment lies in its channels, which are the last to shrink.
    if (shape.workload == WORKLOAD_GEMM) {
        shape.gemm.m = aligned_like(shape.gemm.m, job->shape.gemm.m);
        shape.gemm.n = aligned_like(shape.gemm.n, job->shape.gemm.n);
        shape.gemm.k = aligned_like(shape.gemm.k, job->shape.gemm.k);
    }
    return shape;
}

void probe_record(Job *job, const Shape *tried, const char *finding) {
    const bool is_own = shape_elements(tried) == shape_elements(&job->shape);
    text_append(job->algorithm, sizeof job->algorithm,
                is_own ? "; probe: %s" : "; probe of a smaller shape: %s", finding);
}
