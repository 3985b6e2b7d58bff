#include "reports/analysis/card_names.h"

#include "support/unicode.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_NICKNAME = 32,
    TURING = 75
};

const char *card_architecture(int capability) {
    static const struct {
        int first, last;
        const char *name;
    } generations[] = {{30, 37, "Kepler"}, {50, 53, "Maxwell"}, {60, 62, "Pascal"},
                       {70, 72, "Volta"},  {75, 75, "Turing"},  {80, 87, "Ampere"},
                       {89, 89, "Ada"},    {90, 90, "Hopper"},  {100, 121, "Blackwell"}};
    for (size_t i = 0; i < COUNT_OF(generations); i++) {
        if (capability >= generations[i].first && capability <= generations[i].last) {
            return generations[i].name;
        }
    }
    return "";
}

static const char *full_name(const Row *row) {
    return *row->device_name ? row->device_name : row->device;
}

bool card_is_turing_without_tensor_cores(const Row *row) {
    static const char *const series[] = {"GeForce GTX 16", "GeForce MX450", "GeForce MX550"};
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        if (strstr(full_name(row), series[i])) {
            return true;
        }
    }
    return false;
}

// Version 0.2.0 did not record it, and OpenCL does not tell it.
int card_capability_of(const GpuList *known, const Row *row) {
    if (row->compute_capability > 0) {
        return (int)lround(10 * row->compute_capability);
    }
    if (card_is_turing_without_tensor_cores(row)) {
        return TURING;
    }
    const GpuSpec *gpu = gpus_match(known, full_name(row));
    return gpu ? gpu->capability : 0;
}

const char *card_nickname(Arena *arena, const Row *row) {
    static const char *const brands[] = {"(R)",    "(TM)",   "NVIDIA ", "GeForce ",
                                         "Tesla ", "Intel ", "AMD ",    " CPU"};
    static const char *const endings[] = {" PCIe", "-PCIE", " SXM", "-SXM", " @", " Processor"};
    const char *name = arena_text(arena, "%.200s", full_name(row));
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        for (const char *at; (at = strstr(name, brands[i]));) {
            name = arena_text(arena, "%.*s%s", (int)(at - name), name, at + strlen(brands[i]));
        }
    }
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *at = strstr(name, endings[i]);
        name = at ? arena_text(arena, "%.*s", (int)(at - name), name) : name;
    }
    const size_t fits = unicode_fit(name, LONGEST_NICKNAME);
    return arena_text(arena, "%.*s%s", (int)fits, name, name[fits] ? "\u2026" : "");
}
