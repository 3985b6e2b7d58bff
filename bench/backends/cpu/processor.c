#include "backends/cpu/processor.h"

#include "support/host.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

// Linux gives an Arm core no name, only its implementer's and its part's numbers.
static const struct {
    unsigned long implementer, part;
    const char *name;
} arm_cores[] = {
    {0x41, 0xd03, "Arm Cortex-A53"},   {0x41, 0xd05, "Arm Cortex-A55"},
    {0x41, 0xd07, "Arm Cortex-A57"},   {0x41, 0xd08, "Arm Cortex-A72"},
    {0x41, 0xd0b, "Arm Cortex-A76"},   {0x41, 0xd0c, "Arm Neoverse N1"},
    {0x41, 0xd40, "Arm Neoverse V1"},  {0x41, 0xd41, "Arm Cortex-A78"},
    {0x41, 0xd42, "Arm Cortex-A78AE"}, {0x41, 0xd49, "Arm Neoverse N2"},
    {0x41, 0xd4f, "Arm Neoverse V2"},  {0x46, 0x001, "Fujitsu A64FX"},
    {0x4e, 0x003, "NVIDIA Denver 2"},  {0x4e, 0x004, "NVIDIA Carmel"},
    {0xc0, 0xac3, "AmpereOne"},
};

static bool read_arm_identity(const char *cpuinfo, Processor *processor) {
    char implementer[16];
    char part[16];
    if (!host_read_field(cpuinfo, "CPU implementer", implementer, sizeof implementer) ||
        !host_read_field(cpuinfo, "CPU part", part, sizeof part)) {
        return false;
    }
    text_format(processor->model, sizeof processor->model, "implementer %s part %s", implementer,
                part);
    text_format(processor->name, sizeof processor->name, "AArch64 %s", processor->model);
    for (size_t i = 0; i < COUNT_OF(arm_cores); i++) {
        if (arm_cores[i].implementer == strtoul(implementer, NULL, 0) &&
            arm_cores[i].part == strtoul(part, NULL, 0)) {
            text_copy(processor->name, sizeof processor->name, arm_cores[i].name);
        }
    }
    return true;
}

static void read_identity(const char *cpuinfo, Processor *processor) {
    if (read_arm_identity(cpuinfo, processor)) {
        return;
    }
    if (!host_read_field(cpuinfo, "model name", processor->name, sizeof processor->name) ||
        !processor->name[0]) {
        text_copy(processor->name, sizeof processor->name, "unknown processor");
    }
    char family[16];
    char model[16];
    if (host_read_field(cpuinfo, "cpu family", family, sizeof family) &&
        host_read_field(cpuinfo, "model", model, sizeof model)) {
        text_format(processor->model, sizeof processor->model, "family %s model %s", family, model);
    }
}

typedef struct {
    char text[1024];
} CacheFact;

// Empty where there is no such file.
static CacheFact read_cache_fact(const char *folder, size_t index, const char *name) {
    char path[PATH_MAX];
    CacheFact fact;
    text_format(path, sizeof path, "%s/index%zu/%s", folder, index, name);
    return host_read_line(path, fact.text, sizeof fact.text) ? fact : (CacheFact){""};
}

// A size such as "32K", or a level.
static size_t number_in(CacheFact fact) {
    char *unit = NULL;
    const size_t number = strtoull(fact.text, &unit, 10);
    return *unit == 'K' ? number << 10 : number;
}

// Of a mask such as "00000000,00010001".
static size_t bits_in(CacheFact mask) {
    size_t count = 0;
    for (const char *digit = mask.text; *digit; digit++) {
        count += (size_t)__builtin_popcountl(strtoul((char[]){*digit, 0}, NULL, 16));
    }
    return count;
}

Processor processor_read(const char *cpuinfo, const char *cache_folder) {
    Processor processor = {0};
    read_identity(cpuinfo, &processor);
    for (size_t index = 0; index < (size_t)2 * CACHE_LEVELS; index++) {
        const size_t level = number_in(read_cache_fact(cache_folder, index, "level"));
        const CacheFact type = read_cache_fact(cache_folder, index, "type");
        if (level >= 1 && level <= CACHE_LEVELS && type.text[0] &&
            strcmp(type.text, "Instruction") != 0) {
            processor.cache_bytes[level - 1] =
                number_in(read_cache_fact(cache_folder, index, "size"));
            processor.cache_sharers[level - 1] =
                bits_in(read_cache_fact(cache_folder, index, "shared_cpu_map"));
        }
    }
    return processor;
}

Processor processor_detect(void) {
    Processor processor = processor_read("/proc/cpuinfo", "/sys/devices/system/cpu/cpu0/cache");
#ifdef _SC_LEVEL1_DCACHE_SIZE
    // Some sandboxes hide /sys; glibc asks the processor itself.
    const int keys[] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE};
    for (size_t level = 0; level < CACHE_LEVELS; level++) {
        if (processor.cache_bytes[level] == 0 && sysconf(keys[level]) > 0) {
            processor.cache_bytes[level] = (size_t)sysconf(keys[level]);
        }
    }
#endif
    return processor;
}

#if defined(__x86_64__)

void processor_flush(void *start, size_t bytes) {
    const uintptr_t step = 64;
    unsigned a, b, c, d;
    // On Intel's processors, clflushopt is many times faster than clflush.
    const bool unordered = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT);
    const uintptr_t end = (uintptr_t)start + bytes;
    for (uintptr_t line = (uintptr_t)start / step * step; line < end; line += step) {
        if (unordered) {
            __asm__ volatile("clflushopt (%0)" : : "r"(line) : "memory");
        } else {
            __asm__ volatile("clflush (%0)" : : "r"(line) : "memory");
        }
    }
    __asm__ volatile("mfence" : : : "memory");
}

#elif defined(__aarch64__)

void processor_flush(void *start, size_t bytes) {
    uint64_t cache_type = 0;
    __asm__ volatile("mrs %0, ctr_el0" : "=r"(cache_type));
    const uintptr_t step = (uintptr_t)4 << (cache_type >> 16 & 0xf); // the shortest data line
    const uintptr_t end = (uintptr_t)start + bytes;
    for (uintptr_t line = (uintptr_t)start / step * step; line < end; line += step) {
        __asm__ volatile("dc civac, %0" : : "r"(line) : "memory");
    }
    __asm__ volatile("dsb sy" : : : "memory");
}

#else
#error "fp16bench runs on x86-64 and AArch64"
#endif
