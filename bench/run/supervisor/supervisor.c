#include "run/supervisor/supervisor.h"

#include "process/interrupt.h"
#include "run/supervisor/retake.h"
#include "run/supervisor/turn.h"

#include <math.h>

// The run of one implementation on one device.
typedef struct {
    const FoundDevice *device;
    const ImplInfo *impl;
    const Peaks *peaks;
    const Observer *observer;
    RetakeBudget *budget;
    Child child;
    Error closed; // why it cannot be opened, once that has failed; it is not tried again
} ImplRun;

typedef struct {
    Result results[PRECISION_COUNT];
    PrecisionSet missing;
    bool failed; // in the present worker
} CaseReplies;

static bool has_work(const Plan *plan, const FoundDevice *device, const Earlier *earlier) {
    for (const ImplInfo *impl = device->impls; impl < device->impls + device->impl_count; impl++) {
        for (size_t i = 0; impl_is_installed(impl) && i < plan->count; i++) {
            if (earlier_left(earlier, device, impl, &plan->entries[i])) {
                return true;
            }
        }
    }
    return false;
}

static void keep_result(void *context, const Reply *reply) {
    CaseReplies *replies = context;
    replies->results[reply->precision] = reply->result;
    replies->missing &= ~(1U << reply->precision);
    replies->failed |= status_is_failure(reply->result.outcome.status);
}

// The precision that was at work takes the blame; failing that, the next in line.
static void blame(CaseReplies *replies, const Child *child, const Error *error) {
    Precision suspect = child->phase.precision;
    if (!precision_in(replies->missing, suspect)) {
        suspect = (Precision)__builtin_ctz(replies->missing);
    }
    replies->results[suspect] = result_empty();
    replies->results[suspect].outcome = *error;
    replies->missing &= ~(1U << suspect);
}

// Every pass settles at least one precision, and a failure gets the others a fresh worker.
static void gather(ImplRun *impl_run, const Task *task, CaseReplies *replies) {
    Request request = {.kind = REQUEST_MEASURE, .task = *task};
    replies->missing = task->method.precisions;
    while (replies->missing && !interrupt_signal()) {
        SessionInfo opened;
        Error error = impl_run->closed;
        if (error.status == STATUS_OK && impl_run->child.pid == 0 &&
            !assignment_open(&impl_run->child, &impl_run->impl->assignment, &opened, &error)) {
            impl_run->closed = error;
        }
        request.task.method.precisions = replies->missing;
        replies->failed = false;
        const bool answered = impl_run->closed.status == STATUS_OK &&
                              child_ask(&impl_run->child, &request, keep_result, replies, &error);
        if (replies->failed) {
            child_stop(&impl_run->child);
        } else if (!answered && replies->missing && !interrupt_signal()) {
            blame(replies, &impl_run->child, &error);
        }
    }
}

static Row make_row(const ImplRun *impl_run, const PlanEntry *entry, Precision precision,
                    const Result *result) {
    const SessionInfo *opened = &impl_run->impl->opened;
    const Capability *capability = &opened->capabilities[precision];
    const size_t memory_bytes = impl_run->device->assignment.device.memory_bytes;
    return (Row){.source = SOURCE_MEASURED,
                 .backend = impl_run->device->backend,
                 .device_id = impl_run->device->id,
                 .device = impl_run->device->assignment.device.name,
                 .device_name = "",
                 .impl = impl_run->impl->name,
                 .subject = entry->subject,
                 .precision = precision,
                 .cache = entry->method.cache,
                 .threads = opened->threads > 0 ? (double)opened->threads : NAN,
                 .result = *result,
                 .peak_gflops = impl_run->peaks->gflops[precision],
                 .peak_gbps = impl_run->peaks->gbps,
                 .device_memory_bytes = memory_bytes > 0 ? (double)memory_bytes : NAN,
                 .driver = impl_run->device->assignment.device.driver_version,
                 .library = opened->library,
                 .device_notes =
                     capability->arithmetic != ARITHMETIC_NONE ? capability->notes : ""};
}

