#include "history/row_order.h"

#include <stdlib.h>

static int order_pointers(const void *a, const void *b, void *order) {
    return (*(RowOrder **)order)(*(const Row *const *)a, *(const Row *const *)b);
}

void rows_sort(const Row **rows, size_t count, RowOrder *order) {
    qsort_r((void *)rows, count, sizeof(Row *), order_pointers, (void *)&order);
}

size_t rows_span(const Row **rows, size_t count, RowOrder *order) {
    size_t span = 1;
    while (span < count && order(rows[0], rows[span]) == 0) {
        span++;
    }
    return span;
}

int order_in_run(const Row *a, const Row *b) {
    return (a > b) - (a < b);
}

int order_by_case(const Row *a, const Row *b) {
    return case_compare(&a->subject, &b->subject);
}
