// Finds out what a device's half arithmetic does. It asks the real GEMM kernel, because a compiler
// may treat a simpler loop differently. Each question is one entry on the result's diagonal.
#include "backends/gpu/sample.h"
#include "backends/gpu/tuner.h"
#include "core/half.h"
#include "support/text.h"

#include <math.h>

enum {
    TERMS = 64
};

typedef enum {
    ASK_PLAIN,
    ASK_STAGNATION,
    ASK_ROUNDING,
    ASK_SUBNORMAL_IN,
    ASK_SUBNORMAL_OUT,
    ASK_FUSION,
    ASK_SINGLE_ROUNDING,
    ASK_OVERFLOW,
    ASK_COUNT
} Question;

// start + a * b, with the product added `times` times.
static const struct {
    float start, a, b;
    size_t times;
} questions[ASK_COUNT] = {
    [ASK_PLAIN] = {-8, 3, 5, 1},
    [ASK_STAGNATION] = {2048, 0.5F, 1, TERMS - 1}, // each is too small to move a half
    [ASK_ROUNDING] = {1, 0.75F, 0x1p-10F, 1},
    [ASK_SUBNORMAL_IN] = {0, 0x1p-24F, 0x1p10F, 1},
    [ASK_SUBNORMAL_OUT] = {0, 0x1p-14F, 0.5F, 1},
    [ASK_FUSION] = {-1026, 0x1.004p5F, 0x1.004p5F, 1}, // 2^-10, or 0 if the product is rounded
    // The halves 0x3839, 0xb649 and 0xa023 give 0x383f, but 0x3840 by way of a float.
    [ASK_SINGLE_ROUNDING] = {0x1.0e4p-1F, -0x1.924p-2F, -0x1.08cp-7F, 1},
    [ASK_OVERFLOW] = {0, 256, 256, 1}};

static bool ask(GpuSample *sample, float answers[ASK_COUNT], Error *error) {
    float *a = sample->values[SAMPLE_A];
    float *b = sample->values[SAMPLE_B];
    for (size_t i = 0; i < ASK_COUNT; i++) {
        for (size_t term = 0; term <= questions[i].times; term++) {
            a[i + term * ASK_COUNT] = term == 0 ? questions[i].start : questions[i].a;
            b[term + i * TERMS] = term == 0 ? 1 : questions[i].b;
        }
    }
    Choice choice;
    tuner_begin(sample->gpu);
    if (!tuner_choose(sample->gpu, &sample->product, &choice, error) ||
        !sample_upload(sample, error) || !sample_compute(sample, &choice, error)) {
        return false;
    }
    for (size_t i = 0; i < ASK_COUNT; i++) {
        answers[i] = sample->values[SAMPLE_C][i * (ASK_COUNT + 1)];
    }
    return true;
}

// Hardware for halves rounds once or after each operation, but never first to a float.
static bool goes_by_way_of_fp32(const float answers[ASK_COUNT]) {
    return answers[ASK_FUSION] == 0x1p-10F && answers[ASK_SINGLE_ROUNDING] != half_to_float(0x383f);
}

static const char *fusion_of(const float answers[ASK_COUNT]) {
    if (answers[ASK_FUSION] != 0x1p-10F) {
        return "multiply and add round separately";
    }
    return goes_by_way_of_fp32(answers) ? "multiply-add by way of fp32" : "fused multiply-add";
}

static bool interpret(const float answers[ASK_COUNT], Capability *half, Error *error) {
    const bool nearest = answers[ASK_ROUNDING] == 0x1.004p0F;
    if (answers[ASK_PLAIN] != 7 || !(nearest || answers[ASK_ROUNDING] == 1)) {
        return fail_as(error, STATUS_WRONG,
                       "it compiles, but 3 x 5 - 8 gives %g and 1 + 3/4096 gives %g",
                       answers[ASK_PLAIN], answers[ASK_ROUNDING]);
    }
    if (answers[ASK_STAGNATION] != 2048) {
        return fail_as(error, STATUS_WRONG,
                       "it compiles, but its sums are not rounded to half at each step");
    }
    if (!(answers[ASK_OVERFLOW] >= HALF_MAX)) {
        return fail_as(error, STATUS_WRONG, "it compiles, but 256 x 256 gives %g",
                       answers[ASK_OVERFLOW]);
    }
    const bool subnormals =
        answers[ASK_SUBNORMAL_IN] == 0x1p-14F && answers[ASK_SUBNORMAL_OUT] == 0x1p-15F;
    half->arithmetic = goes_by_way_of_fp32(answers) ? ARITHMETIC_EMULATED : ARITHMETIC_NATIVE;
    text_format(half->notes, sizeof half->notes, "rounds %s, %s subnormals, %s, overflows to %s",
                nearest ? "to nearest" : "toward zero", subnormals ? "keeps" : "flushes",
                fusion_of(answers), isinf(answers[ASK_OVERFLOW]) ? "infinity" : "65504");
    return true;
}

bool gpu_probe_half(GpuDevice *gpu, Capability *half, Error *error) {
    const Shape shape = {.workload = WORKLOAD_GEMM,
                         .gemm = {.m = ASK_COUNT, .n = ASK_COUNT, .k = TERMS, .batch = 1}};
    GpuSample sample;
    float answers[ASK_COUNT];
    const bool answered =
        sample_open(&sample, gpu, &shape, PRECISION_FP16, error) && ask(&sample, answers, error);
    sample_close(&sample);
    return answered && interpret(answers, half, error);
}
