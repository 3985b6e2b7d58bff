// Takes the fastest of cuDNN's ways whose arithmetic is what the precision says. cuDNN's own Find
// would not look at the arithmetic, nor at the other layout, nor keep within a limit of memory.
#include "backends/cuda/libraries/arithmetic.h"
#include "backends/cuda/libraries/cudnn_library.h"
#include "backends/cuda/libraries/trial_buffers.h"
#include "backends/cuda/timer.h"

#include <math.h>

// Some algorithms take a hundred times as long as the card's peak would.
#define TRIAL_SECONDS 0.01
#define MOST_SCRATCH (1024 * MIB)
// Later ways need more memory, or round more, so they have to win by more than noise.
#define MARGIN 0.97

typedef struct {
    const Job *job;
    Shape shape; // to try the ways on
    size_t room;
    ConvConfig best;
    double best_seconds; // infinite until there is one
    char finding[64];
    Error obstacle; // the most telling reason why a way was passed over
    int obstacle_rank;
} Contest;

enum {
    RANK_NOT_OFFERED = 1,
    RANK_TOO_LARGE,
    RANK_FAILED,
    RANK_OTHER_ARITHMETIC,
    RANK_INSTALLATION
};

static bool is_worth_trying(const Job *job, ConvConfig config) {
    const PrecisionInfo *precision = &precisions[job->precision];
    // The probe could confirm neither: a transform's rounding hides tensor cores, and one that is
    // stored in half overflows whatever it sums in.
    if (cudnn_config_is_inexact(config)) {
        return !precision->needs_tensor_cores && precision->accumulator == FORMAT_FP32;
    }
    return !precision->needs_tensor_cores || !config.planar; // tensor cores work in NHWC
}

static bool fits(const Job *job, size_t room, Error *error) {
    const size_t operands = shape_elements(&job->shape) * precision_bytes(job->precision);
    size_t workspace = 0;
    for (size_t i = 0; i < MOST_WORKSPACES; i++) {
        workspace += job->workspace_bytes[i];
    }
    const size_t most = min_size(room - min_size(operands, room), 2 * operands + MOST_SCRATCH);
    return workspace <= most - most / 8 ||
           fail_as(error, STATUS_OUT_OF_MEMORY, "cuDNN needs a workspace of %s",
                   text_bytes((double)workspace).text);
}

// The first call may have to load or compile its kernel.
static bool time_config(Job *trial, double to_beat, double *seconds, Error *error) {
    *seconds = INFINITY;
    if (!cudnn_prepare(trial, error) || !cudnn_run(trial, error)) {
        return false;
    }
    for (size_t i = 0; i < 3 && (i == 0 || *seconds < 2 * to_beat); i++) {
        double once = 0;
        if (!cuda_start_timer(trial->device, error) || !cudnn_run(trial, error) ||
            !cuda_stop_timer(trial->device, &once, error)) {
            return false;
        }
        *seconds = fmin(*seconds, once);
    }
    return true;
}

// These two give 0, or the rank of the obstacle that is in `error`.
static int plan_config(const Contest *contest, Job *job, ConvConfig config, Error *error) {
    if (!cudnn_config_plan(job, config, error)) {
        return RANK_NOT_OFFERED;
    }
    return fits(job, contest->room, error) ? 0 : RANK_TOO_LARGE;
}

static int race(Contest *contest, Job *trial, ConvConfig config, Error *error) {
    double seconds = 0;
    if (!rehearsal_begin(trial, error) ||
        !time_config(trial, contest->best_seconds, &seconds, error)) {
        return error->status == STATUS_UNSUPPORTED ? RANK_NOT_OFFERED : RANK_FAILED;
    }
    if (seconds >= MARGIN * contest->best_seconds) {
        return 0;
    }
    if (!arithmetic_probe(trial, &cudnn_routine, contest->finding, sizeof contest->finding,
                          error)) {
        return error->status == STATUS_UNSUPPORTED ? RANK_OTHER_ARITHMETIC : RANK_FAILED;
    }
    contest->best = config;
    contest->best_seconds = seconds;
    return 0;
}

