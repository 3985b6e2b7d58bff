// The stand-in for libcuda.so.1: modules and launches. host/ runs the kernels.
#include "context.h"
#include "host/module.h"
#include "rules.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MODULE "a module"
#define PEAK_STEP_S 256e-9 // of one thread: 2 GFLOP/s, or 8 on tensor cores
#define BOOST_S 0.2        // how long a card at its power limit keeps its clock on varied numbers

enum {
    MOST_FUNCTIONS = 16 // in a module
};

// The timer's kernel is written in PTX, so it is mimicked. It waits until a word of the host's
// equals its second parameter.
static const HostFunction gate = {.name = "hold_stream",
                                  .threads = 1,
                                  .parameter_count = 3,
                                  .parameters = {{8, true}, {4, false}, {8, false}}};

struct CUfunc_st {
    CUmodule module;
    const HostFunction *host;
};

struct CUmod_st {
    Context *context;
    HostModule *host; // NULL for the gate's
    struct CUfunc_st functions[MOST_FUNCTIONS];
};

// A cubin runs on later cards of its generation, and PTX on all later cards.
static CUresult check_image(const HostModule *image, const Card *card) {
    REQUIRE("an image is for the card's architecture",
            image->architecture <= card->architecture &&
                (image->is_ptx || image->architecture / 10 == card->architecture / 10),
            CUDA_ERROR_NO_BINARY_FOR_GPU);
    REQUIRE("an image is no newer than the driver",
            image->is_ptx ? image->release <= card_driver() : driver_takes(image->release),
            image->is_ptx ? CUDA_ERROR_UNSUPPORTED_PTX_VERSION : CUDA_ERROR_INVALID_IMAGE);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    TRY(context_check());
    Context *context = context_current();
    HostModule *host = host_module_load(image);
    REQUIRE("an image is a cubin or PTX", host || strstr(image, ".entry hold_stream"),
            CUDA_ERROR_INVALID_IMAGE);
    if (host) {
        TRY(check_image(host, context->card));
    }
    *module = object_new(MODULE, sizeof **module);
    (*module)->context = context;
    (*module)->host = host;
    return CUDA_SUCCESS;
}

