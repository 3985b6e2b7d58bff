// Reads a network together with its samples, of which the first may set its sizes.
#ifndef CASES_MODEL_SAMPLES_H
#define CASES_MODEL_SAMPLES_H

#include "network/samples/feeds.h"
#include "options/options.h"

// Where only a run can tell some layers' sizes and ONNX Runtime is here, it runs the network.
// `sizing` has no known sizes yet. Free the samples and the network after a failure too.
bool model_read(const Options *options, const char *path, NetworkSizing sizing, Samples *samples,
                Network *network, Error *error);

#endif
