// The half arithmetic of ARMv8.2: a 16 x 12 tile takes 24 of the 32 registers.
#include "core/half.h"
#include "kernels/cpu/kernels.h"

#include <arm_neon.h>

#define KERNELS neon_fp16_kernels
#define FP32_KERNELS neon_kernels
#define LANES 8
#define TILE_COLUMNS 12
#define HAS_FMA_BY_ELEMENT
#define UNROLLS_TERMS false // a load cannot add both a stride and a term to its pointer

typedef float16x8_t Vector;

static inline Vector vector_broadcast(float value) {
    return vdupq_n_f16((float16_t)value);
}

static inline Vector vector_fma(Vector a, Vector b, Vector c) {
    return vfmaq_f16(c, a, b);
}

// As in neon.c, an element of B fills only the first lane.
static inline Vector vector_load_element(const Half *from) {
    Vector factor;
    __asm__("ldr %h0, %1" : "=x"(factor) : "m"(*from));
    return factor;
}

// The instruction can take its element only from the first 16 registers, which is what "x" asks.
static inline Vector vector_fma_by(Vector a, Vector factor, Vector c) {
    __asm__("fmla %0.8h, %1.8h, %2.h[0]" : "+w"(c) : "w"(a), "x"(factor));
    return c;
}

// Four, two and one, by the bits of the count. Those that come later are put in first.
static inline Vector vector_load_first(const Half *from, size_t count) {
    uint64_t few = count & 1 ? from[count - 1] : 0;
    if (count & 2) {
        few = few << 32 | (uint64_t)from[(count & 4) + 1] << 16 | from[count & 4];
    }
    return vreinterpretq_f16_u16(count & 4 ? vcombine_u16(vld1_u16(from), vcreate_u16(few))
                                           : vcombine_u16(vcreate_u16(few), vcreate_u16(0)));
}

static inline void vector_store_first(Half *to, Vector value, size_t count) {
    uint16x8_t rest = vreinterpretq_u16_f16(value);
    if (count & 4) {
        vst1_u16(to, vget_low_u16(rest));
        rest = vextq_u16(rest, rest, 4);
    }
    if (count & 2) {
        vst1q_lane_u16(to + (count & 4), rest, 0);
        vst1q_lane_u16(to + (count & 4) + 1, rest, 1);
        rest = vextq_u16(rest, rest, 2);
    }
    if (count & 1) {
        vst1q_lane_u16(to + count - 1, rest, 0);
    }
}

static inline float vector_sum(Vector value) {
    return vaddvq_f32(vcvt_f32_f16(vget_low_f16(value)) + vcvt_high_f32_f16(value));
}

// Three perfect shuffles of the 64 elements.
static inline __attribute__((always_inline)) void vector_transpose(Vector rows[LANES]) {
    UNROLLED for (size_t round = 0; round < 3; round++) {
        Vector mixed[LANES];
        UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = vzip1q_f16(rows[i], rows[i + LANES / 2]);
            mixed[2 * i + 1] = vzip2q_f16(rows[i], rows[i + LANES / 2]);
        }
        UNROLLED for (size_t i = 0; i < LANES; i++) {
            rows[i] = mixed[i];
        }
    }
}

#include "kernels/cpu/kernels.inc"
