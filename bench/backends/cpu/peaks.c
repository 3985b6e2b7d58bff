#include "backends/cpu/peaks.h"

#include "backends/cpu/isa.h"
#include "backends/cpu/machine.h"
#include "backends/cpu/processor.h"
#include "support/clock.h"
#include "support/host.h"

#include <math.h>
#include <string.h>

// Each peak is the best of the short runs that fit in this time.
#define SECONDS 0.1
#define MOST_READ (64 * MIB)

enum {
    ROUNDS = 4096,
    SPINS_PER_THREAD = 32,
    LEAST_RUNS = 4
};

typedef struct {
    const CpuKernels *kernels;
    Format sums;
    size_t rounds;
    char *data;
    size_t item_bytes, parts;
} Trial;

static double time_items(const Machine *machine, size_t items, ThreadTask *task,
                         const Trial *trial) {
    const double start = clock_seconds();
    thread_pool_run(machine->pool, machine->threads, items, task, trial);
    return clock_seconds() - start;
}

// The factor is too small to change a half, so the emulation meets no tie and runs at its best.
static void spin(const void *context, size_t item, size_t thread) {
    (void)item, (void)thread;
    const Trial *trial = context;
    trial->kernels->spin(trial->sums, trial->rounds, 0x1.234p-14F);
}

bool cpu_measure_gflops(Device *device, Precision precision, double *gflops, Error *error) {
    const Machine *machine = device->state;
    if (device->capabilities[precision].arithmetic == ARITHMETIC_NONE) {
        return fail_as(error, STATUS_UNSUPPORTED, "%s", device->capabilities[precision].notes);
    }
    if (!thread_pool_start(machine->pool, machine->threads, error)) {
        return false;
    }
    const Format sums = precisions[precision].accumulator;
    const bool emulated = machine_emulates(machine, sums);
    // The shorter a run, the likelier that nothing interrupts it.
    const Trial trial = {.kernels =
                             cpu_isa_kernels_for(cpu_isa_best(), emulated ? FORMAT_FP32 : sums),
                         .sums = sums,
                         .rounds = emulated ? ROUNDS / 8 : ROUNDS};
    const size_t items = machine->threads * SPINS_PER_THREAD;
    const double end = clock_seconds() + SECONDS;
    double best = INFINITY;
    for (size_t run = 0; run < LEAST_RUNS || clock_seconds() < end; run++) {
        best = fmin(best, time_items(machine, items, spin, &trial));
    }
    const size_t tile = trial.kernels->tile_rows * trial.kernels->tile_columns;
    *gflops = 2e-9 * (double)(items * trial.rounds * tile) / best;
    return true;
}

// The thread that will read a page is the first to touch it, which puts it in nearby memory.
static void touch(const void *context, size_t item, size_t thread) {
    (void)thread;
    const Trial *trial = context;
    memset(trial->data + item * trial->item_bytes, 1, trial->item_bytes);
}

static void flush(const void *context, size_t item, size_t thread) {
    (void)thread;
    const Trial *trial = context;
    processor_flush(trial->data + item * trial->item_bytes, trial->item_bytes);
}

static void read_item(const void *context, size_t item, size_t thread) {
    (void)thread;
    const Trial *trial = context;
    trial->kernels->read((const float *)(trial->data + item * trial->item_bytes),
                         trial->item_bytes / sizeof(float), trial->parts);
}

// Processors differ in how many streams a thread needs to keep memory busy, so several are tried.
static double best_read_seconds(const Machine *machine, size_t items, Trial *trial) {
    static const size_t parts[LEAST_RUNS] = {8, 4, 2, 16};
    thread_pool_run(machine->pool, machine->threads, items, touch, trial);
    const double end = clock_seconds() + SECONDS;
    double best = INFINITY;
    for (size_t run = 0; run < LEAST_RUNS || clock_seconds() < end; run++) {
        trial->parts = parts[run % LEAST_RUNS];
        thread_pool_run(machine->pool, machine->threads, items, flush, trial);
        best = fmin(best, time_items(machine, items, read_item, trial));
    }
    return best;
}

bool cpu_measure_gbps(Device *device, double *gbps, Error *error) {
    const size_t unit = (size_t)16 * CACHE_LINE; // whole lines for any number of parts
    const Machine *machine = device->state;
    const size_t items = machine->threads * 8;
    const size_t units = min_size(MOST_READ, host_free_bytes() / 4) / items / unit;
    Trial trial = {.kernels = cpu_isa_kernels(cpu_isa_best()),
                   .item_bytes = max_size(units, 1) * unit};
    const size_t bytes = items * trial.item_bytes;
    void *buffer = NULL;
    if (!thread_pool_start(machine->pool, machine->threads, error) ||
        !device->backend->allocate(device, bytes, &buffer, error)) {
        return false;
    }
    trial.data = buffer;
    *gbps = 1e-9 * (double)bytes / best_read_seconds(machine, items, &trial);
    device->backend->release(device, buffer, bytes);
    return true;
}
