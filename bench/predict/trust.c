#include "predict/trust.h"

#include "support/text.h"

#include <math.h>
#include <string.h>

// No residuals exist for these, so they are judgements: factors that 90% of such cases keep to.
#define UNMEASURED_CLOCK 1.05
#define UNMEASURED_PRECISION 1.3
#define UNMEASURED_SHAPE 1.6
#define UNMEASURED_WORKLOAD 3.0
#define JETSON_LAUNCH 5.0 // over a desktop's, at most: a slow CPU starts the kernels

// Pascal's GeForce cards run above their boost clock: published GEMMs reach 1.032 times the peak.
#define GEFORCE_PASCAL_BOOST 1.04

// The published shapes start here.
#define FEWEST_MEASURED_FLOPS 8e6
enum {
    THINNEST_MEASURED = 8,
    SHALLOWEST_MEASURED = 512,
    FEWEST_MEASURED_IMAGES = 4
};

void reason_add(Error *reason, const char *clause) {
    text_append(reason->message, sizeof reason->message, "%s%s", *reason->message ? "; " : "",
                clause);
}

// Independent doubts add in quadrature.
static Interval widen(Interval interval, double factor) {
    return (Interval){exp(-hypot(log(interval.low), log(factor))),
                      exp(hypot(log(interval.high), log(factor)))};
}

static Interval cover(Interval a, Interval b) {
    return (Interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

// What sets the case apart from all that were measured, or NULL.
static const char *unmeasured_kind(const Setting *setting, const Shape *shape) {
    if (shape_flops(shape) < FEWEST_MEASURED_FLOPS) {
        return "so small a case";
    }
    if (setting->cache == CACHE_COLD &&
        model_operand_bytes(shape, setting->precision) <= setting->gpu->l2_bytes) {
        return "a cold cache";
    }
    const bool unaligned = model_unaligned(shape, setting->precision);
    if (shape->workload == WORKLOAD_CONV) {
        const ConvShape *conv = &shape->conv;
        if (conv->groups > 1 || conv->dilation_h > 1 || conv->dilation_w > 1) {
            return "grouped or dilated convolution";
        }
        if (conv->n < FEWEST_MEASURED_IMAGES) {
            return "so few images";
        }
        return unaligned ? "tensor cores on channels that are no multiple of 8" : NULL;
    }
    const GemmShape *gemm = &shape->gemm;
    if (gemm->batch > 1) {
        return "batched GEMM";
    }
    if (min_size(gemm->m, gemm->n) < THINNEST_MEASURED || gemm->k < SHALLOWEST_MEASURED) {
        return "so thin a product";
    }
    if (gemm->k > ORDINARY_MEASURED_K && gemm->k < DEEP_MEASURED_K) {
        return "sums of this length";
    }
    const bool v100 = setting->lineage.kinship == KINSHIP_MEASURED &&
                      setting->lineage.architecture == ARCHITECTURE_VOLTA;
    return unaligned && !v100 ? "its tensor cores on sizes that are no multiple of 8" : NULL;
}

static bool lacks_a_tile(const Repertoire *kernels, const Shape *shape) {
    if (shape->workload == WORKLOAD_CONV || kernels->least_side == 0) {
        return false;
    }
    const size_t side = shape->workload == WORKLOAD_QR ? qr_panel_width(&shape->qr)
                                                       : min_size(shape->gemm.m, shape->gemm.n);
    return side > 1 && side < kernels->least_side;
}

static void add_caveats(const Setting *setting, const Shape *shape, const PublishedLibrary *library,
                        Error *reason) {
    if (lacks_a_tile(library->kernels, shape)) {
        reason_add(reason, "this library has no narrow tile for it, and a newer one may be faster");
    }
    if (shape->workload == WORKLOAD_GEMM && model_unaligned(shape, setting->precision)) {
        reason_add(reason,
                   "a size is no multiple of 8, which keeps cuBLAS 10 off the tensor cores");
    }
    const PublishedLibrary *baseline =
        library_for(setting->lineage, shape->workload, PRECISION_FP32);
    if (strcmp(baseline->name, library->name) != 0) {
        char clause[96];
        text_format(clause, sizeof clause, "a speedup mixes two libraries, as fp32's time is %s's",
                    baseline->name);
        reason_add(reason, clause);
    }
    if (*setting->gpu->unverified) {
        char clause[sizeof setting->gpu->unverified + 32];
        text_format(clause, sizeof clause, "no source confirms its %s", setting->gpu->unverified);
        reason_add(reason, clause);
    }
}

static bool is_jetson(const GpuSpec *gpu) {
    return gpu->capability == 53 || gpu->capability == 62 || gpu->capability == 72 ||
           gpu->capability == 87;
}

double trust_least_seconds(const Setting *setting, const Shape *shape, const Estimate *estimate) {
    const GpuSpec *gpu = setting->gpu;
    const bool geforce_pascal = gpu->capability == architectures[ARCHITECTURE_GP10X].capability &&
                                !strcasestr(gpu->device, "tesla");
    return model_parts(setting, shape, estimate).arithmetic_s /
           (geforce_pascal ? GEFORCE_PASCAL_BOOST : 1);
}

Interval trust_interval(const Setting *setting, const Shape *shape, const Estimate *estimate,
                        Error *reason) {
    const Constants *constants = setting->constants;
    const Lineage lineage = setting->lineage;
    const PublishedLibrary *library = library_for(lineage, shape->workload, setting->precision);
    const CaseClass class = case_class_of(shape);
    const char *missing[4];
    size_t count = 0;
    char card[96];

    Interval interval = constants->new_shape[lineage.architecture][class];
    if (!library_ran_on(library, lineage)) {
        interval = cover(interval, constants->new_card[class]);
        if (lineage.kinship == KINSHIP_NONE) {
            interval = cover(interval, constants->new_architecture[class]);
        }
        interval = widen(interval, UNMEASURED_CLOCK);
        text_format(card, sizeof card, "%s card (the constants are those of %s)",
                    lineage.kinship == KINSHIP_MEASURED ? "convolution on this" : "this",
                    architectures[lineage.architecture].name);
        missing[count++] = card;
    }
    if (!(library->precisions >> setting->precision & 1)) {
        interval = widen(interval, UNMEASURED_PRECISION);
        missing[count++] = precisions[setting->precision].name;
    }
    const bool is_qr = shape->workload == WORKLOAD_QR;
    const char *kind = is_qr ? "QR" : unmeasured_kind(setting, shape);
    if (kind) {
        interval = widen(interval, is_qr ? UNMEASURED_WORKLOAD : UNMEASURED_SHAPE);
        missing[count++] = kind;
    }
    if (is_jetson(setting->gpu)) {
        interval.high += (JETSON_LAUNCH - 1) * estimate->launch_s / estimate->seconds;
        missing[count++] = "a Jetson's launch cost";
    }
    interval.low =
        fmax(interval.low, trust_least_seconds(setting, shape, estimate) / estimate->seconds);

    if (count > 0) {
        reason_add(reason, "the interval is wider, as no measurement of this library backs");
        reason->code = REASON_WIDER_INTERVAL;
    }
    for (size_t i = 0; i < count; i++) {
        text_append(reason->message, sizeof reason->message, "%s %s", i > 0 ? " or" : "",
                    missing[i]);
    }
    add_caveats(setting, shape, library, reason);
    return interval;
}
