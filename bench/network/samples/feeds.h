// A network's inputs, made from a sample.
#ifndef NETWORK_SAMPLES_FEEDS_H
#define NETWORK_SAMPLES_FEEDS_H

#include "network/network.h"
#include "network/samples/samples.h"

typedef struct {
    size_t tensor;    // of the network, which has its name
    ElementType type; // the input's, but fp16 and bf16 are given as fp32
    Dims dims;        // the sample's, where the network's are those of the first sample
    void *data;
} Feed;

// Free them after a failure too.
typedef struct {
    Feed *all;
    size_t count;
} Feeds;

// A feed for each input, in the network's order. Fails, naming the sample, where an array has no
// input or does not suit it, or where an input has none. For a NULL sample, it makes values up.
bool feeds_make(const Network *network, const Sample *sample, Feeds *feeds, Error *error);
void feeds_free(Feeds *feeds);

const SampleArray *sample_array_for(const Sample *sample, const Tensor *input); // or NULL

#endif
