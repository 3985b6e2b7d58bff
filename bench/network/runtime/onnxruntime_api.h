// What we use of ONNX Runtime's C interface, so that no header is needed to build.
// tests/slow/vendor-headers compares it with the real one.
#ifndef NETWORK_RUNTIME_ONNXRUNTIME_API_H
#define NETWORK_RUNTIME_ONNXRUNTIME_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct OrtAllocator OrtAllocator;
typedef struct OrtApi OrtApi;
typedef struct OrtEnv OrtEnv;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtRunOptions OrtRunOptions;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus;
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef struct OrtValue OrtValue;

// What OrtGetApiBase points to.
typedef struct {
    const OrtApi *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
} OnnxruntimeBase;

enum {
    ONNXRUNTIME_LOG_FATAL = 4,
    ONNXRUNTIME_NO_OPTIMISATION = 0,
    ONNXRUNTIME_TENSOR = 1,
    ONNXRUNTIME_SEQUENCE = 2
};

// The oldest that has all of the functions below. Its table only ever grows at the end.
#define ONNXRUNTIME_API_VERSION 1

// X(place in the table, result, name, (parameters))
// clang-format off
#define ONNXRUNTIME_FUNCTIONS(X)                                                                   \
    X(2, const char *, GetErrorMessage, (const OrtStatus *status))                                 \
    X(3, OrtStatus *, CreateEnv, (unsigned log_level, const char *log_name, OrtEnv **env))         \
    X(6, OrtStatus *, DisableTelemetryEvents, (const OrtEnv *env))                                 \
    X(7, OrtStatus *, CreateSession,                                                               \
      (const OrtEnv *env, const char *path, const OrtSessionOptions *options, OrtSession **session))\
    X(8, OrtStatus *, CreateSessionFromArray,                                                      \
      (const OrtEnv *env, const void *model, size_t size, const OrtSessionOptions *options,        \
       OrtSession **session))                                                                      \
    X(9, OrtStatus *, Run,                                                                         \
      (OrtSession *session, const OrtRunOptions *options, const char *const *input_names,          \
       const OrtValue *const *inputs, size_t input_count, const char *const *output_names,         \
       size_t output_count, OrtValue **outputs))                                                   \
    X(10, OrtStatus *, CreateSessionOptions, (OrtSessionOptions **options))                        \
    X(17, OrtStatus *, DisableMemPattern, (OrtSessionOptions *options))                            \
    X(19, OrtStatus *, DisableCpuMemArena, (OrtSessionOptions *options))                           \
    X(23, OrtStatus *, SetSessionGraphOptimizationLevel,                                           \
      (OrtSessionOptions *options, unsigned level))                                                \
    X(24, OrtStatus *, SetIntraOpNumThreads, (OrtSessionOptions *options, int threads))            \
    X(48, OrtStatus *, CreateTensorAsOrtValue,                                                     \
      (OrtAllocator *allocator, const int64_t *dims, size_t rank, unsigned type, OrtValue **value))\
    X(49, OrtStatus *, CreateTensorWithDataAsOrtValue,                                             \
      (const OrtMemoryInfo *memory, void *data, size_t bytes, const int64_t *dims, size_t rank,    \
       unsigned type, OrtValue **value))                                                           \
    X(51, OrtStatus *, GetTensorMutableData, (OrtValue *value, void **data))                       \
    X(60, OrtStatus *, GetTensorElementType,                                                       \
      (const OrtTensorTypeAndShapeInfo *info, unsigned *type))                                     \
    X(61, OrtStatus *, GetDimensionsCount, (const OrtTensorTypeAndShapeInfo *info, size_t *rank))  \
    X(62, OrtStatus *, GetDimensions,                                                              \
      (const OrtTensorTypeAndShapeInfo *info, int64_t *dims, size_t rank))                         \
    X(65, OrtStatus *, GetTensorTypeAndShape,                                                      \
      (const OrtValue *value, OrtTensorTypeAndShapeInfo **info))                                   \
    X(67, OrtStatus *, GetValueType, (const OrtValue *value, unsigned *kind))                      \
    X(77, OrtStatus *, AllocatorGetInfo,                                                           \
      (const OrtAllocator *allocator, const OrtMemoryInfo **memory))                               \
    X(78, OrtStatus *, GetAllocatorWithDefaultOptions, (OrtAllocator **allocator))                 \
    X(80, OrtStatus *, GetValue,                                                                   \
      (const OrtValue *sequence, int index, OrtAllocator *allocator, OrtValue **item))             \
    X(81, OrtStatus *, GetValueCount, (const OrtValue *sequence, size_t *count))                   \
    X(93, void, ReleaseStatus, (OrtStatus *status))                                                \
    X(95, void, ReleaseSession, (OrtSession *session))                                             \
    X(96, void, ReleaseValue, (OrtValue *value))                                                   \
    X(99, void, ReleaseTensorTypeAndShapeInfo, (OrtTensorTypeAndShapeInfo *info))
// clang-format on

#endif
