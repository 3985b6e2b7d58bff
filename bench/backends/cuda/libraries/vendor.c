#include "backends/cuda/libraries/vendor.h"

#include "backends/cuda/libraries/cublas_api.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Watchdogs fire from 2 s on, and no call reaches the card's peak.
#define WATCHDOG_SECONDS 1.0

bool vendor_bind(void *handle, const LibrarySymbol *symbols, size_t count, void *functions,
                 Error *error) {
    return library_bind(handle, symbols, count, functions, error) ||
           fail_as(error, STATUS_UNSUPPORTED, "is too old or damaged: %s", error->message);
}

static bool is_before(Version a, Version b) {
    if (a.major != b.major) {
        return a.major < b.major;
    }
    return a.minor != b.minor ? a.minor < b.minor : a.patch < b.patch;
}

bool vendor_check_version(unsigned (*get_property)(unsigned, int *), const Vintage *vintages,
                          const Card *card, Version *version, Error *error) {
    if (get_property(NV_MAJOR_VERSION, &version->major) != 0 ||
        get_property(NV_MINOR_VERSION, &version->minor) != 0 ||
        get_property(NV_PATCH_LEVEL, &version->patch) != 0) {
        return fail_as(error, STATUS_UNSUPPORTED, "does not tell its version");
    }
    while (vintages->from.major > 0 && is_before(*version, vintages->from)) {
        vintages++;
    }
    return card_takes_release(card, vintages->release, error);
}

bool vendor_disarm(char *record, size_t size, Error *error) {
    static const char *const variables[] = {"NVIDIA_TF32_OVERRIDE",
                                            "CUBLAS_EMULATE_SINGLE_PRECISION"};
    record[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (!value) {
            continue;
        }
        text_append(record, size, "; %s=%.16s%s", variables[i], value,
                    strcmp(value, "0") == 0 ? "" : ", run as 0");
        if (setenv(variables[i], "0", 1) != 0) {
            return fail(error, "cannot turn off %s", variables[i]);
        }
    }
    return true;
}

void vendor_opened(Device *device, Library *library, const char *title, Version version,
                   const char *record) {
    text_format(library->version, sizeof library->version, "%s %d.%d.%d%s", title, version.major,
                version.minor, version.patch, record);
    cuda_count_context(device);
}

bool vendor_fail(Device *device, Status status, const char *what, const char *cause, Error *error) {
    return cuda_wait(device, error) && fail_as(error, status, "%s: %s", what, cause);
}

bool vendor_fail_with(Device *device, const VendorCodes *codes, unsigned code, const char *what,
                      Error *error) {
    if (code == codes->not_started) {
        return vendor_fail(device, STATUS_ERROR, what,
                           "the library did not start; the GPU may have no memory left, or the "
                           "driver may be too old for it",
                           error);
    }
    if (code == codes->no_memory) {
        return vendor_fail(device, STATUS_OUT_OF_MEMORY, what, "the GPU is out of memory", error);
    }
    if (code == codes->wrong_card || code == codes->not_supported) {
        return vendor_fail(device, STATUS_UNSUPPORTED, what,
                           code == codes->wrong_card ? "not supported on this GPU"
                                                     : "not supported in this precision or shape",
                           error);
    }
    char cause[64];
    text_format(cause, sizeof cause, "failed with %s's status %u", codes->title, code);
    return vendor_fail(device, STATUS_ERROR, what, cause, error);
}

bool vendor_check_sizes(const char *title, const size_t *sizes, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] > INT_MAX) {
            return fail_as(error, STATUS_UNSUPPORTED, "%zu is beyond %s's 32-bit sizes", sizes[i],
                           title);
        }
    }
    return true;
}

bool vendor_check_watchdog(const Job *job, Error *error) {
    const Card *card = &cuda_of(job->device)->card;
    const double seconds = card_least_seconds(card, job->precision, shape_flops(&job->shape));
    return !card->has_watchdog || seconds <= WATCHDOG_SECONDS ||
           fail_because(error, REASON_WATCHDOG,
                        "one launch would take at least %s, and this GPU drives a display, whose "
                        "watchdog might kill it",
                        text_seconds(seconds).text);
}
