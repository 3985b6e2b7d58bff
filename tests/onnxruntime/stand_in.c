// An ONNX Runtime that crashes, hangs or is too old, as RUNTIME_FAULT says.
#include "network/runtime/onnxruntime_api.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const OrtApi *get_api(uint32_t version) {
    (void)version;
    const char *fault = getenv("RUNTIME_FAULT");
    if (fault && strcmp(fault, "crash") == 0) {
        raise(SIGKILL);
    }
    while (fault && strcmp(fault, "hang") == 0) {
        pause();
    }
    return NULL;
}

// NOLINTBEGIN(readability-identifier-naming)
const OnnxruntimeBase *OrtGetApiBase(void);

const OnnxruntimeBase *OrtGetApiBase(void) {
    static const OnnxruntimeBase base = {get_api, NULL};
    return &base;
}
// NOLINTEND(readability-identifier-naming)