static CUresult check_module(CUmodule module) {
    return object_is(MODULE, module) ? context_check_owner(module->context)
                                     : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    TRY(check_module(hmod));
    const HostFunction *found = hmod->host ? host_module_find(hmod->host, name) : &gate;
    REQUIRE("a module has the kernel that is asked for", found && strcmp(name, found->name) == 0,
            CUDA_ERROR_NOT_FOUND);
    *hfunc = &hmod->functions[hmod->host ? found - hmod->host->functions : 0];
    **hfunc = (struct CUfunc_st){hmod, found};
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    TRY(check_module(hmod));
    TRY(work_wait_for_all());
    if (hmod->host) {
        host_module_unload(hmod->host);
    }
    object_free(hmod);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
    TRY(check_module(hfunc->module));
    const HostFunction *function = hfunc->host;
    const size_t answers[] = {[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = function->threads,
                              [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = function->shared_bytes,
                              [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = 0};
    REQUIRE("a kernel's attribute is one that the stand-in knows", attrib < COUNT_OF(answers),
            CUDA_ERROR_INVALID_VALUE);
    *pi = (int)answers[attrib];
    return CUDA_SUCCESS;
}

typedef union {
    void *pointer;
    uint32_t word;
    uint64_t count;
    max_align_t bytes[16];
} Value;

typedef struct {
    const HostFunction *function;
    unsigned blocks, threads;
    Value values[HOST_MOST_PARAMETERS];
} Launch;

static CUresult run_gate(void *arguments) {
    const Value *values = ((const Launch *)arguments)->values;
    Context *context = context_current();
    const bool is_released = *(const uint32_t *)values[0].pointer == values[1].word;
    context->clock_s =
        is_released ? fmin(context->host_s, context->hold_until_s) : context->hold_until_s;
    return CUDA_SUCCESS;
}

static CUresult run_kernel(void *arguments) {
    Launch *launch = arguments;
    void *parameters[HOST_MOST_PARAMETERS];
    for (size_t i = 0; i < HOST_MOST_PARAMETERS; i++) {
        parameters[i] = &launch->values[i];
    }
    const int architecture =
        fault() == FAULT_ODD_TENSOR_CORES ? 90 : context_current()->card->architecture;
    const bool is_struck = fault() == FAULT_WRONG_TILE && launch->threads == 256 &&
                           launch->function->shared_bytes == 2 * 8 * (128 + 132) * sizeof(float);
    const char *broken = host_launch(launch->function, architecture, launch->blocks - is_struck,
                                     launch->threads, parameters);
    if (!OBEYS("a kernel runs to its end", !broken)) {
        fprintf(stderr, "stand-in: %s: %s\n", launch->function->name, broken);
        return CUDA_ERROR_LAUNCH_FAILED;
    }
    return CUDA_SUCCESS;
}

// Only its shortest launch is really run. From Hopper on, WMMA is far slower than the libraries.
static CUresult run_peak(void *arguments) {
    const Launch *launch = arguments;
    Context *context = context_current();
    const uint32_t *operands = launch->values[0].pointer;
    const uint64_t steps = launch->values[1].count;
    const bool is_wmma = launch->function->first_architecture >= 70;
    double seconds = PEAK_STEP_S * (double)steps * launch->blocks * launch->threads;
    seconds *= is_wmma && context->card->architecture >= 90 ? 16 : 1;
    if (fault() == FAULT_POWER_LIMIT && operands[0] != operands[1]) {
        context->heavy_s = steps == 1 ? 0 : context->heavy_s + seconds;
        seconds *= context->heavy_s > BOOST_S ? 2 : 1;
    }
    context->clock_s += seconds;
    Launch one_block = *launch;
    one_block.blocks = 1;
    return steps == 1 ? run_kernel(&one_block) : CUDA_SUCCESS;
}

static CUresult copy_parameters(Launch *launch, void **parameters) {
    for (size_t i = 0; i < launch->function->parameter_count; i++) {
        const HostParameter *parameter = &launch->function->parameters[i];
        Value *value = &launch->values[i];
        if (parameter->bytes > sizeof *value || !memory_is_on_host(parameters[i])) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        memcpy(value, parameters[i], parameter->bytes);
        if (parameter->is_pointer && value->pointer) {
            value->pointer = memory_reach((uintptr_t)value->pointer, 0, 1);
            TRY(value->pointer ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS);
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    TRY(check_module(f->module));
    TRY(context_check_stream(hStream));
    Launch launch = {f->host, .blocks = gridDimX, .threads = blockDimX};
    REQUIRE("a launch is what the host can run: a row of blocks, with static shared memory",
            gridDimY == 1 && gridDimZ == 1 && blockDimY == 1 && blockDimZ == 1 &&
                sharedMemBytes == 0 && kernelParams && !extra,
            CUDA_ERROR_INVALID_VALUE);
    REQUIRE("a launch has blocks, and threads within its kernel's bound",
            gridDimX > 0 && gridDimX <= INT32_MAX && blockDimX > 0 &&
                blockDimX <= launch.function->threads,
            CUDA_ERROR_INVALID_VALUE);
    TRY(copy_parameters(&launch, kernelParams));
    Work work = {WORK_KERNEL, run_kernel, &launch, .bytes = sizeof launch};
    if (launch.function == &gate) {
        Context *context = context_current();
        context->hold_until_s =
            context->host_s + (double)launch.values[2].count / (1e6 * context->card->clock_mhz);
        work.kind = WORK_CHORE;
        work.run = run_gate;
    } else if (strcmp(launch.function->name, "arithmetic") == 0) {
        work.kind = WORK_PEAK;
        work.run = run_peak;
    }
    work_queue(hStream, work);
    return CUDA_SUCCESS;
}
