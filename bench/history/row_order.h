// Sorts pointers to rows, and splits them into groups.
#ifndef HISTORY_ROW_ORDER_H
#define HISTORY_ROW_ORDER_H

#include "results/row.h"

typedef int RowOrder(const Row *a, const Row *b);

void rows_sort(const Row **rows, size_t count, RowOrder *order);

// How many of the sorted rows, from the first on, are equal in that order.
size_t rows_span(const Row **rows, size_t count, RowOrder *order);

int order_in_run(const Row *a, const Row *b); // for rows of one array
int order_by_case(const Row *a, const Row *b);

#endif
