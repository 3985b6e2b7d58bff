#include "backends/cpu/libraries/vendor.h"

#include "support/text.h"

#include <pthread.h>
#include <sys/mman.h>

static size_t thread_stack_bytes(void) {
    size_t bytes = 8 * MIB;
    pthread_attr_t defaults;
    if (pthread_attr_init(&defaults) == 0) {
        (void)pthread_attr_getstacksize(&defaults, &bytes);
        (void)pthread_attr_destroy(&defaults);
    }
    return bytes;
}

// Little of this space is ever touched, so it is the ulimits that count, not free memory.
bool vendor_check_room(const char *name, size_t threads, size_t buffer_bytes_each, Error *error) {
    const size_t bytes = threads * (thread_stack_bytes() + buffer_bytes_each);
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (trial == MAP_FAILED || munmap(trial, bytes) != 0) {
        return fail_as(error, STATUS_OUT_OF_MEMORY,
                       "ulimit leaves less than the %s of address space that %s maps to start",
                       text_bytes((double)bytes).text, name);
    }
    return true;
}

bool vendor_check_threads(const char *name, const Device *device, size_t in_force, Error *error) {
    if (in_force != device->threads) {
        // It is installed, so it gets rows that say this, or the baseline would change unseen.
        return fail_because(error, REASON_THREADS,
                            "this %s cannot be set to --threads %zu; it runs with --threads %zu",
                            name, device->threads, in_force);
    }
    return true;
}

void vendor_set_capability(const char *name, Device *device, Precision precision) {
    device->capabilities[precision] = (Capability){ARITHMETIC_NATIVE, ""};
    note_uncounted_memory(name, &device->capabilities[precision]);
}
