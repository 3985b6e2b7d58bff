// Reads a network together with its samples, which may set its sizes.
#ifndef CASES_MODEL_SAMPLES_H
#define CASES_MODEL_SAMPLES_H

#include "network/accuracy/samples.h"
#include "options/options.h"

// Where only a run can tell some layers' sizes and ONNX Runtime is here, it runs the network.
// `sizing` has no known sizes yet. Free the samples and the network after a failure too.
bool model_read(const Options *options, const char *path, NetworkSizing sizing,
                InputSamples *samples, Network *network, Error *error);

#endif
