#include "reports/analysis/comparison.h"

#include "reports/analysis/profile.h"
#include "reports/analysis/runs.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TENSOR_MULTIPLE 8
#define MOST_LISTED_HOSTS 16

Speedup speedup_of(const Row *row, const Row *baseline) {
    if (!row || !baseline || row == baseline || !row_time_counts(row) ||
        !row_time_counts(baseline)) {
        return (Speedup){NAN, NAN, NAN};
    }
    const Timing *base = &baseline->result.timing;
    const Timing *own = &row->result.timing;
    const double ratio = base->median_s / own->median_s;
    if (row->source == SOURCE_MEASURED) {
        // The extremes: a machine that drifts can move the two times in opposite directions.
        return (Speedup){ratio, base->low_s / own->high_s, base->high_s / own->low_s};
    }
    // A model's two errors are at worst independent, so their logarithms add in quadrature.
    return (Speedup){
        ratio,
        ratio / exp(hypot(log(base->median_s / base->low_s), log(own->high_s / own->median_s))),
        ratio * exp(hypot(log(base->high_s / base->median_s), log(own->median_s / own->low_s)))};
}

bool speedup_is_clear(Speedup speedup) {
    return speedup.low > 1 || speedup.high < 1;
}

const Row *case_result(const CaseResults *results, Precision precision) {
    const Comparison *best = results->best[precision];
    return best && best->row->result.outcome.status == STATUS_OK ? best->row : NULL;
}

bool case_mixes_implementations(const CaseResults *results, Precision precision) {
    const Comparison *best = results->best[precision];
    return best && !isnan(best->speedup.ratio) &&
           strcmp(best->row->impl, results->baseline->impl) != 0;
}

Speedup case_speedup(const CaseResults *results, Precision precision) {
    return results->best[precision] ? results->best[precision]->speedup : speedup_of(NULL, NULL);
}

bool case_is_larger(const CaseResults *results, const CaseResults *other, Bound bound) {
    const Shape *own = &results->subject->problem.shape;
    const Shape *theirs = &other->subject->problem.shape;
    return bound == BOUND_BANDWIDTH ? shape_elements(own) > shape_elements(theirs)
                                    : shape_flops(own) > shape_flops(theirs);
}

Problem case_padded(const CaseResults *results) {
    Problem padded = results->subject->problem;
    if (padded.shape.workload == WORKLOAD_GEMM) {
        GemmShape *gemm = &padded.shape.gemm;
        gemm->m = round_up(gemm->m, TENSOR_MULTIPLE);
        gemm->n = round_up(gemm->n, TENSOR_MULTIPLE);
        gemm->k = round_up(gemm->k, TENSOR_MULTIPLE);
    } else if (padded.shape.workload == WORKLOAD_CONV && padded.shape.conv.groups == 1) {
        padded.shape.conv.c = round_up(padded.shape.conv.c, TENSOR_MULTIPLE);
        padded.shape.conv.k = round_up(padded.shape.conv.k, TENSOR_MULTIPLE);
    }
    return padded;
}

bool case_is_odd(const CaseResults *results) {
    const Problem *problem = &results->subject->problem;
    const Problem padded = case_padded(results);
    const bool vector = problem->shape.workload == WORKLOAD_GEMM &&
                        (problem->shape.gemm.m == 1 || problem->shape.gemm.n == 1);
    return !vector && problem_compare(&padded, problem) != 0;
}

static int order_problems(const void *left, const void *right) {
    const Case *a = (*(const CaseResults *const *)left)->subject;
    const Case *b = (*(const CaseResults *const *)right)->subject;
    const int order = problem_compare(&a->problem, &b->problem);
    return order != 0 ? order : operands_compare(a->operands, b->operands);
}

const CaseResults *device_find_case(const DeviceResults *device, const Case *subject) {
    const CaseResults *key = &(CaseResults){.subject = subject};
    const CaseResults **found = bsearch(&key, device->by_problem, device->case_count,
                                        sizeof(CaseResults *), order_problems);
    return found ? *found : NULL;
}

