#include "backends/cpu/isa.h"

#include "support/parse.h"

#include <stdint.h>
#include <stdlib.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

const char *const cpu_isa_names[CPU_ISA_COUNT] = {"portable",    "avx2", "avx512",
                                                  "avx512-fp16", "neon", "neon-fp16"};

// flags.mk says which kernels the build has.
static const struct {
    const CpuKernels *floats, *halves;
} built[CPU_ISA_COUNT] = {
    [CPU_ISA_PORTABLE] = {&portable_kernels, NULL},
#ifdef HAVE_avx2
    [CPU_ISA_AVX2] = {&avx2_kernels, NULL},
#endif
#ifdef HAVE_avx512
    [CPU_ISA_AVX512] = {&avx512_kernels, NULL},
#endif
#ifdef HAVE_avx512_fp16
    [CPU_ISA_AVX512_FP16] = {&avx512_kernels, &avx512_fp16_kernels},
#endif
#ifdef HAVE_neon
    [CPU_ISA_NEON] = {&neon_kernels, NULL},
#endif
#ifdef HAVE_neon_fp16
    [CPU_ISA_NEON_FP16] = {&neon_kernels, &neon_fp16_kernels},
#endif
};

// Older headers have no names for these bits.
enum {
    CPUID_7_EDX_AVX512_FP16 = 1 << 23,
    HWCAP_HALF_ARITHMETIC = 1 << 9 | 1 << 10, // "fphp" and "asimdhp"
    FPCR_FLUSHES_HALVES = 1 << 19             // FZ16
};

// On x86-64, the compiler's test also asks whether the system saves the registers.
static bool processor_has(size_t index) {
#if defined(__x86_64__)
    unsigned a, b, c, d;
    if (index == CPU_ISA_AVX2) {
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
    }
    if (index == CPU_ISA_AVX512) {
        return __builtin_cpu_supports("avx512f");
    }
    if (index == CPU_ISA_AVX512_FP16) {
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512vl") && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
               (d & CPUID_7_EDX_AVX512_FP16);
    }
#elif defined(__aarch64__)
    if (index == CPU_ISA_NEON) {
        return true;
    }
    if (index == CPU_ISA_NEON_FP16) {
        return (getauxval(AT_HWCAP) & HWCAP_HALF_ARITHMETIC) == HWCAP_HALF_ARITHMETIC;
    }
#endif
    return index == CPU_ISA_PORTABLE;
}

bool cpu_isa_available(size_t index) {
    return index < CPU_ISA_COUNT && built[index].floats && processor_has(index);
}

const CpuKernels *cpu_isa_kernels(CpuIsa isa) {
    return built[isa].floats;
}

bool cpu_isa_has_half_arithmetic(CpuIsa isa) {
    return built[isa].halves != NULL;
}

const CpuKernels *cpu_isa_kernels_for(CpuIsa isa, Format sums) {
    return sums == FORMAT_FP16 && built[isa].halves ? built[isa].halves : built[isa].floats;
}

// AVX512-FP16 has no such mode.
void cpu_isa_keep_subnormals(void) {
#ifdef __aarch64__
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control & ~(uint64_t)FPCR_FLUSHES_HALVES));
#endif
}

CpuIsa cpu_isa_best(void) {
    size_t index = CPU_ISA_COUNT - 1;
    while (!cpu_isa_available(index)) {
        index--;
    }
    return (CpuIsa)index;
}

bool cpu_isa_choose(CpuIsa *isa, Error *error) {
    size_t index = cpu_isa_best();
    const char *best = cpu_isa_names[index];
    const char *name = getenv(CPU_ISA_VARIABLE);
    if (name && *name &&
        !text_choose(name, "instruction set", cpu_isa_names, CPU_ISA_COUNT, &index, error)) {
        return false;
    }
    if (!cpu_isa_available(index)) {
        return fail_as(
            error, STATUS_UNSUPPORTED,
            processor_has(index)
                ? "this build's compiler could not make the %s kernels; its best set is %s"
                : "this processor cannot run the %s kernels; its best set is %s",
            cpu_isa_names[index], best);
    }
    *isa = (CpuIsa)index;
    return true;
}
