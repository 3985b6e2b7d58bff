#include "core/precision.h"

#include "core/half.h"
#include "support/text.h"
#include "support/vectorised.h"

#include <float.h>
#include <strings.h>

static void store_floats(const float *values, size_t count, void *stored) {
    memcpy(stored, values, count * sizeof *values);
}

static void load_floats(const void *stored, size_t count, float *values) {
    memcpy(values, stored, count * sizeof *values);
}

VECTORISED static void store_halves(const float *values, size_t count, void *stored) {
    Half *halves = stored;
    for (size_t i = 0; i < count; i++) {
        halves[i] = half_from_float(values[i]);
    }
}

VECTORISED static void load_halves(const void *stored, size_t count, float *values) {
    const Half *halves = stored;
    for (size_t i = 0; i < count; i++) {
        values[i] = half_to_float(halves[i]);
    }
}

const FormatInfo formats[FORMAT_COUNT] = {
    [FORMAT_FP32] = {"fp32", sizeof(float), FLT_MIN, FLT_MAX, 0x1p-24, store_floats, load_floats},
    [FORMAT_FP16] = {"fp16", sizeof(Half), 0x1p-14, HALF_MAX, 0x1p-11, store_halves, load_halves},
};

#define FORMATS(input, multiplication, accumulator, output)                                        \
    FORMAT_##input, FORMAT_##multiplication, FORMAT_##accumulator, FORMAT_##output

const PrecisionInfo precisions[PRECISION_COUNT] = {
    [PRECISION_FP32] = {"fp32", FORMATS(FP32, FP32, FP32, FP32), .is_default = true,
                        .meaning = "stored and summed in fp32"},
    [PRECISION_FP16_ACC32] = {"fp16-acc32", FORMATS(FP16, FP32, FP32, FP16), .is_default = true,
                              .meaning = "stored in fp16, summed in fp32"},
    [PRECISION_FP16] = {"fp16", FORMATS(FP16, FP16, FP16, FP16), .is_default = true,
                        .meaning = "stored and summed in fp16"},
    [PRECISION_TENSOR_ACC32] = {"tensor-acc32", FORMATS(FP16, FP16, FP32, FP16),
                                .needs_tensor_cores = true, .is_default = true,
                                .meaning = "stored in fp16, summed in fp32 on tensor cores"},
    [PRECISION_TENSOR_ACC16] = {"tensor-acc16", FORMATS(FP16, FP16, FP16, FP16),
                                .needs_tensor_cores = true, .is_default = true,
                                .meaning = "stored and summed in fp16 on tensor cores"},
};

const char *const arithmetic_names[ARITHMETIC_COUNT] = {"", "native", "emulated"};

void format_store(Format format, const float *values, size_t count, void *stored) {
    formats[format].store(values, count, stored);
}

void format_load(Format format, const void *stored, size_t count, float *values) {
    formats[format].load(stored, count, values);
}

void format_round(Format format, float *values, size_t count) {
    union {
        uint16_t narrow[1024];
        float wide[1024];
    } stored;
    for (size_t done = 0; format != FORMAT_FP32 && done < count; done += COUNT_OF(stored.wide)) {
        const size_t part = min_size(COUNT_OF(stored.wide), count - done);
        format_store(format, values + done, part, &stored);
        format_load(format, &stored, part, values + done);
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

PrecisionSet precisions_default(void) {
    PrecisionSet set = 0;
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        set |= precisions[i].is_default ? 1U << i : 0;
    }
    return set;
}
