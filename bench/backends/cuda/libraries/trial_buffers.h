// Lets `plan` try a routine on buffers of its own, which it frees before it returns.
#ifndef BACKENDS_CUDA_LIBRARIES_TRIAL_BUFFERS_H
#define BACKENDS_CUDA_LIBRARIES_TRIAL_BUFFERS_H

#include "backends/cuda/card.h"

// What a rehearsal may cost.
typedef struct {
    double seconds; // for one call, at the card's peak
    size_t bytes;   // for the operands
} Allowance;

#define PROBE_SECONDS 0.25 // the allowance for the one call that probes a kernel's arithmetic

// The device's free memory, which on a Jetson is the host's.
size_t rehearsal_room(Device *device);

// Libraries choose their kernels by shape, so this is the job's own where that is allowed.
// Otherwise it is a smaller one, whose lengths are aligned just as well or as badly.
Shape rehearsal_shape(const Job *job, const Card *card, Allowance allowance);

// Gives a planned job its operands and workspaces, full of zeros. End it after a failure too.
bool rehearsal_begin(Job *job, Error *error);
void rehearsal_end(Job *job);

// Adds what the probe found, and whether that was on the job's own shape, to its algorithm.
void rehearsal_record(Job *job, const Shape *tried, const char *finding);

#endif