static int order_hosts(const Row *a, const Row *b) {
    return a->source == SOURCE_MEASURED ? strcmp(a->host, b->host) : 0;
}

// On whichever host.
static int order_devices(const Row *a, const Row *b) {
    const int orders[] = {order_of(a->source, b->source), strcmp(a->device_id, b->device_id),
                          strcmp(a->device, b->device), order_of(a->cache, b->cache),
                          order_of(fmax(a->threads, 0), fmax(b->threads, 0))};
    return first_order(orders, COUNT_OF(orders));
}

static int order_cases(const Row *a, const Row *b) {
    return case_compare(&a->subject, &b->subject);
}

// Lower for a row that says more about its precision.
static int rank_of(const Row *row) {
    static const int ranks[STATUS_COUNT] = {
        [STATUS_OK] = 1,      [STATUS_OVERFLOW] = 2,      [STATUS_WRONG] = 3,
        [STATUS_ERROR] = 3,   [STATUS_CRASHED] = 3,       [STATUS_TIMEOUT] = 3,
        [STATUS_SKIPPED] = 4, [STATUS_OUT_OF_MEMORY] = 4, [STATUS_UNSUPPORTED] = 5};
    return row_time_counts(row) ? 0 : ranks[row->result.outcome.status];
}

static int order_by_device(const void *left, const void *right) {
    const Row *a = ((const Comparison *)left)->row;
    const Row *b = ((const Comparison *)right)->row;
    const int order = order_devices(a, b);
    return order != 0 ? order : order_hosts(a, b);
}

// Within one device.
static int order_comparisons(const void *left, const void *right) {
    const Row *a = ((const Comparison *)left)->row;
    const Row *b = ((const Comparison *)right)->row;
    const int orders[] = {
        order_cases(a, b), order_of(a->precision, b->precision), order_of(rank_of(a), rank_of(b)),
        row_time_counts(a) ? order_of(a->result.timing.median_s, b->result.timing.median_s) : 0,
        order_in_run(a, b)};
    return first_order(orders, COUNT_OF(orders));
}

static int order_cases_for_reading(const void *left, const void *right) {
    const CaseResults *a = left;
    const CaseResults *b = right;
    const int by_workload =
        order_of(a->subject->problem.shape.workload, b->subject->problem.shape.workload);
    return by_workload != 0 ? by_workload : order_in_run(a->earliest, b->earliest);
}

static int order_devices_for_reading(const void *left, const void *right) {
    return order_in_run(((const DeviceResults *)left)->earliest,
                        ((const DeviceResults *)right)->earliest);
}

static const Row *earliest_of(const Comparison *all, size_t count) {
    const Row *earliest = all[0].row;
    for (size_t i = 1; i < count; i++) {
        earliest = all[i].row < earliest ? all[i].row : earliest;
    }
    return earliest;
}

static const Row *own_fp32(const CaseResults *results, const char *impl) {
    for (size_t i = 0; i < results->count && results->all[i].row->precision == PRECISION_FP32;
         i++) {
        if (strcmp(results->all[i].row->impl, impl) == 0) {
            return results->all[i].row;
        }
    }
    return NULL;
}

static CaseResults compare_case(Comparison *all, size_t count) {
    const Row *first = all[0].row;
    CaseResults results = {
        .subject = &first->subject,
        .earliest = earliest_of(all, count),
        .baseline = first->precision == PRECISION_FP32 && row_time_counts(first) ? first : NULL,
        .all = all,
        .count = count};
    results.bound = bound_of(results.baseline);
    for (Comparison *each = all; each < all + count; each++) {
        const Row *row = each->row;
        each->speedup = speedup_of(row, results.baseline);
        each->own_speedup = speedup_of(row, own_fp32(&results, row->impl));
        results.has_failure[row->precision] |= status_is_failure(row->result.outcome.status);
        if (!results.best[row->precision]) {
            results.best[row->precision] = each;
        }
    }
    return results;
}

