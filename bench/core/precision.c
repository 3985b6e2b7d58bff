#include "core/precision.h"

#include "core/half.h"
#include "support/text.h"
#include "support/vectorised.h"

#include <float.h>
#include <strings.h>

const FormatInfo formats[FORMAT_COUNT] = {
    [FORMAT_FP32] = {"fp32", sizeof(float), FLT_MIN, FLT_MAX, 0x1p-24},
    [FORMAT_FP16] = {"fp16", sizeof(Half), 0x1p-14, HALF_MAX, 0x1p-11},
};

const PrecisionInfo precisions[PRECISION_COUNT] = {
    [PRECISION_FP32] = {"fp32", FORMAT_FP32, FORMAT_FP32, false, "stored and summed in fp32"},
    [PRECISION_FP16_ACC32] = {"fp16-acc32", FORMAT_FP16, FORMAT_FP32, false,
                              "stored in fp16, summed in fp32"},
    [PRECISION_FP16] = {"fp16", FORMAT_FP16, FORMAT_FP16, false, "stored and summed in fp16"},
    [PRECISION_TENSOR_ACC32] = {"tensor-acc32", FORMAT_FP16, FORMAT_FP32, true,
                                "stored in fp16, summed in fp32 on tensor cores"},
    [PRECISION_TENSOR_ACC16] = {"tensor-acc16", FORMAT_FP16, FORMAT_FP16, true,
                                "stored and summed in fp16 on tensor cores"},
};

const char *const arithmetic_names[ARITHMETIC_COUNT] = {"", "native", "emulated"};

VECTORISED static void store_halves(const float *values, size_t count, Half *halves) {
    for (size_t i = 0; i < count; i++) {
        halves[i] = half_from_float(values[i]);
    }
}

VECTORISED static void load_halves(const Half *halves, size_t count, float *values) {
    for (size_t i = 0; i < count; i++) {
        values[i] = half_to_float(halves[i]);
    }
}

VECTORISED static void round_to_halves(float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = half_to_float(half_from_float(values[i]));
    }
}

void format_store(Format format, const float *values, size_t count, void *stored) {
    if (format == FORMAT_FP32) {
        memcpy(stored, values, count * sizeof *values);
    } else {
        store_halves(values, count, stored);
    }
}

void format_load(Format format, const void *stored, size_t count, float *values) {
    if (format == FORMAT_FP32) {
        memcpy(values, stored, count * sizeof *values);
    } else {
        load_halves(stored, count, values);
    }
}

void format_round(Format format, float *values, size_t count) {
    if (format == FORMAT_FP16) {
        round_to_halves(values, count);
    }
}

bool precision_parse(const char *text, Precision *precision, Error *error) {
    const char *names[PRECISION_COUNT];
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        names[i] = precisions[i].name;
    }
    size_t index = 0;
    if (strcasecmp(text, "half") == 0) {
        return fail(error, "unknown precision 'half'; the nearest are 'fp16' and 'fp16-acc32'");
    }
    if (!text_choose(text, "precision", names, PRECISION_COUNT, &index, error)) {
        return false;
    }
    *precision = (Precision)index;
    return true;
}
