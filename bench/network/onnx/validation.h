// Refuses attribute values that ONNX's specification does not have.
#ifndef NETWORK_ONNX_VALIDATION_H
#define NETWORK_ONNX_VALIDATION_H

#include "network/onnx/step.h"

// Both end the reading where they return false.
bool validate_attributes(OnnxStep *step);

// The lists that describe a window over so many axes of an image.
bool validate_window(OnnxStep *step, size_t axes);

#endif
