// The user's samples, and the network's inputs made from them.
#ifndef NETWORK_ACCURACY_SAMPLES_H
#define NETWORK_ACCURACY_SAMPLES_H

#include "input/arrays/npy.h"
#include "network/accuracy/interpreter.h"

typedef struct {
    char *input; // its name; NULL stands for the only one
    const char *path;
    Array array;
    Dims dims;
    HashedName file;
} InputSample;

// Start with {0}.
typedef struct {
    InputSample *all;
    size_t count;
} InputSamples;

// `text` is [NAME=]FILE.npy, and must outlive the samples.
bool samples_add(InputSamples *samples, const char *text, Error *error);
void samples_free(InputSamples *samples);

// Free them after a failure too.
typedef struct {
    Feed *all;
    size_t count;
} Feeds;

// A feed for each input, in the network's order. Fails, naming the sample, where one has no input
// or does not suit its type, or where an input has none. Without any samples, it makes values up.
bool feeds_make(const Network *network, const InputSamples *samples, Feeds *feeds, Error *error);
void feeds_free(Feeds *feeds);

const InputSample *sample_for(const InputSamples *samples, const Tensor *input); // or NULL

#endif
