#include "core/format.h"

#include "core/bfloat.h"
#include "core/half.h"
#include "support/basics.h"
#include "support/vectorised.h"

#include <float.h>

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

VECTORISED static void store_bfloats(const float *values, size_t count, void *stored) {
    Bfloat *bfloats = stored;
    for (size_t i = 0; i < count; i++) {
        bfloats[i] = bfloat_from_float(values[i]);
    }
}

VECTORISED static void load_bfloats(const void *stored, size_t count, float *values) {
    const Bfloat *bfloats = stored;
    for (size_t i = 0; i < count; i++) {
        values[i] = bfloat_to_float(bfloats[i]);
    }
}

const FormatInfo formats[FORMAT_COUNT] = {
    [FORMAT_FP32] = {"fp32",
                     sizeof(float),
                     FLT_MIN,
                     FLT_MAX,
                     0x1p-24,
                     {0x1p-12F, 4097},
                     store_floats,
                     load_floats},
    [FORMAT_FP16] =
        {"fp16", sizeof(Half), 0x1p-14, HALF_MAX, 0x1p-11, {1, 257}, store_halves, load_halves},
    [FORMAT_BF16] = {"bf16",
                     sizeof(Bfloat),
                     FLT_MIN,
                     0x1.fep127,
                     0x1p-8,
                     {0x1p20F, 17},
                     store_bfloats,
                     load_bfloats},
};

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
