// ONNX Runtime: its values, and models that it runs exactly as they are written. For workers only.
#ifndef NETWORK_RUNTIME_RUNTIME_H
#define NETWORK_RUNTIME_RUNTIME_H

#include "network/runtime/onnxruntime_api.h"
#include "network/tensor.h"

// Comes before all else. Fails with STATUS_UNSUPPORTED where there is no library.
bool runtime_open(const char **version, Error *error);

// What flows along an edge of a graph. It does not change once it is filled, so it can be shared.
typedef struct {
    ElementType type; // of a sequence, that of its tensors
    bool is_sequence;
    Dims dims;
    size_t count;
    void *data; // NULL but in a tensor of numbers that has some
    OrtValue *handle;
    size_t holders;
} Value;

Value *value_new(ElementType type, const Dims *dims, Error *error); // unfilled; NULL on failure
Value *value_share(Value *value);
void value_release(Value *value); // takes NULL

// NULL unless it is a tensor of fp32.
static inline float *value_floats(const Value *value) {
    return value && value->type == ELEMENT_FP32 ? value->data : NULL;
}

typedef struct {
    OrtSession *handle;
    const char **input_names, **output_names; // borrowed
    size_t input_count, output_count;
} RuntimeSession;

// Sets the handle. The model must name no external data.
bool runtime_session_open(RuntimeSession *session, const void *model, size_t size, Error *error);
void runtime_session_close(RuntimeSession *session);

// Halves come out widened to fp32. After a failure the outputs are NULL.
bool runtime_session_run(const RuntimeSession *session, Value *const *inputs, Value **outputs,
                         Error *error);

#endif
