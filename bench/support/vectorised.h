// VECTORISED builds a static function twice, and the loader picks the one for AVX2 where it can.
// No operation is fused or reordered, so both give the same bits. Old compilers build it once.
#ifndef SUPPORT_VECTORISED_H
#define SUPPORT_VECTORISED_H

#include <stdint.h> // says which C library this is

#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 10 && !defined(__clang__) &&          \
    !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

#endif
