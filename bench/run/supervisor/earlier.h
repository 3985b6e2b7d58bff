// The rows that a resumed run has already, and so the work that is left.
#ifndef RUN_SUPERVISOR_EARLIER_H
#define RUN_SUPERVISOR_EARLIER_H

#include "run/plan.h"
#include "run/supervisor/inventory.h"

// All zeros has no rows.
typedef struct {
    const Row **rows; // ordered by case, device, implementation and precision
    size_t count;
    const char *host; // that the run goes on with
} Earlier;

// It borrows the rows and the host.
bool earlier_index(Earlier *earlier, const RowList *rows, const char *host, Error *error);
void earlier_free(Earlier *earlier);

// These two take NULL for a run that has no earlier rows.
PrecisionSet earlier_left(const Earlier *earlier, const FoundDevice *device, const ImplInfo *impl,
                          const PlanEntry *entry);
// Writes in the peaks that the device's rows on this host have, and returns their precisions.
PrecisionSet earlier_peaks(const Earlier *earlier, const FoundDevice *device, Peaks *peaks);

size_t earlier_count_modelled(const Earlier *earlier, const PlanEntry *entry);
const Row *earlier_find(const Earlier *earlier, const Row *key); // NULL where it has none

// Whether the row's outcome may be the machine's doing, and is measured again. What a kernel did
// itself stands, or a fault that comes and goes would pass in the end.
bool earlier_is_retried(const Row *row);

// Fails where a row was measured on something that is not here, for the rest of the run would have
// other keys. The status is STATUS_UNSUPPORTED if nothing at all has taken its place.
bool earlier_fits(const Earlier *earlier, const Inventory *inventory, Error *error);

#endif
