#include "predict/model.h"

#include "emulate/emulate.h"
#include "support/text.h"

#include <math.h>

enum {
    ALIGNMENT = 8, // of an operand's rows, for tensor cores
    QR_SAMPLED_PANELS = 8,
    // The published shapes start here.
    FEWEST_MEASURED_FLOPS = 8000000,
    THINNEST_MEASURED = 8,
    SHALLOWEST_MEASURED = 512,
    FEWEST_MEASURED_IMAGES = 4
};

// Each column of a panel waits for a sum over the whole card. No measurement stands behind this.
#define QR_COLUMN_S 5e-6

// What multiplies in each precision that the model has constants for.
static const enum {
    UNITS_UNKNOWN,
    UNITS_FP32,
    UNITS_HALF2,
    UNITS_TENSOR
} units_of[PRECISION_COUNT] = {[PRECISION_FP32] = UNITS_FP32,
                               [PRECISION_FP16_ACC32] = UNITS_FP32,
                               [PRECISION_FP16] = UNITS_HALF2,
                               [PRECISION_TENSOR_ACC32] = UNITS_TENSOR,
                               [PRECISION_TENSOR_ACC16] = UNITS_TENSOR};

// The constants that GEMM's kernels and convolution's do not share.
typedef struct {
    ModelConstant launch, efficiency, tensor_efficiency, latency;
} KernelConstants;

static double constant(const ModelQuery *query, ModelConstant which) {
    return query->constants->of[query->calibration.architecture][which];
}

static KernelCosts costs_of(const ModelQuery *query, KernelConstants own) {
    const GpuSpec *gpu = query->gpu;
    const Calibration calibration = query->calibration;
    const bool tensor = units_of[query->precision] == UNITS_TENSOR;
    const bool half2 = units_of[query->precision] == UNITS_HALF2;
    const double sustained =
        calibration.basis == BASIS_SAME_CARD ? query->constants->clocks[calibration.card] : 1;
    const double efficiency = constant(query, tensor ? own.tensor_efficiency : own.efficiency) *
                              (half2 ? constant(query, HALF2_EFFICIENCY) : 1);
    return (KernelCosts){.kernels = query->library->kernels,
                         .multiprocessors = (size_t)gpu->multiprocessors,
                         .clock_hz = 1e6 * gpu->clock_mhz * sustained,
                         .rate = gpu->rates[query->precision] * efficiency,
                         .bytes_per_s = 1e9 * gpu->memory_gbps * constant(query, BANDWIDTH),
                         .l2_bytes = gpu->l2_bytes,
                         .element_bytes = (double)precision_bytes(query->precision),
                         .launch_s = 1e-6 * constant(query, own.launch),
                         .edge = constant(query, tensor ? TENSOR_EDGE : EDGE),
                         .block_cycles = constant(query, BLOCK_CYCLES),
                         .latency = constant(query, tensor ? TENSOR_LATENCY : own.latency),
                         .exposed = constant(query, EXPOSED)};
}

double model_operand_bytes(const ModelQuery *query) {
    return (double)shape_bytes(&query->shape, query->precision);
}

static bool stays_in_l2(const ModelQuery *query) {
    return query->cache == CACHE_WARM && model_operand_bytes(query) <= query->gpu->l2_bytes;
}

// `sizes` are or-ed together.
static bool is_unaligned(const ModelQuery *query, size_t sizes) {
    return units_of[query->precision] == UNITS_TENSOR && sizes % ALIGNMENT != 0;
}

static bool lacks_narrow_tile(const ModelQuery *query, size_t side) {
    return side > 1 && side < query->library->kernels->least_side;
}

static ProductWork work_of(const ModelQuery *query, GemmShape product, bool unaligned) {
    const OperandSizes sizes = shape_operands(&query->shape);
    const double bytes = (double)precision_bytes(query->precision);
    return (ProductWork){product.m,
                         product.n,
                         product.k,
                         product.batch,
                         .read_bytes = (double)(sizes.inputs[0] + sizes.inputs[1]) * bytes,
                         .written_bytes = (double)sizes.outputs[0] * bytes,
                         .read_cost = 1,
                         .arithmetic_cost = unaligned ? constant(query, UNALIGNED_COST) : 1,
                         .in_l2 = stays_in_l2(query)};
}

// ---- GEMM ----

