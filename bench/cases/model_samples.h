// Reads a network together with its samples, of which the first may set its sizes.
#ifndef CASES_MODEL_SAMPLES_H
#define CASES_MODEL_SAMPLES_H

#include "network/samples/feeds.h"
#include "options/options.h"

// Where only a run can tell some layers' sizes and ONNX Runtime is here, it runs the network.
// `sizing` has no known sizes yet. Free the network after a failure too.
bool model_read(const Options *options, const char *path, NetworkSizing sizing,
                const Samples *samples, Network *network, Error *error);

typedef struct {
    char text[sizeof(HashedName) + MOST_NAME_BYTES + 32];
} NetworkSubject;

// Its name in rows and facts. That has its sizes, so that runs at different sizes never add up.
NetworkSubject model_subject(const Network *network, size_t batch);

#endif
