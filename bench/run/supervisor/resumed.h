// The rows that a resumed run has already, and so the work that is left.
#ifndef RUN_SUPERVISOR_RESUMED_H
#define RUN_SUPERVISOR_RESUMED_H

#include "run/plan.h"
#include "run/supervisor/inventory.h"

// All zeros has no rows.
typedef struct {
    const Row **rows; // ordered by case, device, implementation and precision
    size_t count;
    const char *host; // that the run goes on with
} ResumedRows;

// It borrows the rows and the host.
bool resumed_index(ResumedRows *resumed, const RowList *rows, const char *host, Error *error);
void resumed_free(ResumedRows *resumed);

const Row *resumed_find(const ResumedRows *resumed, const Row *key); // NULL where it has none
size_t resumed_count_modelled(const ResumedRows *resumed, const PlanEntry *entry);

// The entry with only the precisions that are still to be measured.
PlanEntry resumed_remainder(const ResumedRows *resumed, const FoundDevice *device,
                            const FoundImpl *impl, const PlanEntry *entry);

// Writes in the peaks that the device's rows on this host have, and returns their precisions.
PrecisionSet resumed_peaks(const ResumedRows *resumed, const FoundDevice *device, Peaks *peaks);

// Whether the row's outcome may be the machine's doing, and is measured again. What a kernel did
// itself stands, or a fault that comes and goes would pass in the end.
bool resumed_is_retried(const Row *row);

// Fails where a row was measured on something that is not here, for the rest of the run would have
// other keys. The status is STATUS_UNSUPPORTED if nothing at all has taken its place.
bool resumed_fits(const ResumedRows *resumed, const Inventory *inventory, Error *error);

#endif
