// The five precisions, and the two number formats that they are made of.
#ifndef CORE_PRECISION_H
#define CORE_PRECISION_H

#include "support/error.h"

typedef enum {
    FORMAT_FP32,
    FORMAT_FP16,
    FORMAT_COUNT
} Format;

typedef struct {
    const char *name;
    size_t bytes;
    double least_normal, largest;
    double unit_roundoff;
} FormatInfo;

extern const FormatInfo formats[FORMAT_COUNT];

void format_store(Format format, const float *values, size_t count, void *stored);
void format_load(Format format, const void *stored, size_t count, float *values);
void format_round(Format format, float *values, size_t count);

typedef enum {
    PRECISION_FP32,
    PRECISION_FP16_ACC32,
    PRECISION_FP16,
    PRECISION_TENSOR_ACC32,
    PRECISION_TENSOR_ACC16,
    PRECISION_COUNT
} Precision;

typedef struct {
    const char *name;
    Format storage;
    Format sums;
    bool needs_tensor_cores;
    const char *meaning;
} PrecisionInfo;

extern const PrecisionInfo precisions[PRECISION_COUNT];

bool precision_parse(const char *text, Precision *precision, Error *error);

static inline size_t precision_bytes(Precision precision) {
    return formats[precisions[precision].storage].bytes;
}

// An emulated result has the real error, but its time says nothing about hardware.
typedef enum {
    ARITHMETIC_NONE,
    ARITHMETIC_NATIVE,
    ARITHMETIC_EMULATED,
    ARITHMETIC_COUNT
} Arithmetic;

extern const char *const arithmetic_names[ARITHMETIC_COUNT];

#endif