// Fails only where the GPU itself has.
static bool try_config(Contest *contest, ConvConfig config, Error *error) {
    Job real = *contest->job;
    Job trial = real;
    Error obstacle;
    trial.shape = contest->shape;
    int rank = plan_config(contest, &real, config, &obstacle);
    rank = rank ? rank : plan_config(contest, &trial, config, &obstacle);
    rank = rank ? rank : race(contest, &trial, config, &obstacle);
    rank = rank && cudnn_blames_installation(obstacle.message) ? RANK_INSTALLATION : rank;
    const bool healthy = cuda_wait(real.device, error);
    rehearsal_end(&trial);
    cudnn_release(&trial);
    cudnn_release(&real);
    if (rank > contest->obstacle_rank) {
        contest->obstacle = obstacle;
        contest->obstacle_rank = rank;
    }
    return healthy;
}

static bool try_configs(Contest *contest, bool precedent, Error *error) {
    for (unsigned i = 0; i < 2 * CUDNN_ALGORITHMS; i++) {
        const ConvConfig config = {.algorithm = i / 2, .planar = i % 2 == 1};
        if (cudnn_config_is_precedent(contest->job, config) == precedent &&
            is_worth_trying(contest->job, config) && !try_config(contest, config, error)) {
            return false;
        }
    }
    return true;
}

// One call of the winner is affordable on a larger shape than many calls of them all.
static bool probe_at_length(Contest *contest, Error *error) {
    Job trial = *contest->job;
    trial.shape = rehearsal_shape(&trial, &cuda_of(trial.device)->card,
                                  (Allowance){PROBE_SECONDS, contest->room});
    if (shape_elements(&trial.shape) == shape_elements(&contest->shape)) {
        return true;
    }
    contest->shape = trial.shape;
    const bool ok =
        cudnn_config_plan(&trial, contest->best, error) && rehearsal_begin(&trial, error) &&
        arithmetic_probe(&trial, &cudnn_routine, contest->finding, sizeof contest->finding, error);
    rehearsal_end(&trial);
    cudnn_release(&trial);
    return ok;
}

static bool check_sizes(const ConvShape *c, Error *error) {
    const size_t h = c->pad_top + c->h + c->pad_bottom;
    const size_t w = c->pad_left + c->w + c->pad_right;
    // In order, so that a product is looked at only if its factors cannot have overflowed it.
    const size_t sizes[] = {h,
                            w,
                            c->n * c->c,
                            h * w,
                            c->n * c->c * h * w,
                            c->n * c->k * conv_out_h(c) * conv_out_w(c),
                            c->c / c->groups * c->k * c->r * c->s,
                            c->stride_h,
                            c->stride_w,
                            c->dilation_h,
                            c->dilation_w};
    return vendor_check_sizes("cuDNN", sizes, COUNT_OF(sizes), error);
}

bool cudnn_plan(Job *job, Error *error) {
    if (!check_sizes(&job->shape.conv, error) || !vendor_check_watchdog(job, error)) {
        return false;
    }
    Contest contest = {.job = job, .room = rehearsal_room(job->device), .best_seconds = INFINITY};
    contest.shape =
        rehearsal_shape(job, &cuda_of(job->device)->card, (Allowance){TRIAL_SECONDS, contest.room});
    // A baseline's way has no rival, unless it no longer serves.
    if (!try_configs(&contest, true, error) ||
        (isinf(contest.best_seconds) && !try_configs(&contest, false, error))) {
        return false;
    }
    if (isinf(contest.best_seconds)) {
        *error = contest.obstacle;
        return contest.obstacle_rank == RANK_NOT_OFFERED &&
               fail_as(error, error->status, "cuDNN has no algorithm for this shape in %s (%s)",
                       precisions[job->precision].name, error->message);
    }
    if (!probe_at_length(&contest, error) || !cudnn_config_plan(job, contest.best, error)) {
        return false;
    }
    rehearsal_record(job, &contest.shape, contest.finding);
    return true;
}
