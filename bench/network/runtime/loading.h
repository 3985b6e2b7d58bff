// Whether ONNX Runtime loads a file as its users would, with its CPU provider.
#ifndef NETWORK_RUNTIME_LOADING_H
#define NETWORK_RUNTIME_LOADING_H

#include "support/error.h"

// In a worker of its own. The error has the runtime's words, without the path.
bool runtime_loads(const char *path, bool optimises, double timeout_s, Error *error);

#endif
