// Stands in for the compiler's header when kernels/cpu/avx512_fp16.c is built for a processor that
// lacks its instructions. Each works lane by lane, as Intel's manual defines it.
#ifndef TESTS_AVX512_FP16_IMMINTRIN_H
#define TESTS_AVX512_FP16_IMMINTRIN_H

#include "core/half.h"

typedef _Float16 __m512h __attribute__((vector_size(64), may_alias));
typedef Half __m512i __attribute__((vector_size(64), may_alias));
typedef uint32_t __mmask32;

// Out of line, since the sanitizers would take minutes over so many inlined copies.
#define STAND_IN static __attribute__((noinline))

STAND_IN __m512i _mm512_set1_epi16(short value) {
    return (__m512i){0} + (Half)value;
}

STAND_IN __m512h _mm512_set1_ph(_Float16 value) {
    return (__m512h)_mm512_set1_epi16((short)half_from_float(value));
}

STAND_IN __m512h _mm512_fmadd_ph(__m512h a, __m512h b, __m512h c) {
    __m512i sums = (__m512i)c;
    for (int i = 0; i < 32; i++) {
        sums[i] = half_fma(((__m512i)a)[i], ((__m512i)b)[i], sums[i]);
    }
    return (__m512h)sums;
}

STAND_IN __m512i _mm512_maskz_loadu_epi16(__mmask32 mask, const Half *from) {
    __m512i value;
    for (int i = 0; i < 32; i++) {
        value[i] = mask >> i & 1 ? from[i] : 0;
    }
    return value;
}

STAND_IN void _mm512_mask_storeu_epi16(Half *to, __mmask32 mask, __m512i value) {
    for (int i = 0; i < 32; i++) {
        if (mask >> i & 1) {
            to[i] = value[i];
        }
    }
}

// Five bits of an index choose the lane, and the sixth chooses between a and b.
STAND_IN __m512i _mm512_permutex2var_epi16(__m512i a, __m512i indexes, __m512i b) {
    __m512i value;
    for (int i = 0; i < 32; i++) {
        value[i] = indexes[i] & 32 ? b[indexes[i] & 31] : a[indexes[i] & 31];
    }
    return value;
}

#endif
