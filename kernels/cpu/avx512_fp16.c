// The half arithmetic of AVX512-FP16: a 64 x 12 tile takes 24 of the 32 registers.
#include "core/half.h"
#include "kernels/cpu/kernels.h"

#include <immintrin.h>

#define KERNELS avx512_fp16_kernels
#define FP32_KERNELS avx512_kernels
#define LANES 32
#define TILE_COLUMNS 12
#define HAS_FMA_BY_ELEMENT
#define UNROLLS_TERMS false // they make gcc spill

typedef __m512h Vector;

static inline Vector vector_broadcast(float value) {
    return _mm512_set1_ph((_Float16)value);
}

static inline Vector vector_fma(Vector a, Vector b, Vector c) {
    return _mm512_fmadd_ph(a, b, c);
}

static inline Vector vector_load_element(const Half *from) {
    return (Vector)_mm512_set1_epi16((short)*from);
}

static inline Vector vector_fma_by(Vector a, Vector factor, Vector c) {
    return vector_fma(a, factor, c);
}

static inline __mmask32 first_lanes(size_t count) {
    return (1U << count) - 1;
}

static inline Vector vector_load_first(const Half *from, size_t count) {
    return (Vector)_mm512_maskz_loadu_epi16(first_lanes(count), from);
}

static inline void vector_store_first(Half *to, Vector value, size_t count) {
    _mm512_mask_storeu_epi16(to, first_lanes(count), (__m512i)value);
}

static inline float vector_sum(Vector value) {
    float sum = 0;
    for (size_t i = 0; i < LANES; i++) {
        sum += (float)value[i];
    }
    return sum;
}

// Five perfect shuffles of the 1024 elements, which outnumber the registers.
static __attribute__((noinline)) void vector_transpose(Vector rows[LANES]) {
    typedef int16_t Order __attribute__((vector_size(sizeof(Vector))));
    const Order low = {0, 32, 1, 33, 2,  34, 3,  35, 4,  36, 5,  37, 6,  38, 7,  39,
                       8, 40, 9, 41, 10, 42, 11, 43, 12, 44, 13, 45, 14, 46, 15, 47};
    const Order high = low + LANES / 2;
    UNROLLED for (size_t round = 0; round < 5; round++) {
        Vector mixed[LANES];
        UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
            const __m512i first = (__m512i)rows[i];
            const __m512i second = (__m512i)rows[i + LANES / 2];
            mixed[2 * i] = (Vector)_mm512_permutex2var_epi16(first, (__m512i)low, second);
            mixed[2 * i + 1] = (Vector)_mm512_permutex2var_epi16(first, (__m512i)high, second);
        }
        UNROLLED for (size_t i = 0; i < LANES / 2; i++) {
            rows[2 * i] = mixed[2 * i];
            rows[2 * i + 1] = mixed[2 * i + 1];
        }
    }
}

#include "kernels/cpu/kernels.inc"
