#include "run/supervisor/supervisor.h"

#include "process/interrupt.h"
#include "run/supervisor/retake.h"
#include "run/supervisor/turn.h"

#include <math.h>

// The run of one implementation on one device.
typedef struct {
    const Found *device;
    const Offer *offer;
    const Ceilings *ceilings;
    const Observer *observer;
    RetakeBudget *budget;
    Child child;
    Error closed; // why it cannot be opened, once that has failed; it is not tried again
} Shift;

typedef struct {
    Result results[PRECISION_COUNT];
    PrecisionSet missing;
    bool failed; // in the present worker
} Gathering;

static bool has_work(const Plan *plan, const Found *device, const Earlier *earlier) {
    for (const Offer *offer = device->offers; offer < device->offers + device->offer_count;
         offer++) {
        for (size_t i = 0; offer_is_installed(offer) && i < plan->count; i++) {
            if (earlier_left(earlier, device, offer, &plan->entries[i])) {
                return true;
            }
        }
    }
    return false;
}

static void keep_result(void *context, const Reply *reply) {
    Gathering *gathering = context;
    gathering->results[reply->precision] = reply->result;
    gathering->missing &= ~(1U << reply->precision);
    gathering->failed |= status_is_failure(reply->result.outcome.status);
}

// The precision that was at work takes the blame; failing that, the next in line.
static void blame(Gathering *gathering, const Child *child, const Error *error) {
    Precision suspect = child->phase.precision;
    if (!precision_in(gathering->missing, suspect)) {
        suspect = (Precision)__builtin_ctz(gathering->missing);
    }
    gathering->results[suspect] = result_empty();
    gathering->results[suspect].outcome = *error;
    gathering->results[suspect].signal =
        error->status == STATUS_CRASHED ? (double)child->signal : NAN;
    gathering->missing &= ~(1U << suspect);
}

// Every pass settles at least one precision, and a failure gets the others a fresh worker.
static void gather(Shift *shift, const Task *task, Gathering *gathering) {
    Request request = {.kind = REQUEST_MEASURE, .task = *task};
    gathering->missing = task->method.precisions;
    while (gathering->missing && !interrupt_signal()) {
        Opened opened;
        Error error = shift->closed;
        if (error.status == STATUS_OK && shift->child.pid == 0 &&
            !assignment_open(&shift->child, &shift->offer->assignment, &opened, &error)) {
            shift->closed = error;
        }
        request.task.method.precisions = gathering->missing;
        gathering->failed = false;
        const bool answered = shift->closed.status == STATUS_OK &&
                              child_ask(&shift->child, &request, keep_result, gathering, &error);
        if (gathering->failed) {
            child_stop(&shift->child);
        } else if (!answered && gathering->missing && !interrupt_signal()) {
            blame(gathering, &shift->child, &error);
        }
    }
}

static Row make_row(const Shift *shift, const Entry *entry, Precision precision,
                    const Result *result) {
    const Opened *opened = &shift->offer->opened;
    const Capability *capability = &opened->capabilities[precision];
    const size_t memory_bytes = shift->device->assignment.device.memory_bytes;
    return (Row){.source = SOURCE_MEASURED,
                 .backend = shift->device->backend,
                 .device_id = shift->device->id,
                 .device = shift->device->assignment.device.name,
                 .impl = shift->offer->name,
                 .subject = entry->subject,
                 .precision = precision,
                 .cache = entry->method.cache,
                 .threads = opened->threads > 0 ? (double)opened->threads : NAN,
                 .result = *result,
                 .peak_gflops = shift->ceilings->gflops[precision],
                 .peak_gbps = shift->ceilings->gbps,
                 .device_memory_bytes = memory_bytes > 0 ? (double)memory_bytes : NAN,
                 .driver = shift->device->assignment.device.driver_version,
                 .library = opened->library,
                 .device_notes =
                     capability->arithmetic != ARITHMETIC_NONE ? capability->notes : ""};
}

