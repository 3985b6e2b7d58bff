// cuDNN: the library (cudnn_library.c), one way of doing a convolution (cudnn_config.c), and the
// choice among the ways (cudnn_plan.c).
#ifndef BACKENDS_CUDA_LIBRARIES_CUDNN_LIBRARY_H
#define BACKENDS_CUDA_LIBRARIES_CUDNN_LIBRARY_H

#include "backends/cuda/libraries/cudnn_api.h"
#include "backends/cuda/libraries/vendor.h"

typedef struct {
    CUDNN_FUNCTIONS(LIBRARY_POINTER)
    Version version;
    cudnnHandle_t handle;
} Cudnn;

// Whether the text names a status that tells of a broken installation, and not of the case.
bool cudnn_blames_installation(const char *text);

bool cudnn_check(Device *device, const Cudnn *dnn, unsigned status, const char *what, Error *error);

typedef struct {
    unsigned algorithm;
    bool planar; // NCHW: the operands are laid out afresh, untimed
} ConvConfig;

enum {
    CUDNN_ALGORITHMS = 8
};

// Whether it is Winograd or FFT.
bool cudnn_config_is_inexact(ConvConfig config);

// Whether the job's precedent names it.
bool cudnn_config_is_precedent(const Job *job, ConvConfig config);

// Plans the job to go that way, if cuDNN has it. Release the job after a failure too.
bool cudnn_config_plan(Job *job, ConvConfig config, Error *error);

// The Routine entries of their names.
bool cudnn_plan(Job *job, Error *error);
bool cudnn_prepare(Job *job, Error *error);
bool cudnn_run(Job *job, Error *error);
bool cudnn_collect(Job *job, Error *error);
void cudnn_release(Job *job);

extern const Routine cudnn_routine;

#endif
