// A library may take a sum's terms in any order, and split it in any way. So each conclusion here
// rests on an answer that the other kind of arithmetic gives in no order, and a label is refused
// only on such an answer.
#include "backends/cuda/libraries/arithmetic.h"

#include "backends/cuda/libraries/questions.h"
#include "support/text.h"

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
    LONGEST_BLOCK = 32 // of terms that a tensor core adds in one step; no card has more than 16 yet
};

enum {
    ASK_PLAIN,
    ASK_LONG_NUMBER,
    // No part of these terms sums to anything that a half can hold. All of them together make 0.
    ASK_SPREAD,
    // Two neighbours that cancel, and the same one place on, lest a block end between them.
    ASK_PAIR,
    ASK_NEXT_PAIR,
    // SMALL in each of three places, beside LARGE and -LARGE in both orders.
    ASK_SMALL,
    ASK_COUNT = ASK_SMALL + 6
};

typedef struct {
    bool short_inputs;
    bool half_sums;      // some partial sum was a half
    bool wide_sums;      // none was, unless all the terms went into one block of a tensor core
    bool wide_over_many; // and they were too many for that
    bool truncates, rounds;
    bool pair_at_once, pair_by_steps;
} Evidence;

static void pose(const Job *job, size_t depth, Question *questions) {
    questions[ASK_PLAIN] = (Question){min_size(depth, 1), true, {1}};
    questions[ASK_LONG_NUMBER] = (Question){min_size(depth, 1), true, {LONG_NUMBER}};
    if (depth >= 2) {
        Question *spread = &questions[ASK_SPREAD];
        for (spread->count = 0; spread->count + 1 < depth; spread->count++) {
            spread->terms[spread->count] = BEYOND_HALF;
        }
        spread->terms[spread->count++] = -BEYOND_HALF * (float)(depth - 1);
        questions[ASK_PAIR] = (Question){2, true, {BEYOND_HALF, -BEYOND_HALF}};
        questions[ASK_NEXT_PAIR] =
            depth == 2 ? questions[ASK_PAIR] : (Question){3, true, {0, BEYOND_HALF, -BEYOND_HALF}};
    }
    // A transform's own rounding would drown these.
    for (size_t i = 0; depth >= 3 && !job->inexact && ASK_SMALL + i < ASK_COUNT; i++) {
        Question *question = &questions[ASK_SMALL + i];
        *question = (Question){.count = 3, .together = true};
        question->terms[i % 3] = SMALL;
        question->terms[(i + 1) % 3] = i < 3 ? LARGE : -LARGE;
        question->terms[(i + 2) % 3] = i < 3 ? -LARGE : LARGE;
    }
}

// With a single channel, neighbouring terms lie in different pixels, which a kernel may pad apart.
// A depthwise kernel that did so would give a tensor core one product at a time, so none does.
static bool pair_shares_block(const Shape *shape) {
    return shape->workload == WORKLOAD_GEMM || shape->conv.c > 1;
}

static Evidence weigh(const Job *job, const Question *questions, const float *answers) {
    Evidence seen = {.short_inputs = job->precision == PRECISION_FP32 &&
                                     fabsf(answers[ASK_LONG_NUMBER] - LONG_NUMBER) > 0x1p-13F};
    if (questions[ASK_SPREAD].count > 0) {
        seen.half_sums = !isfinite(answers[ASK_SPREAD]);
        seen.wide_sums = job->inexact ? !seen.half_sums : answers[ASK_SPREAD] == 0;
        seen.wide_over_many = seen.wide_sums && questions[ASK_SPREAD].count > LONGEST_BLOCK;
        seen.pair_at_once =
            !job->inexact && (answers[ASK_PAIR] == 0 || answers[ASK_NEXT_PAIR] == 0);
        seen.pair_by_steps = !isfinite(answers[ASK_PAIR]) && !isfinite(answers[ASK_NEXT_PAIR]) &&
                             pair_shares_block(&job->shape);
    }
    for (size_t i = ASK_SMALL; i < ASK_COUNT && questions[i].count > 0; i++) {
        seen.truncates |= answers[i] >= 0 && answers[i] < SMALL;
        seen.rounds |= answers[i] == STEP;
    }
    // Cutting toward zero takes -LARGE + SMALL up a step too, but only with that sign.
    seen.rounds &= !seen.truncates;
    return seen;
}

static const char *against_wide_sums(Evidence seen, bool on_tensor_cores) {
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

static const char *against_half_sums(Evidence seen, bool on_tensor_cores) {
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

static const char *in_favour(Evidence seen, const PrecisionInfo *precision) {
    if (precision->accumulator == FORMAT_FP32 && seen.wide_sums) {
        if (precision->needs_tensor_cores) {
            return seen.truncates ? "fp32 sums on tensor cores" : "fp32 sums, units unconfirmed";
        }
        return seen.rounds ? "fp32 sums on FMA units" : "fp32 sums";
    }
    if (precision->accumulator == FORMAT_FP16 && seen.half_sums) {
        if (precision->needs_tensor_cores) {
            return seen.pair_at_once ? "half sums on tensor cores" : "half sums, units unconfirmed";
        }
        return "half sums";
    }
    return "inconclusive";
}

static bool judge(const Job *job, const Question *questions, const float *answers, char *finding,
                  size_t size, Error *error) {
    const PrecisionInfo *precision = &precisions[job->precision];
    // A kernel that cannot even do this is for the check of correctness to condemn.
    const bool is_sane = fabsf(answers[ASK_PLAIN] - 1) <= (job->inexact ? 0x1p-4F : 0);
    const Evidence seen = is_sane ? weigh(job, questions, answers) : (Evidence){false};
    const char *objection = precision->accumulator == FORMAT_FP32
                                ? against_wide_sums(seen, precision->needs_tensor_cores)
                                : against_half_sums(seen, precision->needs_tensor_cores);
    if (objection) {
        return fail_because(error, REASON_OTHER_ARITHMETIC,
                            "the library's kernel for this shape is not %s: %s", precision->name,
                            objection);
    }
    text_copy(finding, size, in_favour(seen, precision));
    return true;
}

bool arithmetic_probe(Job *job, const Routine *routine, char *finding, size_t size, Error *error) {
    Question questions[ASK_COUNT] = {{.count = 0}};
    float answers[ASK_COUNT];
    pose(job, questions_depth(&job->shape), questions);
    return questions_ask(job, routine, questions, ASK_COUNT, answers, error) &&
           judge(job, questions, answers, finding, size, error);
}
