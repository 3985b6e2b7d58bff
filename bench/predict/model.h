// The time of a well-tuned library: each workload as the matrix products that it is made of.
#ifndef PREDICT_MODEL_H
#define PREDICT_MODEL_H

#include "predict/constants.h"
#include "predict/tiling.h"
#include "results/row.h"
#include "workloads/qr/driver.h"

// The card must have the precision.
typedef struct {
    const Constants *constants;
    const GpuSpec *gpu;
    Lineage lineage;
    Precision precision;
    Cache cache;
} Setting;

Estimate model_estimate(const Setting *setting, const Shape *shape);

ModelParts model_parts(const Setting *setting, const Shape *shape, const Estimate *estimate);

// "tile 128x64, sums split 4 ways"
void model_describe(const Shape *shape, const Estimate *estimate, char *text, size_t size);

double model_operand_bytes(const Shape *shape, Precision precision);

// Whether tensor cores lose speed, because a row of an operand is no multiple of 8 halves.
bool model_unaligned(const Shape *shape, Precision precision);

// The blocking of the QR that is timed, and emulated.
QrPlan model_qr_plan(const QrShape *shape, Precision precision);

#endif
