// The time of a well-tuned library: each workload as the matrix products that it is made of.
#ifndef PREDICT_MODEL_H
#define PREDICT_MODEL_H

#include "predict/constants.h"
#include "predict/tiling.h"
#include "results/row.h"

// One shape in one precision on one card.
typedef struct {
    const ModelConstants *constants;
    const GpuSpec *gpu;
    Calibration calibration;
    Shape shape;
    Precision precision;
    Cache cache;
    const PublishedLibrary *library; // model_library gives it
    bool emulates_tensor_cores;      // the call runs tensor-core kernels on a card without them
} ModelQuery;

// A case with more work than another, for which the library has a better kernel.
typedef struct {
    Shape shape;
    const char *lack; // what the library does with the other: "has no narrow tile for this case"
    double seconds;
} LargerCase;

typedef struct {
    ProductTime time;
    const char *winograd;   // its variant, or NULL
    size_t panel_width;     // of QR
    double assumed_s;       // the part of the time that no measurement stands behind
    LargerCase cliff;       // one that takes less time; `lack` is NULL where there is none
    const char *unmeasured; // what sets the case apart from all that were measured, or NULL
    bool lacks_narrow_tile;
    bool misses_tensor_cores; // a size is no multiple of 8
} TimeEstimate;

// Fails as unsupported where the model lacks the workload or the precision, or the card lacks the
// precision. The functions after it take only what it accepts.
bool model_covers(const GpuSpec *gpu, Workload workload, Precision precision, Error *error);

Units model_units(Precision precision);
const PublishedLibrary *model_library(const ModelQuery *query, Precision precision);
CaseClass model_class(const Shape *shape);
double model_operand_bytes(const ModelQuery *query);

// Less work never takes longer, unless the estimate names a cliff.
TimeEstimate model_estimate(const ModelQuery *query);
TimeEstimate model_kernel_estimate(const ModelQuery *query); // quicker: it looks for no cliff

// With the library left to its defaults, as frameworks leave it. NaN unless this is the precision
// that they get.
double model_framework_seconds(const ModelQuery *query, const TimeEstimate *estimate);

ModelParts model_parts(const ModelQuery *query, const ProductTime *time);

// "tile 128x64, sums split 4 ways"
void model_describe(const TimeEstimate *estimate, char *text, size_t size);

#endif
