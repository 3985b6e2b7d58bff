// Published times of GEMM and convolution on real cards.
#ifndef SCRIPTS_FIT_PUBLISHED_H
#define SCRIPTS_FIT_PUBLISHED_H

#include "predict/model.h"

enum {
    FOLDS = 5
};

typedef struct {
    const GpuSpec *gpu;
    Lineage lineage;
    Shape shape;
    Precision precision;
    size_t fold;    // follows from the shape alone, so that it is left out on every card at once
    double seconds; // the fastest published
    double deepbench_s; // as the first file gives it; NaN where that has no such row
} Measurement;

typedef struct {
    GpuList cards;
    Measurement *measurements; // one for each card, shape and precision
    size_t count;
} Published;

// The files have the columns gpu, workload, shape, precision and time_s. DeepBench's comes first.
// Free the result after a failure too.
bool published_read(const char *const *paths, size_t count, Published *published, Error *error);
void published_free(Published *published);

// The measurement of the same card and shape in that precision, or NULL.
const Measurement *published_find(const Published *published, const Measurement *like,
                                  Precision precision);

Setting measurement_setting(const Measurement *measurement, const Constants *constants);

#endif
