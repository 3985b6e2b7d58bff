#include "predict/model.h"

#include "support/text.h"

#include <math.h>

enum {
    ALIGNMENT = 8,
    QR_LEAF_COLUMNS = 8,
    QR_SAMPLED_PANELS = 8
};

// Each column of a panel waits for a sum over the whole card. No measurement stands behind this.
#define QR_COLUMN_S 5e-6

static const double *constants_of(const Setting *setting) {
    return setting->constants->of[setting->lineage.architecture];
}

static Engine engine_of(const Setting *setting, Workload workload) {
    // By workload, on FMA units and on tensor cores.
    static const struct {
        Constant launch, efficiency, edge, latency;
    } choices[2][2] = {
        [WORKLOAD_GEMM] = {{GEMM_LAUNCH_US, GEMM_EFFICIENCY, EDGE, GEMM_LATENCY},
                           {GEMM_LAUNCH_US, TENSOR_GEMM_EFFICIENCY, TENSOR_EDGE, TENSOR_LATENCY}},
        [WORKLOAD_CONV] = {{CONV_LAUNCH_US, CONV_EFFICIENCY, EDGE, CONV_LATENCY},
                           {CONV_LAUNCH_US, TENSOR_CONV_EFFICIENCY, TENSOR_EDGE, TENSOR_LATENCY}},
    };
    const GpuSpec *gpu = setting->gpu;
    const Lineage lineage = setting->lineage;
    const Precision precision = setting->precision;
    const bool tensor = precisions[precision].needs_tensor_cores;
    const double *constants = constants_of(setting);
    const double sustained =
        lineage.kinship == KINSHIP_MEASURED ? setting->constants->clocks[lineage.card] : 1;
    const bool half2_gemm = precision == PRECISION_FP16 && workload == WORKLOAD_GEMM;
    const double efficiency = constants[choices[workload][tensor].efficiency] *
                              (precision == PRECISION_FP16 ? constants[HALF2_EFFICIENCY] : 1);
    return (Engine){.kernels = library_for(lineage, workload, precision)->kernels,
                    .multiprocessors = (size_t)gpu->multiprocessors,
                    .clock_hz = 1e6 * gpu->clock_mhz * sustained,
                    .rate = gpu->rates[precision] * efficiency,
                    .bytes_per_s = 1e9 * gpu->memory_gbps * constants[BANDWIDTH],
                    .l2_bytes = gpu->l2_bytes,
                    .element_bytes = (double)precision_bytes(precision),
                    .launch_s = 1e-6 * constants[choices[workload][tensor].launch],
                    .edge = constants[choices[workload][tensor].edge],
                    .block_cycles = constants[BLOCK_CYCLES],
                    .latency = constants[choices[workload][tensor].latency] *
                               (half2_gemm ? constants[HALF2_LATENCY] : 1),
                    .exposed = constants[EXPOSED]};
}

double model_operand_bytes(const Shape *shape, Precision precision) {
    return (double)shape_elements(shape) * (double)precision_bytes(precision);
}

static bool stays_in_l2(const Setting *setting, const Shape *shape) {
    return setting->cache == CACHE_WARM &&
           model_operand_bytes(shape, setting->precision) <= setting->gpu->l2_bytes;
}

bool model_unaligned(const Shape *shape, Precision precision) {
    size_t sizes = 0;
    if (shape->workload == WORKLOAD_GEMM) {
        sizes = shape->gemm.m | shape->gemm.k | (shape->gemm.transpose_b ? shape->gemm.n : 0);
    } else if (shape->workload == WORKLOAD_CONV) {
        sizes = shape->conv.c | shape->conv.k;
    }
    return precisions[precision].needs_tensor_cores && sizes % ALIGNMENT != 0;
}

// All but the product's sizes.
static Work work_of(const Setting *setting, const Shape *shape) {
    const OperandSizes sizes = shape_operands(shape);
    const double bytes = (double)precision_bytes(setting->precision);
    const bool unaligned = model_unaligned(shape, setting->precision);
    return (Work){.read_bytes = (double)(sizes.inputs[0] + sizes.inputs[1]) * bytes,
                  .written_bytes = (double)sizes.outputs[0] * bytes,
                  .read_cost = 1,
                  .arithmetic_cost = unaligned ? constants_of(setting)[UNALIGNED_COST] : 1,
                  .in_l2 = stays_in_l2(setting, shape)};
}

// ---- GEMM ----