static KernelCosts gemm_costs(const ModelQuery *query) {
    KernelCosts costs = costs_of(query, (KernelConstants){GEMM_LAUNCH_US, GEMM_EFFICIENCY,
                                                          TENSOR_GEMM_EFFICIENCY, GEMM_LATENCY});
    costs.latency *= units_of[query->precision] == UNITS_HALF2 ? constant(query, HALF2_LATENCY) : 1;
    return costs;
}

static const char *unmeasured_gemm(const GemmShape *gemm, Calibration calibration, bool unaligned) {
    if (gemm->batch > 1) {
        return "batched GEMM";
    }
    if (min_size(gemm->m, gemm->n) < THINNEST_MEASURED || gemm->k < SHALLOWEST_MEASURED) {
        return "so thin a product";
    }
    if (gemm->k > ORDINARY_MEASURED_K && gemm->k < DEEP_MEASURED_K) {
        return "sums of this length";
    }
    const bool v100 =
        calibration.basis == BASIS_SAME_CARD && calibration.architecture == ARCHITECTURE_VOLTA;
    return unaligned && !v100 ? "its tensor cores on sizes that are no multiple of 8" : NULL;
}

static TimeEstimate estimate_gemm(const ModelQuery *query) {
    const GemmShape *gemm = &query->shape.gemm;
    const KernelCosts costs = gemm_costs(query);
    const size_t side = min_size(gemm->m, gemm->n);
    const bool unaligned =
        is_unaligned(query, gemm->m | gemm->k | (gemm->transpose_b ? gemm->n : 0));
    ProductWork work = work_of(query, *gemm, unaligned);
    work.read_cost = gemm->transpose_a && side > 1 ? constant(query, TRANSPOSED_COST) : 1;
    return (TimeEstimate){.time = (side > 1 ? tiling_best : tiling_none)(&costs, &work),
                          .unmeasured = unmeasured_gemm(gemm, query->calibration, unaligned),
                          .lacks_narrow_tile = lacks_narrow_tile(query, side),
                          .misses_tensor_cores = unaligned};
}

// ---- Convolution ----

// F(2x2,3x3) in one kernel: 4 multiply-adds for each output and channel, where direct takes 9.
// A block computes patches of 4x8 pixels, after a first kernel has transformed the filters.
static ProductTime fused_winograd(const ModelQuery *query, const KernelCosts *costs,
                                  ProductWork work) {
    const ConvShape *conv = &query->shape.conv;
    const double filters = (double)conv->c * (double)conv->k * costs->element_bytes;
    work.n = conv->n * round_up(conv_out_h(conv), 4) * round_up(conv_out_w(conv), 8);
    work.k = 4 * conv->c;
    work.arithmetic_cost /= constant(query, FUSED_EFFICIENCY);
    ProductTime time = tiling_with(costs, &work, (LibraryTile){32, 128}, 1, work.k);
    time.seconds +=
        1e-6 * constant(query, FUSED_SETUP_US) + (9 + 16) * filters / costs->bytes_per_s;
    time.workspace_bytes = 16 * filters;
    return time;
}

// F(4x4,3x3) takes 2.25, as 36 plain products. But three more kernels must transform the image,
// the filters and the output, all through memory.
static ProductTime unfused_winograd(const ModelQuery *query, const KernelCosts *costs,
                                    ProductWork work) {
    const ConvShape *conv = &query->shape.conv;
    const double plain_bytes = work.read_bytes + work.written_bytes;
    work.n = conv->n * divide_up(conv_out_h(conv), 4) * divide_up(conv_out_w(conv), 4);
    work.k = conv->c;
    work.batch = 36;
    work.read_bytes = 36 * (double)work.k * (double)(work.m + work.n) * costs->element_bytes;
    work.written_bytes = 36 * (double)work.m * (double)work.n * costs->element_bytes;
    work.in_l2 = false;
    ProductTime time = tiling_best(costs, &work);
    time.workspace_bytes += work.read_bytes + work.written_bytes;
    time.launch_s += 3 * costs->launch_s;
    time.seconds += 3 * costs->launch_s + constant(query, TRANSFORM_COST) *
                                              (plain_bytes + time.workspace_bytes) /
                                              costs->bytes_per_s;
    return time;
}

// The room is NaN where the card's memory is unknown.
static void take_if_faster(const ModelQuery *query, const char *winograd, ProductTime time,
                           TimeEstimate *best) {
    const double room = query->gpu->memory_bytes - model_operand_bytes(query);
    if (time.seconds < best->time.seconds && !isgreater(time.workspace_bytes, room)) {
        best->time = time;
        best->winograd = winograd;
    }
}

