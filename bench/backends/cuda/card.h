// What is known of a GPU before it is opened, and what follows from that.
#ifndef BACKENDS_CUDA_CARD_H
#define BACKENDS_CUDA_CARD_H

#include "backends/backend.h"
#include "support/text.h"

// Releases of CUDA are numbered as NVIDIA does it: 12090 is 12.9.
#define CUDA_RELEASE(major, minor) (1000 * (major) + 10 * (minor))

Word cuda_release_name(int release); // "CUDA 12.9"

typedef struct {
    char name[128];
    char bus_id[32];
    int capability;     // 61 is sm_61
    int driver_release; // the newest CUDA that the driver knows
    size_t memory_bytes, l2_bytes;
    size_t multiprocessors, clock_khz;
    size_t block_threads, block_shared_bytes, constant_bytes;
    bool has_watchdog;  // it drives a display, so a long launch is killed
    bool is_integrated; // a Jetson: host and device share one memory
    bool has_ecc;
} CudaCard;

// sm_75 does not tell: TU116 and TU117 run the instructions on their half units.
bool card_has_tensor_cores(const CudaCard *card);

// What the hardware can do, whichever library asks it.
Capability card_capability(const CudaCard *card, Precision precision);

// The least time that the work could take, from the card's units and clock. It only sizes
// launches, and is never reported.
double card_least_seconds(const CudaCard *card, Precision precision, double flops);

// Of the releases that have code for the card, and that its driver runs.
int card_newest_major(const CudaCard *card);

// Fails with STATUS_UNSUPPORTED unless a library of that release runs on the card and its driver.
bool card_takes_release(const CudaCard *card, const char *path, int release, Error *error);
bool card_takes_major(const CudaCard *card, const char *path, int major,
                      Error *error); // some release of it

#endif
