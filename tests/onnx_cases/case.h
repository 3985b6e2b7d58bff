// One of ONNX's published cases: a folder with a model, its inputs and its outputs.
#ifndef TESTS_ONNX_CASES_CASE_H
#define TESTS_ONNX_CASES_CASE_H

#include "network/onnx/message.h"

enum {
    MOST_CASE_OUTPUTS = 16
};

typedef struct {
    const char *name;
    Network network;                    // with the inputs as constants, and no declared outputs
    size_t outputs[MOST_CASE_OUTPUTS];  // the network's tensors
    Tensor expected[MOST_CASE_OUTPUTS]; // in the same order
    size_t output_count;
} PublishedCase;

// Writes a scratch file in the working folder. Fails as unsupported where the case has sequences or
// optional values. Free the network after a failure too.
bool case_open(const char *folder, PublishedCase *published, Error *error);

// The largest difference, over the largest expected value; infinite where they cannot be compared.
double case_difference(const Tensor *expected, const float *values);

// Computes a layer's output in our layout.
typedef bool Multiply(void *context, const Shape *shape, float *const *operands, float *output,
                      Error *error);

// Runs the case's layers, adds what their nodes add, and gives the worst difference. Fails as
// skipped, with the reason, where the case does not fall within our shapes.
bool case_run(const PublishedCase *published, Multiply *multiply, void *context, double *difference,
              Error *error);

#endif
