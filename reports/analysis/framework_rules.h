// How each framework computes in half: the rows of configs/frameworks.csv.
#ifndef REPORTS_ANALYSIS_FRAMEWORK_RULES_H
#define REPORTS_ANALYSIS_FRAMEWORK_RULES_H

#include "core/shape.h"

typedef enum {
    FRAMEWORK_PYTORCH,
    FRAMEWORK_TENSORFLOW,
    FRAMEWORK_TENSORRT,
    FRAMEWORK_MXNET,
    FRAMEWORK_COUNT
} Framework;

extern const char *const framework_names[FRAMEWORK_COUNT];  // "pytorch"
extern const char *const framework_titles[FRAMEWORK_COUNT]; // "PyTorch"

// NVIDIA's cards, by their half arithmetic.
typedef enum {
    CARD_NO_HALF,
    CARD_SLOW_HALF, // at 1/64 of fp32's rate
    CARD_FAST_HALF, // at twice that rate, and no tensor cores
    CARD_GTX16,     // the same, but it accepts the tensor cores' instructions, and emulates them
    CARD_TENSOR,
    CARD_KIND_COUNT
} CardKind;

// Who chooses the kernel.
typedef enum {
    KERNELS_DEFAULT, // the library, by its rules of thumb
    KERNELS_TIMED,   // the framework, by timing the library's
    KERNELS_OWN,     // the framework, by timing its own; fp32's take part
    KERNELS_COUNT
} KernelChoice;

// A text is empty where there is nothing to say.
typedef struct {
    Precision precision; // of its usual half mode
    KernelChoice kernels;
    char setting[80]; // the switch that reaches another precision or kernel,
    Precision switched;
    char tf32_off[80]; // where its fp32 is TF32 from Ampere on: the switch for true fp32
    char unconfirmed[128];
} FrameworkRule;

// NULL where frameworks have no half mode for the workload. A table that cannot be read also gives
// NULL, and only then is `error` set.
const FrameworkRule *framework_rule(Framework framework, Workload workload, CardKind kind,
                                    Error *error);

#endif
