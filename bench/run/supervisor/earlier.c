#include "run/supervisor/earlier.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int compare_cases(const Row *a, const Row *b) {
    const int orders[] = {order_of(a->source, b->source), order_of(a->cache, b->cache),
                          case_compare(&a->subject, &b->subject)};
    return first_order(orders, COUNT_OF(orders));
}

static int compare_keys(const Row *a, const Row *b) {
    const int orders[] = {compare_cases(a, b), strcmp(a->device_id, b->device_id),
                          strcmp(a->device, b->device), strcmp(a->impl, b->impl),
                          order_of(a->precision, b->precision)};
    return first_order(orders, COUNT_OF(orders));
}

static int by_key(const void *a, const void *b) {
    return compare_keys(*(const Row *const *)a, *(const Row *const *)b);
}

bool earlier_index(Earlier *earlier, const RowList *rows, const char *host, Error *error) {
    *earlier = (Earlier){.rows = allocate(rows->count + 1, sizeof(Row *), error), .host = host};
    if (!earlier->rows) {
        return false;
    }
    for (; earlier->count < rows->count; earlier->count++) {
        earlier->rows[earlier->count] = &rows->rows[earlier->count];
    }
    qsort(earlier->rows, earlier->count, sizeof(Row *), by_key);
    return true;
}

void earlier_free(Earlier *earlier) {
    free(earlier->rows);
    *earlier = (Earlier){.count = 0};
}

typedef struct {
    size_t first, end;
} Span;

static Span rows_of_case(const Earlier *earlier, const Row *key) {
    Span span = {0, earlier->count};
    while (span.first < span.end) {
        const size_t middle = span.first + (span.end - span.first) / 2;
        if (compare_cases(earlier->rows[middle], key) < 0) {
            span.first = middle + 1;
        } else {
            span.end = middle;
        }
    }
    while (span.end < earlier->count && compare_cases(earlier->rows[span.end], key) == 0) {
        span.end++;
    }
    return span;
}

// A kernel that hangs or crashes only sometimes must not pass on its next try.
bool earlier_is_retried(const Row *row) {
    const Error *outcome = &row->result.outcome;
    return row->source == SOURCE_MEASURED &&
           (outcome->status == STATUS_OUT_OF_MEMORY || outcome->code == REASON_KILLED);
}

const Row *earlier_find(const Earlier *earlier, const Row *key) {
    const Row **found = earlier->count > 0
                            ? bsearch(&key, earlier->rows, earlier->count, sizeof(Row *), by_key)
                            : NULL;
    return found ? *found : NULL;
}

PrecisionSet earlier_left(const Earlier *earlier, const FoundDevice *device, const ImplInfo *impl,
                          const PlanEntry *entry) {
    if (!earlier || earlier->count == 0) {
        return entry->method.precisions;
    }
    Row key = {.source = SOURCE_MEASURED,
               .device_id = device->id,
               .device = device->assignment.device.name,
               .impl = impl->name,
               .subject = entry->subject,
               .cache = entry->method.cache};
    PrecisionSet left = entry->method.precisions;
    for (key.precision = 0; key.precision < PRECISION_COUNT; key.precision++) {
        const Row *row = earlier_find(earlier, &key);
        if (row && !earlier_is_retried(row)) {
            left &= ~(1U << key.precision);
        }
    }
    return left;
}

PrecisionSet earlier_peaks(const Earlier *earlier, const FoundDevice *device, Peaks *peaks) {
    PrecisionSet known = 0;
    for (size_t i = 0; earlier && i < earlier->count; i++) {
        const Row *row = earlier->rows[i];
        if (row->source == SOURCE_MEASURED && strcmp(row->device_id, device->id) == 0 &&
            strcmp(row->host, earlier->host) == 0) {
            peaks->gflops[row->precision] = row->peak_gflops;
            peaks->gbps = row->peak_gbps;
            known |= 1U << row->precision;
        }
    }
    return known;
}

size_t earlier_count_modelled(const Earlier *earlier, const PlanEntry *entry) {
    const Row key = {
        .source = SOURCE_MODELLED, .subject = entry->subject, .cache = entry->method.cache};
    const Span span = rows_of_case(earlier, &key);
    return span.end - span.first;
}

static bool fits_device(const Row *row, const FoundDevice *device, Error *error) {
    const char *name = device->assignment.device.name;
    if (strcmp(row->device, name) != 0) {
        return fail(error, "its %s was %s, and here that is %s", row->device_id, row->device, name);
    }
    for (const ImplInfo *impl = device->impls; impl < device->impls + device->impl_count; impl++) {
        if (strcmp(impl->name, row->impl) == 0 && impl_is_installed(impl)) {
            const size_t threads = impl->opened.threads;
            return threads == 0 || isnan(row->threads) || row->threads == (double)threads ||
                   fail(error, "its %s had %.0f threads, and here it has %zu", row->device_id,
                        row->threads, threads);
        }
    }
    return fail_as(error, STATUS_UNSUPPORTED, "it has rows of %s on %s, which is missing now",
                   row->impl, row->device_id);
}

static bool fits(const Row *row, const Inventory *inventory, Error *error) {
    for (size_t i = 0; i < inventory->device_count; i++) {
        if (strcmp(inventory->devices[i].id, row->device_id) == 0) {
            return fits_device(row, &inventory->devices[i], error);
        }
    }
    return fail_as(error, STATUS_UNSUPPORTED, "it has rows of %s (%s), which is missing now",
                   row->device, row->device_id);
}

bool earlier_fits(const Earlier *earlier, const Inventory *inventory, Error *error) {
    for (size_t i = 0; i < earlier->count; i++) {
        const Row *row = earlier->rows[i];
        if (row->source == SOURCE_MEASURED && !fits(row, inventory, error)) {
            return false;
        }
    }
    return true;
}