static TimeEstimate estimate_conv(const ModelQuery *query) {
    const ConvShape *conv = &query->shape.conv;
    const KernelCosts costs =
        costs_of(query, (KernelConstants){CONV_LAUNCH_US, CONV_EFFICIENCY, TENSOR_CONV_EFFICIENCY,
                                          CONV_LATENCY});
    const bool unaligned = is_unaligned(query, conv->c | conv->k);
    const GemmShape product = {.m = conv->k / conv->groups,
                               .n = conv->n * conv_out_h(conv) * conv_out_w(conv),
                               .k = shape_depth(&query->shape),
                               .batch = conv->groups};
    ProductWork work = work_of(query, product, unaligned);
    // A stride beyond the filter skips whole rows of the image.
    const double skipped = fmax(0, 1 - (double)conv->r / (double)conv->stride_h);
    work.read_bytes -=
        skipped * (double)shape_operands(&query->shape).inputs[0] * costs.element_bytes;

    const bool depthwise = conv->groups > 1 && conv->groups == conv->c;
    TimeEstimate best = {.time = (depthwise ? tiling_none : tiling_best)(&costs, &work)};
    if (conv->groups > 1 || conv->dilation_h > 1 || conv->dilation_w > 1) {
        best.unmeasured = "grouped or dilated convolution";
        return best;
    }
    if (conv->n < FEWEST_MEASURED_IMAGES) {
        best.unmeasured = "so few images";
    } else if (unaligned) {
        best.unmeasured = "tensor cores on channels that are no multiple of 8";
    }
    const bool suits = conv->r == 3 && conv->s == 3 && conv->stride_h == 1 && conv->stride_w == 1;
    if (suits && costs.kernels->fused_winograd) {
        take_if_faster(query, "F(2x2,3x3)", fused_winograd(query, &costs, work), &best);
    }
    if (suits && costs.kernels->unfused_winograd) {
        take_if_faster(query, "F(4x4,3x3)", unfused_winograd(query, &costs, work), &best);
    }
    return best;
}

// ---- QR ----

// One panel in fp32, and the update of the columns to its right.
static ProductTime qr_step(ModelQuery query, size_t rows, size_t width, size_t trailing) {
    const double panel_bytes = (double)rows * (double)width * sizeof(float);
    // Each column reads and writes half of its leaf, and each level of the recursion the panel.
    const double leaf = (double)min_size(width, EMULATED_LEAF_COLUMNS);
    const double passes = leaf + 2 * log2((double)width / leaf);
    ProductTime step = {.launch_s = (double)width * QR_COLUMN_S};
    step.seconds = step.launch_s + passes * panel_bytes / gemm_costs(&query).bytes_per_s;

    const GemmShape updates[] = {{width, trailing, rows, 1, true, false},
                                 {width, trailing, width, 1, true, false},
                                 {rows, trailing, width, 1, false, false}};
    for (size_t i = 0; trailing > 0 && i < COUNT_OF(updates); i++) {
        query.shape = (Shape){.workload = WORKLOAD_GEMM, .gemm = updates[i]};
        const ProductTime update = estimate_gemm(&query).time;
        step.seconds += update.seconds;
        step.launch_s += update.launch_s;
    }
    return step;
}

// Neighbouring panels take much the same time, so one stands for each stretch of them.
static TimeEstimate estimate_qr(const ModelQuery *query) {
    const QrShape *qr = &query->shape.qr;
    const QrPlan plan = emulated_qr_plan(qr, query->precision);
    const size_t reflectors = min_size(qr->m, qr->n);
    const size_t panels = divide_up(reflectors, plan.panel_width);
    const size_t stretch = divide_up(panels, QR_SAMPLED_PANELS);
    ProductTime total = {.flops = shape_flops(&query->shape),
                         .workspace_bytes = (double)qr_workspace_bytes(&plan)};
    for (size_t first = 0; first < panels; first += stretch) {
        const size_t count = min_size(stretch, panels - first);
        const size_t done = (first + (count - 1) / 2) * plan.panel_width;
        const size_t width = min_size(plan.panel_width, reflectors - done);
        const ProductTime step = qr_step(*query, qr->m - done, width, qr->n - done - width);
        total.seconds += (double)count * step.seconds;
        total.launch_s += (double)count * step.launch_s;
    }
    return (TimeEstimate){.time = total,
                          .panel_width = plan.panel_width,
                          .lacks_narrow_tile = lacks_narrow_tile(query, plan.panel_width)};
}

