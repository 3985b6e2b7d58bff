// The user's samples, as their files hold them.
#ifndef NETWORK_SAMPLES_SAMPLES_H
#define NETWORK_SAMPLES_SAMPLES_H

#include "input/arrays/npy.h"
#include "network/tensor.h"

enum {
    MOST_SAMPLES = 1000
};

typedef struct {
    char *input;  // its name; NULL stands for the network's only input
    char *origin; // for messages: "a.npy", or "a.npz (mask)"
    Array array;
    Dims dims;
} SampleArray;

// The inputs of one inference.
typedef struct {
    SampleArray *arrays;
    size_t array_count;
    char name[1000]; // its files, with their hashes and without their folders
} Sample;

// Start with {0}.
typedef struct {
    Sample *all;
    size_t count;
} Samples;

// Each text is FILE.npy, FILE.npz, a folder of those, or NAME=FILE.npy. The last kind make one
// sample together; the second file for each NAME makes the next. Free them after a failure too.
bool samples_read(Samples *samples, const char *const *texts, size_t count, Error *error);
void samples_free(Samples *samples);

#endif