static void retake_slow_rows(Shift *shift, Task task, const CaseTracks *tracks, Row *rows) {
    const PrecisionSet measured = task.method.precisions;
    Retakes retakes = {.tracks = tracks, .rule = task.method.rule};
    task.method.max_case_s = INFINITY; // they have run once
    while ((task.method.precisions = retake_next(&retakes, rows, measured, shift->budget))) {
        Gathering again;
        child_stop(&shift->child);
        gather(shift, &task, &again);
        if (again.missing) {
            return;
        }
        retake_merge(rows, again.results, task.method.precisions);
    }
}

static bool run_entry(Shift *shift, const Entry *entry) {
    const Observer *observer = shift->observer;
    const Found *device = shift->device;
    if (observer->begin) {
        observer->begin(observer->context, device, shift->offer, entry);
    }
    const CaseTracks tracks =
        baseline_tracks(entry->baseline, device->backend, device->assignment.device.name,
                        device->id, shift->offer->name);
    const Task task = {entry->subject.problem, entry->method, precedents_of(&tracks)};
    Gathering gathering;
    gather(shift, &task, &gathering);
    const PrecisionSet measured = task.method.precisions & ~gathering.missing;
    Row rows[PRECISION_COUNT];
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (precision_in(measured, i)) {
            rows[i] = make_row(shift, entry, (Precision)i, &gathering.results[i]);
        }
    }
    if (!gathering.missing) {
        retake_slow_rows(shift, task, &tracks, rows);
    }
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (precision_in(measured, i) && !observer->row(observer->context, &rows[i])) {
            return false;
        }
    }
    return !interrupt_signal();
}

static void keep_ceilings(void *ceilings, const Reply *reply) {
    *(Ceilings *)ceilings = reply->ceilings;
}

// In a worker of their own, with no library loaded, and once, so that all of a device's rows agree.
static Ceilings measure_ceilings(const Plan *plan, const Found *device, const Patience *patience,
                                 const Observer *observer) {
    Request request = {.kind = REQUEST_CEILINGS, .precisions = 0};
    for (const Entry *entry = plan->entries; entry < plan->entries + plan->count; entry++) {
        request.precisions |= entry->method.check_only ? 0 : entry->method.precisions;
    }
    Ceilings ceilings = ceilings_unknown();
    request.precisions &= ~earlier_ceilings(observer->earlier, device, &ceilings);
    if (request.precisions == 0) {
        return ceilings;
    }
    Child child = {.patience = patience};
    Opened opened;
    Error error;
    if (assignment_open(&child, &device->assignment, &opened, &error) &&
        child_ask(&child, &request, keep_ceilings, &ceilings, &error)) {
        child_stop(&child);
    } else if (!interrupt_signal()) {
        error_set(&error, error.status, "its ceilings are unknown: %s", error.message);
        observer->warn(observer->context, device, &error);
    }
    (void)earlier_ceilings(observer->earlier, device, &ceilings);
    return ceilings;
}

static bool run_device(const Plan *plan, const Found *device, const Patience *patience,
                       const Observer *observer, RetakeBudget *budget) {
    if (turn_take(device, patience, observer->warn, observer->context) != TURN_OURS ||
        interrupt_signal()) {
        turn_end();
        return !interrupt_signal();
    }
    const Ceilings ceilings = measure_ceilings(plan, device, patience, observer);
    bool going = true;
    for (const Offer *offer = device->offers; offer < device->offers + device->offer_count;
         offer++) {
        Shift shift = {device,        offer, &ceilings, observer, budget, {.patience = patience},
                       offer->outcome};
        for (size_t i = 0; going && offer_is_installed(offer) && i < plan->count; i++) {
            Entry rest = plan->entries[i];
            rest.method.precisions = earlier_left(observer->earlier, device, offer, &rest);
            going = rest.method.precisions == 0 || run_entry(&shift, &rest);
        }
        child_stop(&shift.child);
    }
    turn_end();
    return going;
}

bool supervisor_run(const Plan *plan, const Inventory *inventory, const Patience *patience,
                    const Observer *observer) {
    RetakeBudget budget = {.spent_s = 0};
    bool going = !interrupt_signal();
    for (size_t i = 0; going && i < inventory->device_count; i++) {
        const Found *device = &inventory->devices[i];
        going = !has_work(plan, device, observer->earlier) ||
                run_device(plan, device, patience, observer, &budget);
    }
    return going;
}
