#include "backends/opencl/libraries/clblast.h"

#include "backends/opencl/opencl.h"
#include "support/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SYMBOL(result, name, parameters) {#name, offsetof(Clblast, name), false},
static const LibrarySymbol symbols[] = {CLBLAST_FUNCTIONS(SYMBOL)};

// CLBlast has no call that tells its version, but its file is named libclblast.so.1.5.3 or so.
static void name_version(void *handle, Library *library) {
    static const char stem[] = "libclblast.so.";
    Dl_info info;
    char path[PATH_MAX];
    const bool found =
        dladdr(dlsym(handle, symbols[0].name), &info) && realpath(info.dli_fname, path);
    const char *name = found ? strstr(strrchr(path, '/'), stem) : NULL;
    text_format(library->version, sizeof library->version, "CLBlast %s",
                name ? name + strlen(stem) : "of unknown version");
}

static const char *const files[] = {"libclblast.so.1", "libclblast.so", NULL};

static bool clblast_open(Device *device, Library *library, Error *error) {
    (void)device;
    // This keeps compilers' warnings off the terminal, and any -cl-fast-relaxed-math off the rows.
    // CLBlast joins it to its own options with no space between.
    if (setenv("CLBLAST_BUILD_OPTIONS", " -w ", 1) != 0) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "cannot set CLBLAST_BUILD_OPTIONS");
    }
    void *handle = NULL;
    Clblast *blast = allocate(1, sizeof *blast, error);
    if (!blast || !library_open(files, &handle, error) ||
        !library_bind(handle, symbols, COUNT_OF(symbols), blast, error)) {
        free(blast);
        return false;
    }
    library->state = blast;
    name_version(handle, library);
    return true;
}

// Its cached programs would otherwise be released at exit, when the driver may be gone.
static void clblast_close(Library *library) {
    Clblast *blast = library->state;
    (void)blast->CLBlastClearCache();
    free(blast);
}

bool clblast_check_elements(size_t elements, Error *error) {
    const size_t room_for_offset = MIB;
    return elements <= INT_MAX - room_for_offset ||
           fail_as(error, STATUS_UNSUPPORTED, "%zu elements are beyond CLBlast's 32-bit indexes",
                   elements);
}

bool clblast_check_job(const Job *job, Error *error) {
    if (job->precision != PRECISION_FP32 && job->precision != PRECISION_FP16) {
        return fail_as(error, STATUS_UNSUPPORTED, "CLBlast sums halves in half, never in fp32");
    }
    if (job->precision == PRECISION_FP16 && !opencl_has_extension(job->device, "cl_khr_fp16")) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "CLBlast refuses half where the driver does not list cl_khr_fp16");
    }
    const OperandSizes sizes = shape_operands(&job->shape);
    return clblast_check_elements(
        max_size(max_size(sizes.inputs[0], sizes.inputs[1]), sizes.outputs[0]), error);
}

bool clblast_check(int code, Error *error) {
    if (code == CLBLAST_TOO_LITTLE_LOCAL_MEMORY || code == OCL_INVALID_WORK_GROUP_SIZE ||
        code == OCL_INVALID_WORK_ITEM_SIZE) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "CLBlast's tiles are too large for this device (status %d)", code);
    }
    return opencl_check(code, "CLBlast", error);
}

bool clblast_watch(const Job *job, int code, cl_event event, Error *error) {
    return clblast_check(code, error) && opencl_watch(job->device, event, error);
}

const Implementation clblast_implementation = {
    .name = "clblast",
    .files = files,
    .open = clblast_open,
    .close = clblast_close,
    .routines = {[WORKLOAD_GEMM] = &clblast_gemm_routine, [WORKLOAD_CONV] = &clblast_conv_routine},
};
