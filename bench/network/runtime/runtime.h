// ONNX Runtime: its values, and models that it runs exactly as they are written. For workers only.
#ifndef NETWORK_RUNTIME_RUNTIME_H
#define NETWORK_RUNTIME_RUNTIME_H

#include "network/onnx/message.h"
#include "network/runtime/onnxruntime_api.h"

// Comes before all else. Fails with STATUS_UNSUPPORTED where there is no library.
bool runtime_open(Error *error);
const char *runtime_version(void);

// What flows along an edge of a graph. It does not change once it is filled, so it can be shared.
typedef struct {
    ElementType type; // of a sequence, that of its tensors
    bool is_sequence;
    Dims dims;
    size_t count;
    void *data; // NULL but in a tensor of numbers that has some
    OrtValue *handle;
    size_t holders;
} RuntimeValue;

// The first is unfilled. The second copies `data`, and widens halves to fp32. NULL on failure.
RuntimeValue *value_new(ElementType type, const Dims *dims, Error *error);
RuntimeValue *value_from(ElementType type, const Dims *dims, const void *data, Error *error);
RuntimeValue *value_share(RuntimeValue *value);
void value_release(RuntimeValue *value); // takes NULL

// NULL unless it is a tensor of fp32.
static inline float *value_floats(const RuntimeValue *value) {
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

// The same for one node of a model, in fp32 where it asks for halves. `inputs` has a value for each
// of the session's input names.
bool runtime_session_open_node(RuntimeSession *session, const Onnx__ModelProto *whole,
                               const Onnx__NodeProto *node, RuntimeValue *const *inputs,
                               Error *error);

// Halves come out widened to fp32. After a failure the outputs are NULL.
bool runtime_session_run(const RuntimeSession *session, RuntimeValue *const *inputs,
                         RuntimeValue **outputs, Error *error);

#endif
