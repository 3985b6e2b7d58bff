#include "results/columns.h"

#include "results/column_kinds.h"

#include <string.h>

static const char *const inexact_names[EXACTNESS_COUNT] = {"", "false", "true"};

static double schema(const Row *row) {
    (void)row;
    return RESULTS_SCHEMA;
}

static double flops(const Row *row) {
    return shape_flops(&row->subject.problem.shape);
}

#define AT(member) .offset = offsetof(Row, member), .size = sizeof(((Row *)0)->member)
#define ONE_OF(list) .names = (list), .name_count = COUNT_OF(list)
#define REQUIRED .required = true

const CsvColumn columns[] = {
    {"schema", &kind_whole, .derive = schema},
    {"source", &kind_name, AT(source), ONE_OF(source_names), REQUIRED},
    {"run_id", &kind_text, AT(run_id)},
    {"backend", &kind_text, AT(backend), REQUIRED},
    {"device_id", &kind_text, AT(device_id), REQUIRED},
    {"device", &kind_text, AT(device), REQUIRED},
    {"impl", &kind_text, AT(impl), REQUIRED},
    {"workload", &kind_workload, AT(subject.problem.shape.workload), REQUIRED},
    {"shape", &kind_shape, AT(subject.problem.shape), REQUIRED},
    {"label", &kind_text, AT(subject.label)},
    {"count", &kind_integer, AT(subject.count)},
    {"inputs", &kind_name, AT(subject.problem.inputs), ONE_OF(inputs_names), REQUIRED},
    {"scale", &kind_exact, AT(subject.problem.scale), REQUIRED},
    {"seed", &kind_integer, AT(subject.problem.seed), REQUIRED},
    {"operands", &kind_text, AT(subject.operands)},
    {"precision", &kind_precision, AT(precision), REQUIRED},
    {"cache", &kind_name, AT(cache), ONE_OF(cache_names), REQUIRED},
    {"threads", &kind_whole, AT(threads)},
    {"arithmetic", &kind_name, AT(result.arithmetic), ONE_OF(arithmetic_names), REQUIRED},
    {"status", &kind_name, AT(result.outcome.status), ONE_OF(status_names), REQUIRED},
    {"reason", &kind_chars, AT(result.outcome.message)},
    {"samples", &kind_whole, AT(result.timing.samples)},
    {"time_s", &kind_measure, AT(result.timing.median_s), REQUIRED},
    {"time_low_s", &kind_measure, AT(result.timing.low_s)},
    {"time_high_s", &kind_measure, AT(result.timing.high_s)},
    {"noise", &kind_measure, AT(result.timing.noise)},
    {"stop_reason", &kind_name, AT(result.timing.stop), ONE_OF(stop_names)},
    {"flops", &kind_whole, .derive = flops},
    {"bytes", &kind_whole, .derive = row_bytes},
    {"gflops", &kind_measure, .derive = row_gflops},
    {"peak_gflops", &kind_measure, AT(peak_gflops)},
    {"peak_gbps", &kind_measure, AT(peak_gbps)},
    {"memory_bytes", &kind_whole, AT(result.memory_bytes)},
    {"workspace_bytes", &kind_whole, AT(result.workspace_bytes)},
    {"context_bytes", &kind_whole, AT(result.context_bytes)},
    {"error", &kind_measure, AT(result.accuracy.error), REQUIRED},
    {"error_inputs", &kind_measure, AT(result.accuracy.error_inputs)},
    {"error_arithmetic", &kind_measure, AT(result.accuracy.error_arithmetic)},
    {"error_max", &kind_measure, AT(result.accuracy.error_max)},
    {"orthogonality", &kind_measure, AT(result.accuracy.orthogonality)},
    {"nonfinite", &kind_whole, AT(result.accuracy.nonfinite)},
    {"checked", &kind_whole, AT(result.accuracy.checked)},
    {"clock_mhz", &kind_whole, AT(result.conditions.clock_mhz)},
    {"memory_clock_mhz", &kind_whole, AT(result.conditions.memory_clock_mhz)},
    {"temperature_c", &kind_measure, AT(result.conditions.temperature_c)},
    {"throttle", &kind_chars, AT(result.conditions.throttle)},
    {"other_processes", &kind_whole, AT(result.conditions.other_processes)},
    {"energy_j", &kind_measure, AT(result.conditions.energy_j)},
    {"model_launch_s", &kind_measure, AT(result.model.launch_s)},
    {"model_memory_s", &kind_measure, AT(result.model.memory_s)},
    {"model_arithmetic_s", &kind_measure, AT(result.model.arithmetic_s)},
    {"model_lost_s", &kind_measure, AT(result.model.lost_s)},
    {"algorithm", &kind_chars, AT(result.algorithm)},
    {"device_notes", &kind_text, AT(device_notes)},
    {"timestamp", &kind_text, AT(timestamp)},
    {"host", &kind_text, AT(host)},
    {"system", &kind_text, AT(system)},
    {"version", &kind_text, AT(version)},
    {"driver", &kind_text, AT(driver)},
    {"library", &kind_text, AT(library)},
    {"command", &kind_text, AT(command)},
    {"device_memory_bytes", &kind_whole, AT(device_memory_bytes)},
    {"network", &kind_text, AT(subject.network)},
    {"fastest_share", &kind_measure, AT(result.fastest_share)},
    {"min_time_s", &kind_measure, AT(result.min_time_s)},
    {"max_time_s", &kind_measure, AT(result.max_time_s)},
    {"core_latency_s", &kind_measure, AT(result.core_latency_s)},
    {"reason_code", &kind_reason_code, AT(result.outcome)},
    {"shard", &kind_shard, AT(shard)},
    {"baseline", &kind_text, AT(baseline)},
    {"inexact", &kind_name, AT(result.exactness), ONE_OF(inexact_names)},
    {"device_name", &kind_text, AT(device_name)},
};

const size_t column_count = COUNT_OF(columns);

const CsvColumn *column_named(const char *name) {
    for (const CsvColumn *column = columns; column < columns + column_count; column++) {
        if (strcmp(column->name, name) == 0) {
            return column;
        }
    }
    return NULL;
}