static Estimate estimate_gemm(const Setting *setting, const Shape *shape) {
    const GemmShape *gemm = &shape->gemm;
    const Engine engine = engine_of(setting, WORKLOAD_GEMM);
    Work work = work_of(setting, shape);
    work.m = gemm->m;
    work.n = gemm->n;
    work.k = gemm->k;
    work.batch = gemm->batch;
    if (gemm->m == 1 || gemm->n == 1) {
        return tiling_none(&engine, &work);
    }
    work.read_cost = gemm->transpose_a ? constants_of(setting)[TRANSPOSED_COST] : 1;
    return tiling_best(&engine, &work);
}

// ---- Convolution ----

// F(2x2,3x3) in one kernel: 4 multiply-adds for each output and channel, where direct takes 9.
// A block computes patches of 4x8 pixels, after a first kernel has transformed the filters.
static Estimate fused_winograd(const Setting *setting, const Engine *engine, const ConvShape *conv,
                               Work work) {
    const double *constants = constants_of(setting);
    const double filters = (double)conv->c * (double)conv->k * engine->element_bytes;
    work.n = conv->n * round_up(conv_out_h(conv), 4) * round_up(conv_out_w(conv), 8);
    work.k = 4 * conv->c;
    work.arithmetic_cost /= constants[FUSED_EFFICIENCY];
    Estimate estimate = tiling_whole(engine, &work, (LibraryTile){32, 128});
    estimate.seconds += 1e-6 * constants[FUSED_SETUP_US] + (9 + 16) * filters / engine->bytes_per_s;
    estimate.workspace_bytes = 16 * filters;
    estimate.method = METHOD_FUSED_WINOGRAD;
    return estimate;
}

// F(4x4,3x3) takes 2.25, as 36 plain products. But three more kernels must transform the image,
// the filters and the output, all through memory.
static Estimate unfused_winograd(const Setting *setting, const Engine *engine,
                                 const ConvShape *conv, Work work) {
    const double plain_bytes = work.read_bytes + work.written_bytes;
    work.n = conv->n * divide_up(conv_out_h(conv), 4) * divide_up(conv_out_w(conv), 4);
    work.k = conv->c;
    work.batch = 36;
    work.read_bytes = 36 * (double)work.k * (double)(work.m + work.n) * engine->element_bytes;
    work.written_bytes = 36 * (double)work.m * (double)work.n * engine->element_bytes;
    work.in_l2 = false;
    Estimate estimate = tiling_best(engine, &work);
    estimate.workspace_bytes += work.read_bytes + work.written_bytes;
    estimate.launch_s += 3 * engine->launch_s;
    estimate.seconds += 3 * engine->launch_s + constants_of(setting)[TRANSFORM_COST] *
                                                   (plain_bytes + estimate.workspace_bytes) /
                                                   engine->bytes_per_s;
    estimate.method = METHOD_UNFUSED_WINOGRAD;
    return estimate;
}

static bool suits_winograd(const ConvShape *conv) {
    return conv->r == 3 && conv->s == 3 && conv->stride_h == 1 && conv->stride_w == 1 &&
           conv->dilation_h == 1 && conv->dilation_w == 1 && conv->groups == 1;
}

// `room` is NaN where the card's memory is unknown.
static Estimate faster(Estimate best, Estimate other, double room) {
    return other.seconds < best.seconds && !isgreater(other.workspace_bytes, room) ? other : best;
}

static Estimate estimate_conv(const Setting *setting, const Shape *shape) {
    const ConvShape *conv = &shape->conv;
    const Engine engine = engine_of(setting, WORKLOAD_CONV);
    Work work = work_of(setting, shape);
    work.m = conv->k / conv->groups;
    work.n = conv->n * conv_out_h(conv) * conv_out_w(conv);
    work.k = conv->r * conv->s * (conv->c / conv->groups);
    work.batch = conv->groups;
    // A stride beyond the filter skips whole rows of the image.
    const double skipped = fmax(0, 1 - (double)conv->r / (double)conv->stride_h);
    work.read_bytes -= skipped * (double)shape_operands(shape).inputs[0] * engine.element_bytes;
    if (conv->groups > 1 && conv->groups == conv->c) {
        return tiling_none(&engine, &work);
    }

    const double room = setting->gpu->memory_bytes - model_operand_bytes(shape, setting->precision);
    Estimate best = tiling_best(&engine, &work);
    if (suits_winograd(conv) && engine.kernels->fused_winograd) {
        best = faster(best, fused_winograd(setting, &engine, conv, work), room);
    }
    if (suits_winograd(conv) && engine.kernels->unfused_winograd) {
        best = faster(best, unfused_winograd(setting, &engine, conv, work), room);
    }
    return best;
}

// ---- QR ----

QrPlan model_qr_plan(const QrShape *shape, Precision precision) {
    const size_t width = qr_panel_width(shape);
    return (QrPlan){*shape, precision, width, min_size(width, QR_LEAF_COLUMNS)};
}

