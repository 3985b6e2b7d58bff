#include "reports/analysis/library_peaks.h"

#include "history/row_order.h"

#include <string.h>

// Only a rate that counts no skipped work will do. Tensor cores multiply a convolution's padding
// too.
static bool beats_peak(const Row *row) {
    const Workload workload = row->subject.problem.shape.workload;
    const bool does_all_flops =
        workload == WORKLOAD_GEMM ||
        (workload == WORKLOAD_CONV && precisions[row->precision].needs_tensor_cores);
    return row->source == SOURCE_MEASURED && row_time_counts(row) && does_all_flops &&
           row->result.exactness != EXACTNESS_INEXACT && strcmp(row->impl, "builtin") != 0 &&
           row_gflops(row) > row->peak_gflops;
}

static int order_peaks(const Row *a, const Row *b) {
    const int orders[] = {order_of(a->precision, b->precision), strcmp(a->device_id, b->device_id),
                          strcmp(a->run_id, b->run_id), strcmp(a->host, b->host),
                          order_of(a->source, b->source)};
    return first_order(orders, COUNT_OF(orders));
}

static const Row *fastest_above_peak(const Row *const *rows, size_t count) {
    const Row *best = NULL;
    for (size_t i = 0; i < count; i++) {
        if (beats_peak(rows[i]) && (!best || row_gflops(rows[i]) > row_gflops(best))) {
            best = rows[i];
        }
    }
    return best;
}

void raise_peaks_to_libraries(Arena *arena, Row *rows, size_t count) {
    const Row **sorted = arena_take(arena, count, sizeof(Row *));
    for (size_t i = 0; sorted && i < count; i++) {
        sorted[i] = &rows[i];
    }
    if (!sorted || !fastest_above_peak(sorted, count)) {
        return;
    }
    rows_sort(sorted, count, order_peaks);
    for (size_t next = 0, span = 0; next < count; next += span) {
        span = rows_span(sorted + next, count - next, order_peaks);
        const Row *best = fastest_above_peak(sorted + next, span);
        for (size_t i = next; best && i < next + span; i++) {
            Row *row = &rows[sorted[i] - rows];
            row->peak_gflops = row_gflops(best);
            row->peak_impl = best->impl;
        }
    }
}
