#include "predict/predict.h"

#include "emulate/emulate.h"
#include "predict/trust.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>

// The distinct arithmetics of a case's rows. Cards differ only in their tensor cores.
typedef struct {
    Emulation emulations[PRECISION_COUNT * TENSOR_CORE_COUNT];
    size_t count;
} Emulations;

typedef struct {
    Row row;
    const Emulation *emulation; // NULL where none is wanted
    const char *departure;      // how the timed algorithm differs from the emulated one, or NULL
} Draft;

static Row blank_row(const Case *subject, const Setting *setting) {
    const GpuSpec *gpu = setting->gpu;
    const double peak = gpu_peak_gflops(gpu, setting->precision);
    const PublishedLibrary *library =
        library_for(setting->lineage, subject->problem.shape.workload, setting->precision);
    return (Row){.source = SOURCE_MODELLED,
                 .run_id = "",
                 .backend = "cuda",
                 .device_id = gpu->name,
                 .device = gpu->name,
                 .device_name = gpu->device,
                 .impl = "model",
                 .subject = *subject,
                 .precision = setting->precision,
                 .cache = setting->cache,
                 .threads = NAN,
                 .result = result_empty(),
                 .peak_gflops = peak > 0 ? peak : NAN,
                 .peak_gbps = gpu->memory_gbps,
                 .device_memory_bytes = gpu->memory_bytes,
                 .timestamp = "",
                 .host = "",
                 .system = "",
                 .version = "",
                 .driver = "",
                 .library = peak > 0 ? library_label(library, setting->lineage) : "",
                 .device_notes = gpu->notes,
                 .command = "",
                 .baseline = ""};
}

static bool supports(const GpuSpec *gpu, Precision precision, Error *outcome) {
    if (gpu->rates[precision] > 0) {
        return true;
    }
    if (!precisions[precision].needs_tensor_cores) {
        return fail_because(outcome, REASON_NO_PRECISION, "this card has no half arithmetic");
    }
    const bool has_cores =
        gpu->rates[PRECISION_TENSOR_ACC32] + gpu->rates[PRECISION_TENSOR_ACC16] > 0;
    return fail_because(outcome, REASON_NO_PRECISION, "this card has no tensor cores%s",
                        has_cores ? " that sum in this format" : "");
}

static bool fits(const GpuSpec *gpu, double bytes, Error *outcome) {
    return !isgreater(bytes, gpu->memory_bytes) ||
           fail_as(outcome, STATUS_OUT_OF_MEMORY, "it needs %s, and the card has %s",
                   text_bytes(bytes).text, text_bytes(gpu->memory_bytes).text);
}

static bool is_winograd(const Estimate *estimate) {
    return estimate->method == METHOD_FUSED_WINOGRAD || estimate->method == METHOD_UNFUSED_WINOGRAD;
}

static const char *departure_of(const Setting *setting, const Shape *shape,
                                const Estimate *estimate) {
    if (is_winograd(estimate)) {
        return "the error is that of direct sums, and Winograd's is larger";
    }
    if (shape->workload == WORKLOAD_GEMM && model_unaligned(shape, setting->precision)) {
        return "the error is still that of tensor cores that sum in order";
    }
    return estimate->splits > 1
               ? "the error is that of sums in order, and split ones usually err less"
               : NULL;
}

// False where the row has no time.
static bool add_time(const Setting *setting, const Shape *shape, Draft *draft) {
    Result *result = &draft->row.result;
    const double operand_bytes = model_operand_bytes(shape, setting->precision);
    if (!supports(setting->gpu, setting->precision, &result->outcome)) {
        return false;
    }
    result->arithmetic = ARITHMETIC_NATIVE;
    const Estimate estimate = model_estimate(setting, shape);
    if (!fits(setting->gpu, operand_bytes + estimate.workspace_bytes, &result->outcome)) {
        return false;
    }
    const Interval interval = trust_interval(setting, shape, &estimate, &result->outcome);
    result->timing.median_s = estimate.seconds;
    result->timing.low_s = estimate.seconds * interval.low;
    result->timing.high_s = estimate.seconds * interval.high;
    result->model = model_parts(setting, shape, &estimate);
    result->workspace_bytes = estimate.workspace_bytes;
    result->memory_bytes = operand_bytes + estimate.workspace_bytes;
    model_describe(shape, &estimate, result->algorithm, sizeof result->algorithm);
    result->exactness = is_winograd(&estimate) ? EXACTNESS_INEXACT : EXACTNESS_EXACT;
    draft->departure = departure_of(setting, shape, &estimate);
    return true;
}