// Boyer and Moore's vote: the majority where there is one, else the first case.
static const Problem *usual_problem(const CaseResults *cases, size_t count) {
    const Problem *usual = &cases[0].subject->problem;
    size_t votes = 1;
    for (size_t i = 1; i < count; i++) {
        const Problem *next = &cases[i].subject->problem;
        if (next->inputs == usual->inputs && next->scale == usual->scale &&
            next->seed == usual->seed) {
            votes++;
        } else if (votes > 0) {
            votes--;
        } else {
            usual = next;
            votes = 1;
        }
    }
    return usual;
}

// Leaves the rows that count at the front, and returns their number.
static size_t drop_superseded(Comparison *all, size_t count) {
    size_t kept = 0;
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || order_cases(all[start].row, all[end].row) != 0) {
            const size_t left = runs_keep_latest(all + start, end - start);
            memmove(all + kept, all + start, left * sizeof *all);
            kept += left;
            start = end;
        }
    }
    return kept;
}

// `cases` has room for as many cases as there are rows.
static DeviceResults compare_device(Comparison *all, size_t total, CaseResults *cases) {
    const size_t runs = runs_count(all, total);
    qsort(all, total, sizeof *all, order_comparisons);
    const size_t count = runs > 1 ? drop_superseded(all, total) : total;
    if (runs > 1) {
        qsort(all, count, sizeof *all, order_comparisons);
    }
    DeviceResults device = {.earliest = earliest_of(all, count),
                            .cases = cases,
                            .all = all,
                            .count = count,
                            .runs = runs,
                            .superseded = total - count};
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || order_cases(all[start].row, all[end].row) != 0) {
            cases[device.case_count++] = compare_case(all + start, end - start);
            start = end;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const Row *row = all[i].row;
        device.has[row->precision] |= row->result.outcome.status != STATUS_UNSUPPORTED;
    }
    qsort(cases, device.case_count, sizeof *cases, order_cases_for_reading);
    device.usual = usual_problem(cases, device.case_count);
    return device;
}

// A modelled row's notes start with the card's full name.
DeviceName report_device_name(const Row *row) {
    DeviceName name;
    if (row->source == SOURCE_MEASURED) {
        text_format(name.text, sizeof name.text, "%.200s (%s)", row->device, row->device_id);
    } else {
        text_copy(name.text, sizeof name.text, *row->device_name ? row->device_name : row->device);
    }
    return name;
}

static bool are_namesakes(const Row *a, const Row *b) {
    return a->source == b->source && strcmp(a->device, b->device) == 0 &&
           strcmp(a->device_id, b->device_id) == 0;
}

// Adds whatever differs between devices that would otherwise read the same.
static void name_namesakes(Arena *arena, DeviceResults *devices, size_t count) {
    const Row *first = devices[0].earliest;
    bool hosts = false;
    bool caches = false;
    double fewest_threads = NAN;
    double most_threads = NAN;
    for (size_t i = 0; i < count; i++) {
        const Row *row = devices[i].earliest;
        hosts |= order_hosts(first, row) != 0;
        caches |= first->cache != row->cache;
        fewest_threads = fmin(fewest_threads, row->threads);
        most_threads = fmax(most_threads, row->threads);
    }
    for (DeviceResults *device = devices; device < devices + count; device++) {
        const Row *row = device->earliest;
        const char *where = hosts ? arena_text(arena, " on %s", row->host) : "";
        if (device->host_count > 1) {
            where = arena_text(arena, " on %zu hosts", device->host_count);
        }
        const bool threads = fewest_threads < most_threads && !isnan(row->threads);
        device->name = arena_text(arena, "%s%s%s%s%s", report_device_name(row).text, where,
                                  caches ? ", " : "", caches ? cache_names[row->cache] : "",
                                  threads ? arena_text(arena, ", %.0f threads", row->threads) : "");
    }
}

