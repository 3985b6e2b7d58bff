#include "run/supervisor.h"

#include "run/interrupt.h"
#include "run/turn.h"

#include <math.h>

// The run of one implementation on one device.
typedef struct {
    const Found *device;
    const Offer *offer;
    const Ceilings *ceilings;
    const Observer *observer;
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
static void blame(Gathering *gathering, Precision suspect, const Error *error) {
    if (!precision_in(gathering->missing, suspect)) {
        suspect = (Precision)__builtin_ctz(gathering->missing);
    }
    gathering->results[suspect] = result_empty();
    gathering->results[suspect].outcome = *error;
    gathering->missing &= ~(1U << suspect);
}

// Every pass settles at least one precision, and a failure gets the others a fresh worker.
static void gather(Shift *shift, const Entry *entry, Gathering *gathering) {
    const Found *device = shift->device;
    const Precedents precedents =
        precedents_for(entry->baseline, device->backend, device->assignment.device.name, device->id,
                       shift->offer->name);
    Request request = {.kind = REQUEST_MEASURE,
                       .task = {entry->subject.problem, entry->method, precedents}};
    gathering->missing = entry->method.precisions;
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
            blame(gathering, shift->child.phase.precision, &error);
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

static bool run_entry(Shift *shift, const Entry *entry) {
    const Observer *observer = shift->observer;
    if (observer->begin) {
        observer->begin(observer->context, shift->device, shift->offer, entry);
    }
    Gathering gathering;
    gather(shift, entry, &gathering);
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (precision_in(entry->method.precisions & ~gathering.missing, i)) {
            Row row = make_row(shift, entry, (Precision)i, &gathering.results[i]);
            if (!observer->row(observer->context, &row)) {
                return false;
            }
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
                       const Observer *observer) {
    if (turn_take(device, patience, observer->warn, observer->context) != TURN_OURS ||
        interrupt_signal()) {
        turn_end();
        return !interrupt_signal();
    }
    const Ceilings ceilings = measure_ceilings(plan, device, patience, observer);
    bool going = true;
    for (const Offer *offer = device->offers; offer < device->offers + device->offer_count;
         offer++) {
        Shift shift = {device, offer, &ceilings, observer, {.patience = patience}, offer->outcome};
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
    bool going = !interrupt_signal();
    for (size_t i = 0; going && i < inventory->device_count; i++) {
        const Found *device = &inventory->devices[i];
        going = !has_work(plan, device, observer->earlier) ||
                run_device(plan, device, patience, observer);
    }
    return going;
}
