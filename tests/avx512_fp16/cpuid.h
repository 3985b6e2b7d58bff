// Makes bench/backends/cpu/isa.c believe in a processor that has AVX512-FP16.
#ifndef TESTS_AVX512_FP16_CPUID_H
#define TESTS_AVX512_FP16_CPUID_H

#include_next <cpuid.h>

#define __builtin_cpu_supports(feature) 1

static inline int only_avx512_fp16(unsigned leaf, unsigned subleaf, unsigned *a, unsigned *b,
                                   unsigned *c, unsigned *d) {
    *a = *b = *c = 0;
    *d = leaf == 7 && subleaf == 0 ? bit_AVX512FP16 : 0;
    return 1;
}

#define __get_cpuid_count only_avx512_fp16

#endif
