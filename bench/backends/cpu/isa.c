#include "backends/cpu/isa.h"

#include "support/parse.h"
#include "support/text.h"

#include <stdlib.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

const char *const cpu_isa_names[CPU_ISA_COUNT] = {"portable",    "avx2", "avx512",
                                                  "avx512-fp16", "neon", "neon-fp16"};

// The precisions that the kernels have been written for.
static const bool has_kernels[PRECISION_COUNT] = {
    [PRECISION_FP32] = true,
    [PRECISION_FP16_ACC32] = true,
    [PRECISION_FP16] = true,
    [PRECISION_BF16_ACC32] = true,
};

#define KERNELS(fp32, fp16)                                                                        \
    { [FORMAT_FP32] = &(fp32), [FORMAT_FP16] = &(fp16) }

// flags.mk says which kernels the build has.
static const struct {
    const CpuKernels *by_accumulator[FORMAT_COUNT];
    bool converts_in_software[FORMAT_COUNT]; // where other sets have an instruction for that
} built[CPU_ISA_COUNT] = {
    [CPU_ISA_PORTABLE] = {KERNELS(portable_kernels, portable_kernels),
                          {[FORMAT_FP16] = true, [FORMAT_BF16] = true}},
#ifdef HAVE_avx2
    [CPU_ISA_AVX2] = {KERNELS(avx2_kernels, avx2_kernels), {0}},
#endif
#ifdef HAVE_avx512
    [CPU_ISA_AVX512] = {KERNELS(avx512_kernels, avx512_kernels), {0}},
#endif
#ifdef HAVE_avx512_fp16
    [CPU_ISA_AVX512_FP16] = {KERNELS(avx512_kernels, avx512_fp16_kernels), {0}},
#endif
#ifdef HAVE_neon
    [CPU_ISA_NEON] = {KERNELS(neon_kernels, neon_kernels), {0}},
#endif
#ifdef HAVE_neon_fp16
    [CPU_ISA_NEON_FP16] = {KERNELS(neon_kernels, neon_fp16_kernels), {0}},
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
    return index < CPU_ISA_COUNT && built[index].by_accumulator[FORMAT_FP32] &&
           processor_has(index);
}

const CpuKernels *cpu_isa_kernels(CpuIsa isa, Format accumulator) {
    return built[isa].by_accumulator[accumulator];
}

Capability cpu_isa_capability(CpuIsa isa, Precision precision) {
    const PrecisionInfo *info = &precisions[precision];
    Capability capability = {ARITHMETIC_NONE, ""};
    if (info->needs_tensor_cores) {
        text_copy(capability.notes, sizeof capability.notes, "a CPU has no tensor cores");
    } else if (!has_kernels[precision]) {
        text_format(capability.notes, sizeof capability.notes,
                    "the CPU back end has no kernels for %s", info->name);
    } else if (cpu_isa_kernels(isa, info->accumulator)->working != info->accumulator) {
        capability.arithmetic = ARITHMETIC_EMULATED;
    } else if (built[isa].converts_in_software[info->input]) {
        capability.arithmetic = ARITHMETIC_EMULATED;
        text_format(capability.notes, sizeof capability.notes,
                    "the %s kernels convert %s in software", cpu_isa_names[isa],
                    formats[info->input].name);
    } else {
        capability.arithmetic = ARITHMETIC_NATIVE;
    }
    return capability;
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