// ---- Any workload ----

static const struct {
    TimeEstimate (*estimate)(const ModelQuery *query);
    Workload library;       // whose published libraries serve it
    CaseClass small, large; // whose intervals do
} models[WORKLOAD_COUNT] = {
    [WORKLOAD_GEMM] = {estimate_gemm, WORKLOAD_GEMM, CLASS_SMALL_GEMM, CLASS_LARGE_GEMM},
    [WORKLOAD_CONV] = {estimate_conv, WORKLOAD_CONV, CLASS_CONV, CLASS_CONV},
    [WORKLOAD_QR] = {estimate_qr, WORKLOAD_GEMM, CLASS_SMALL_GEMM, CLASS_LARGE_GEMM}};

bool model_covers(const GpuSpec *gpu, Workload workload, Precision precision, Error *error) {
    if (units_of[precision] == UNITS_UNKNOWN) {
        return fail_because(error, REASON_NO_PRECISION, "the model does not cover %s",
                            precisions[precision].name);
    }
    if (!models[workload].estimate) {
        return fail_because(error, REASON_NO_WORKLOAD, "the model does not cover %s",
                            workloads[workload]->title);
    }
    if (gpu->rates[precision] > 0) {
        return true;
    }
    if (units_of[precision] != UNITS_TENSOR) {
        return fail_because(error, REASON_NO_PRECISION, "this card has no half arithmetic");
    }
    return fail_because(error, REASON_NO_PRECISION,
                        gpu_has_tensor_cores(gpu)
                            ? "this card has no tensor cores that sum in this format"
                            : "this card has no tensor cores");
}

const PublishedLibrary *model_library(const ModelQuery *query, Precision precision) {
    return library_for(query->calibration, models[query->shape.workload].library, precision);
}

CaseClass model_class(const Shape *shape) {
    return shape_flops(shape) > 1e10 ? models[shape->workload].large
                                     : models[shape->workload].small;
}

static double seconds_at_peak(const ModelQuery *query, double flops) {
    return flops / (1e9 * gpu_peak_gflops(query->gpu, query->precision));
}

TimeEstimate model_estimate(const ModelQuery *query) {
    TimeEstimate estimate = models[query->shape.workload].estimate(query);
    ProductTime *time = &estimate.time;
    time->seconds = fmax(time->seconds, time->launch_s + seconds_at_peak(query, time->flops));
    if (shape_flops(&query->shape) < FEWEST_MEASURED_FLOPS) {
        estimate.unmeasured = "so small a case";
    } else if (query->cache == CACHE_COLD && model_operand_bytes(query) <= query->gpu->l2_bytes) {
        estimate.unmeasured = "a cold cache";
    }
    return estimate;
}

ModelParts model_parts(const ModelQuery *query, const ProductTime *time) {
    const double running_s = time->seconds - time->launch_s;
    const double bytes_per_s =
        1e9 * query->gpu->memory_gbps * (stays_in_l2(query) ? L2_SPEEDUP : 1);
    const double moving_s = fmin(running_s, model_operand_bytes(query) / bytes_per_s);
    ModelParts parts = {.launch_s = time->launch_s,
                        .arithmetic_s = seconds_at_peak(query, time->flops)};
    parts.memory_s = fmax(0, moving_s - parts.arithmetic_s);
    parts.lost_s = fmax(0, running_s - parts.arithmetic_s - parts.memory_s);
    return parts;
}

void model_describe(const TimeEstimate *estimate, char *text, size_t size) {
    const LibraryTile tile = estimate->time.tile;
    if (estimate->panel_width > 0) {
        text_format(text, size, "Householder, panel %zu", estimate->panel_width);
    } else if (estimate->winograd) {
        text_format(text, size, "Winograd %s, tile %zux%zu", estimate->winograd, tile.rows,
                    tile.columns);
    } else if (tile.rows > 0) {
        text_format(text, size, "tile %zux%zu", tile.rows, tile.columns);
    } else {
        text_copy(text, size, "streaming, without tiles");
    }
    if (estimate->time.splits > 1) {
        text_append(text, size, ", sums split %zu ways", estimate->time.splits);
    }
}
