#include "selftest/tiles.h"

#include "cli/command.h"
#include "process/interrupt.h"
#include "support/clock.h"
#include "support/parse.h"

#include <math.h>
#include <stdlib.h>

#define KERNELS_VARIABLE "FP16BENCH_SELFTEST_KERNELS"
// However late it is, the largest tiles are worth this much.
#define LEAST_S 5.0

// Of one implementation on one device.
typedef struct {
    const FoundDevice *device;
    const ImplInfo *impl;
    Child child;
    TileScore score;
    size_t checked, too_large;
} Tour;

bool tile_budget_read(TileBudget *budget, Error *error) {
    const char *text = getenv(KERNELS_VARIABLE);
    budget->kernels = UINT64_MAX;
    if (!text || !text[0]) {
        return true;
    }
    budget->deadline_s = INFINITY;
    return text_to_whole(text, KERNELS_VARIABLE, 0, &budget->kernels, error);
}

static size_t count_kernels(const ImplInfo *impl, PrecisionSet wanted) {
    size_t count = 0;
    for (size_t i = 0; impl->outcome.status == STATUS_OK && i < PRECISION_COUNT; i++) {
        count += precision_in(wanted, i) ? impl->opened.candidates[i] : 0;
    }
    return count;
}

// A failure ends the worker, so the next kernel gets a sound device.
static void check_kernel(Tour *tour, Precision precision, size_t index) {
    Request request = {.kind = REQUEST_CANDIDATE};
    request.precision = precision;
    request.candidate = index;
    SessionInfo opened;
    Error error;
    const bool is_open = tour->child.pid != 0 ||
                         assignment_open(&tour->child, &tour->impl->assignment, &opened, &error);
    if (is_open && child_ask(&tour->child, &request, NULL, NULL, &error)) {
        tour->score.passed++;
    } else if (interrupt_signal()) {
        return;
    } else if (is_open && error.status == STATUS_UNSUPPORTED) {
        tour->too_large++;
    } else {
        tour->score.failed++;
        print("FAILED %s %s kernel %zu: %s: %s\n", tour->device->id, precisions[precision].name,
              index + 1, status_names[error.status], error.message);
    }
    tour->checked++;
}

// The precisions take turns, so that each has its largest tiles checked.
static void take_tour(Tour *tour, PrecisionSet wanted, TileBudget budget) {
    const size_t total = count_kernels(tour->impl, wanted);
    for (size_t turn = 0; tour->checked < total && tour->checked < budget.kernels &&
                          clock_seconds() < budget.deadline_s && !interrupt_signal();
         turn++) {
        const Precision precision = (Precision)(turn % PRECISION_COUNT);
        const size_t index = turn / PRECISION_COUNT;
        if (precision_in(wanted, precision) && index < tour->impl->opened.candidates[precision]) {
            check_kernel(tour, precision, index);
        }
    }
    child_stop(&tour->child);
    print("%s tiles, largest first: %zu of %zu kernels checked, %zu failed", tour->device->id,
          tour->checked, total, tour->score.failed);
    if (tour->too_large > 0) {
        print(", %zu too large for the device", tour->too_large);
    }
    const bool ran_out = tour->checked < total && clock_seconds() >= budget.deadline_s;
    print("%s\n", ran_out ? "; a second run finds these compiled, and gets further" : "");
}

// Only `builtin` has candidates, and it comes first where it is chosen.
static bool has_kernels(const FoundDevice *device, PrecisionSet wanted) {
    return device->impl_count > 0 && count_kernels(&device->impls[0], wanted) > 0;
}

TileScore selftest_tiles(const Inventory *inventory, PrecisionSet wanted, TileBudget budget,
                         const Timeouts *timeouts) {
    const FoundDevice *const end = inventory->devices + inventory->device_count;
    size_t waiting = 0;
    for (const FoundDevice *device = inventory->devices; device < end; device++) {
        waiting += has_kernels(device, wanted);
    }
    TileScore score = {0};
    for (const FoundDevice *device = inventory->devices; waiting > 0 && !interrupt_signal();
         device++) {
        if (has_kernels(device, wanted)) {
            const double now_s = clock_seconds();
            const double share_s = fmax((budget.deadline_s - now_s) / (double)waiting--, LEAST_S);
            Tour tour = {device, &device->impls[0], .child = {.timeouts = timeouts}};
            take_tour(&tour, wanted, (TileBudget){now_s + share_s, budget.kernels});
            score.passed += tour.score.passed;
            score.failed += tour.score.failed;
        }
    }
    return score;
}