// The case is there for its error alone.
static void drop_time(Draft *draft) {
    Result *result = &draft->row.result;
    const Result empty = result_empty();
    result->outcome = empty.outcome;
    result->timing = empty.timing;
    result->model = empty.model;
}

static const Emulation *request(Emulations *wanted, const GpuSpec *gpu, Precision precision) {
    const TensorCore *core =
        precisions[precision].needs_tensor_cores ? tensor_core_of(gpu->capability) : NULL;
    for (Emulation *known = wanted->emulations; known < wanted->emulations + wanted->count;
         known++) {
        if (known->how.precision == precision && known->how.core == core) {
            return known;
        }
    }
    wanted->emulations[wanted->count] =
        (Emulation){.how = {precision, core}, .accuracy = result_empty().accuracy};
    return &wanted->emulations[wanted->count++];
}

// What the emulation has to say comes first, as it may be why the row is not ok.
static void add_error(Draft *draft) {
    Result *result = &draft->row.result;
    const Error about_time = result->outcome;
    result->accuracy = draft->emulation->accuracy;
    result->outcome = draft->emulation->outcome;
    if (*about_time.message) {
        reason_add(&result->outcome, about_time.message);
    }
    if (about_time.code != REASON_GENERAL && result->outcome.status == STATUS_OK) {
        result->outcome.code = about_time.code;
    }
    if (isnan(result->accuracy.error)) {
        return;
    }
    if (draft->departure) {
        reason_add(&result->outcome, draft->departure);
    }
    if (draft->emulation->how.core == &tensor_cores[TENSOR_CORE_TURING]) {
        reason_add(&result->outcome, "the emulation of Turing is not checked against hardware");
    }
}

bool predict_case(const Case *subject, unsigned mask, Cache cache, const GpuList *cards,
                  bool with_error, TakePrediction take, void *context, Error *error) {
    const Problem *problem = &subject->problem;
    const Constants *constants = constants_builtin(error);
    Draft *drafts =
        constants ? allocate(cards->count * PRECISION_COUNT, sizeof *drafts, error) : NULL;
    if (!drafts) {
        return false;
    }
    Emulations wanted;
    wanted.count = 0;
    size_t count = 0;
    for (const GpuSpec *gpu = cards->gpus; gpu < cards->gpus + cards->count; gpu++) {
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (mask >> precision & 1) {
                const Setting setting = {constants, gpu, lineage_of(gpu), precision, cache};
                Draft *draft = &drafts[count++];
                draft->row = blank_row(subject, &setting);
                const bool runs = add_time(&setting, &problem->shape, draft);
                if (runs && case_checks_a_layer(subject)) {
                    drop_time(draft);
                }
                draft->emulation = runs && with_error ? request(&wanted, gpu, precision) : NULL;
            }
        }
    }
    bool ok = wanted.count == 0 ||
              (problem->shape.workload == WORKLOAD_QR ? emulate_qr : emulate_product)(
                  problem, wanted.emulations, wanted.count, error);
    for (size_t i = 0; ok && i < count; i++) {
        if (drafts[i].emulation) {
            add_error(&drafts[i]);
        } else if (drafts[i].row.result.outcome.status == STATUS_OK) {
            Error *reason = &drafts[i].row.result.outcome;
            reason_add(reason, "the error is left empty: --no-error");
            reason->code = reason->code == REASON_GENERAL ? REASON_NO_ERROR : reason->code;
        }
        ok = take(context, &drafts[i].row, error);
    }
    free(drafts);
    return ok;
}