// One panel in fp32, and the update of the columns to its right.
static Estimate qr_step(const Setting *setting, size_t rows, size_t width, size_t trailing) {
    const double panel_bytes = (double)rows * (double)width * sizeof(float);
    // Each column reads and writes half of its leaf, and each level of the recursion the panel.
    const double leaf = (double)min_size(width, QR_LEAF_COLUMNS);
    const double passes = leaf + 2 * log2((double)width / leaf);
    Estimate step = {.launch_s = (double)width * QR_COLUMN_S};
    step.seconds =
        step.launch_s + passes * panel_bytes / engine_of(setting, WORKLOAD_GEMM).bytes_per_s;

    const GemmShape updates[] = {{width, trailing, rows, 1, true, false},
                                 {width, trailing, width, 1, true, false},
                                 {rows, trailing, width, 1, false, false}};
    for (size_t i = 0; trailing > 0 && i < COUNT_OF(updates); i++) {
        const Estimate update =
            estimate_gemm(setting, &(Shape){.workload = WORKLOAD_GEMM, .gemm = updates[i]});
        step.seconds += update.seconds;
        step.launch_s += update.launch_s;
    }
    return step;
}

// Neighbouring panels take much the same time, so one stands for each stretch of them.
static Estimate estimate_qr(const Setting *setting, const Shape *shape) {
    const QrShape *qr = &shape->qr;
    const QrPlan plan = model_qr_plan(qr, setting->precision);
    const size_t reflectors = min_size(qr->m, qr->n);
    const size_t panels = divide_up(reflectors, plan.panel_width);
    const size_t stretch = divide_up(panels, QR_SAMPLED_PANELS);
    Estimate total = {.flops = shape_flops(shape),
                      .workspace_bytes = (double)qr_workspace_bytes(&plan),
                      .method = METHOD_HOUSEHOLDER};
    for (size_t first = 0; first < panels; first += stretch) {
        const size_t count = min_size(stretch, panels - first);
        const size_t done = (first + (count - 1) / 2) * plan.panel_width;
        const size_t width = min_size(plan.panel_width, reflectors - done);
        const Estimate step = qr_step(setting, qr->m - done, width, qr->n - done - width);
        total.seconds += (double)count * step.seconds;
        total.launch_s += (double)count * step.launch_s;
    }
    return total;
}

// ---- Any workload ----

static double seconds_at_peak(const Setting *setting, double flops) {
    return flops / (1e9 * gpu_peak_gflops(setting->gpu, setting->precision));
}

Estimate model_estimate(const Setting *setting, const Shape *shape) {
    static Estimate (*const estimators[WORKLOAD_COUNT])(const Setting *, const Shape *) = {
        [WORKLOAD_GEMM] = estimate_gemm,
        [WORKLOAD_CONV] = estimate_conv,
        [WORKLOAD_QR] = estimate_qr};
    Estimate estimate = estimators[shape->workload](setting, shape);
    estimate.seconds =
        fmax(estimate.seconds, estimate.launch_s + seconds_at_peak(setting, estimate.flops));
    return estimate;
}

ModelParts model_parts(const Setting *setting, const Shape *shape, const Estimate *estimate) {
    const double running_s = estimate->seconds - estimate->launch_s;
    const double bytes_per_s =
        1e9 * setting->gpu->memory_gbps * (stays_in_l2(setting, shape) ? L2_SPEEDUP : 1);
    const double moving_s =
        fmin(running_s, model_operand_bytes(shape, setting->precision) / bytes_per_s);
    ModelParts parts = {.launch_s = estimate->launch_s,
                        .arithmetic_s = seconds_at_peak(setting, estimate->flops)};
    parts.memory_s = fmax(0, moving_s - parts.arithmetic_s);
    parts.lost_s = fmax(0, running_s - parts.arithmetic_s - parts.memory_s);
    return parts;
}

void model_describe(const Shape *shape, const Estimate *estimate, char *text, size_t size) {
    static const char *const methods[] = {
        [METHOD_TILES] = "",
        [METHOD_STREAMING] = "streaming, without tiles",
        [METHOD_FUSED_WINOGRAD] = "Winograd F(2x2,3x3), ",
        [METHOD_UNFUSED_WINOGRAD] = "Winograd F(4x4,3x3), ",
        [METHOD_HOUSEHOLDER] = "Householder",
    };
    text_copy(text, size, methods[estimate->method]);
    if (shape->workload == WORKLOAD_QR) {
        text_append(text, size, ", panel %zu", qr_panel_width(&shape->qr));
    }
    if (estimate->tile.rows > 0) {
        text_append(text, size, "tile %zux%zu", estimate->tile.rows, estimate->tile.columns);
    }
    if (estimate->splits > 1) {
        text_append(text, size, ", sums split %zu ways", estimate->splits);
    }
}
