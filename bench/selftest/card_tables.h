// What the rows of one card say about our peaks, our kernels and our model.
#ifndef SELFTEST_CARD_TABLES_H
#define SELFTEST_CARD_TABLES_H

#include "predict/gpus.h"
#include "reports/document/document.h"
#include "results/row.h"

// `datasheet` is NULL for a card that is not in configs/gpus.csv.
void add_card_tables(Document *document, const RowList *rows, const GpuSpec *datasheet);

#endif