static void retake_slow_rows(ImplRun *impl_run, Task task, const CaseTracks *tracks, Row *rows) {
    const PrecisionSet measured = task.method.precisions;
    Retakes retakes = {.tracks = tracks, .rule = task.method.rule};
    task.method.max_case_s = INFINITY; // they have run once
    while ((task.method.precisions = retake_next(&retakes, rows, measured, impl_run->budget))) {
        CaseReplies again;
        child_stop(&impl_run->child);
        gather(impl_run, &task, &again);
        if (again.missing) {
            return;
        }
        retake_merge(rows, again.results, task.method.precisions);
    }
}

static bool run_entry(ImplRun *impl_run, const PlanEntry *entry) {
    const Observer *observer = impl_run->observer;
    const FoundDevice *device = impl_run->device;
    if (observer->begin) {
        observer->begin(observer->context, device, impl_run->impl, entry);
    }
    const CaseTracks tracks =
        baseline_tracks(entry->baseline, device->backend, device->assignment.device.name,
                        device->id, impl_run->impl->name);
    const Task task = {entry->subject.problem, entry->method, precedents_of(&tracks)};
    CaseReplies replies;
    gather(impl_run, &task, &replies);
    const PrecisionSet measured = task.method.precisions & ~replies.missing;
    Row rows[PRECISION_COUNT];
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (precision_in(measured, i)) {
            rows[i] = make_row(impl_run, entry, (Precision)i, &replies.results[i]);
        }
    }
    if (!replies.missing) {
        retake_slow_rows(impl_run, task, &tracks, rows);
    }
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (precision_in(measured, i) && !observer->row(observer->context, &rows[i])) {
            return false;
        }
    }
    return !interrupt_signal();
}

static void keep_peaks(void *peaks, const Reply *reply) {
    *(Peaks *)peaks = reply->peaks;
}

// In a worker of their own, with no library loaded, and once, so that all of a device's rows agree.
static Peaks measure_peaks(const Plan *plan, const FoundDevice *device, const Timeouts *timeouts,
                           const Observer *observer) {
    Request request = {.kind = REQUEST_PEAKS, .precisions = 0};
    for (const PlanEntry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        request.precisions |= entry->method.check_only ? 0 : entry->method.precisions;
    }
    Peaks peaks = peaks_unknown();
    request.precisions &= ~earlier_peaks(observer->earlier, device, &peaks);
    if (request.precisions == 0) {
        return peaks;
    }
    Child child = {.timeouts = timeouts};
    SessionInfo opened;
    Error error;
    if (assignment_open(&child, &device->assignment, &opened, &error) &&
        child_ask(&child, &request, keep_peaks, &peaks, &error)) {
        child_stop(&child);
    } else if (!interrupt_signal()) {
        error_set(&error, error.status, "its ceilings are unknown: %s", error.message);
        observer->warn(observer->context, device, &error);
    }
    (void)earlier_peaks(observer->earlier, device, &peaks);
    return peaks;
}

static bool run_device(const Plan *plan, const FoundDevice *device, const Timeouts *timeouts,
                       const Observer *observer, RetakeBudget *budget) {
    if (turn_take(device, timeouts, observer->warn, observer->context) != TURN_OURS ||
        interrupt_signal()) {
        turn_end();
        return !interrupt_signal();
    }
    const Peaks peaks = measure_peaks(plan, device, timeouts, observer);
    bool going = true;
    for (const ImplInfo *impl = device->impls; impl < device->impls + device->impl_count; impl++) {
        ImplRun impl_run = {device,       impl, &peaks, observer, budget, {.timeouts = timeouts},
                            impl->outcome};
        for (size_t i = 0; going && impl_is_installed(impl) && i < plan->count; i++) {
            PlanEntry rest = plan->entries[i];
            rest.method.precisions = earlier_left(observer->earlier, device, impl, &rest);
            going = rest.method.precisions == 0 || run_entry(&impl_run, &rest);
        }
        child_stop(&impl_run.child);
    }
    turn_end();
    return going;
}

bool supervisor_run(const Plan *plan, const Inventory *inventory, const Timeouts *timeouts,
                    const Observer *observer) {
    RetakeBudget budget = {.spent_s = 0};
    bool going = !interrupt_signal();
    for (size_t i = 0; going && i < inventory->device_count; i++) {
        const FoundDevice *device = &inventory->devices[i];
        going = !has_work(plan, device, observer->earlier) ||
                run_device(plan, device, timeouts, observer, &budget);
    }
    return going;
}