// They are in the order of order_devices, so namesakes are neighbours.
static void name_devices(Arena *arena, DeviceResults *devices, size_t count) {
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || !are_namesakes(devices[start].earliest, devices[end].earliest)) {
            name_namesakes(arena, devices + start, end - start);
            start = end;
        }
    }
}

static bool complete_device(Arena *arena, DeviceResults *device) {
    device->modelled = device->earliest->source == SOURCE_MODELLED;
    device->profile = profile_device(arena, device);
    device->by_problem = arena_take(arena, device->case_count, sizeof(CaseResults *));
    if (!device->profile || !device->by_problem) {
        return false;
    }
    for (size_t i = 0; i < device->case_count; i++) {
        device->by_problem[i] = &device->cases[i];
    }
    qsort(device->by_problem, device->case_count, sizeof(CaseResults *), order_problems);
    return true;
}

// Those of the rows that count. A modelled device has one.
static void list_hosts(Arena *arena, DeviceResults *device) {
    const size_t count = device->earliest->source == SOURCE_MEASURED ? device->count : 1;
    const char **hosts = arena_take(arena, count, sizeof *hosts);
    device->hosts = "";
    if (!hosts) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        hosts[i] = device->all[i].row->host;
    }
    qsort(hosts, count, sizeof *hosts, order_strings);
    for (size_t i = 0; i < count; i++) {
        if ((i == 0 || strcmp(hosts[i - 1], hosts[i]) != 0) &&
            device->host_count++ < MOST_LISTED_HOSTS) {
            device->hosts = arena_text(arena, "%s%s%s", device->hosts, i > 0 ? ", " : "", hosts[i]);
        }
    }
    if (device->host_count > MOST_LISTED_HOSTS) {
        device->hosts = arena_text(arena, "%s and more", device->hosts);
    }
}

// The rows are of one kind of device, by host. Each host's is another, unless they shared a job or
// took turns at a nightly one.
static void add_devices(Arena *arena, Study *study, Comparison *all, size_t count,
                        CaseResults *cases) {
    const bool is_shared = order_hosts(all[0].row, all[count - 1].row) != 0 &&
                           (runs_share_a_job(all, count) || runs_are_nights(all, count));
    qsort(all, count, sizeof *all, order_by_device);
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || (!is_shared && order_hosts(all[start].row, all[end].row) != 0)) {
            DeviceResults *device = &study->devices[study->device_count++];
            *device = compare_device(all + start, end - start, cases + start);
            list_hosts(arena, device);
            start = end;
        }
    }
}

Study study_rows(Arena *arena, const Row *rows, size_t total) {
    Comparison *all = arena_take(arena, total, sizeof *all);
    CaseResults *cases = arena_take(arena, total, sizeof *cases);
    Study study = {.devices = arena_take(arena, total, sizeof *study.devices),
                   .layer_checks = arena_take(arena, total, sizeof(Row *))};
    if (!all || !cases || !study.devices || !study.layer_checks) {
        return study;
    }
    size_t count = 0;
    for (const Row *row = rows; row < rows + total; row++) {
        if (case_checks_a_layer(&row->subject)) {
            study.layer_checks[study.layer_check_count++] = row;
        } else {
            all[count++].row = row;
        }
    }
    qsort(all, count, sizeof *all, order_by_device);
    for (size_t start = 0, end = 1; start < count; end++) {
        if (end == count || order_devices(all[start].row, all[end].row) != 0) {
            add_devices(arena, &study, all + start, end - start, cases + start);
            start = end;
        }
    }
    name_devices(arena, study.devices, study.device_count);
    qsort(study.devices, study.device_count, sizeof *study.devices, order_devices_for_reading);
    for (size_t i = 0; i < study.device_count; i++) {
        if (!complete_device(arena, &study.devices[i])) {
            study.device_count = 0;
        }
    }
    return study;
}
