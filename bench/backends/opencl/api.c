#include "backends/opencl/api.h"

#include <dlfcn.h>
#include <string.h>

OpenclApi opencl;

#define SYMBOL(result, name, parameters) {#name, offsetof(OpenclApi, name), false},
static const LibrarySymbol symbols[] = {OPENCL_FUNCTIONS(SYMBOL)};

// Android refuses most absolute paths, so its bare names come first.
static const char *const library_names[] = {"libOpenCL.so.1",
                                            "libOpenCL.so",
                                            "libOpenCL-pixel.so",
                                            "libGLES_mali.so",
                                            "libmali.so",
                                            "libPVROCL.so",
                                            "/vendor/lib64/libOpenCL.so",
                                            "/system/vendor/lib64/libOpenCL.so",
                                            "/vendor/lib64/egl/libGLES_mali.so",
                                            NULL};

// The library of some Pixel phones has to be switched on, and hands out its functions itself.
static bool bind_functions(void *library, Error *error) {
    void (*enable)(void) = dlsym(library, "enableOpenCL");
    void *(*find)(const char *) = dlsym(library, "loadOpenCLPointer");
    if (!enable || !find) {
        return library_bind(library, symbols, COUNT_OF(symbols), &opencl, error);
    }
    enable();
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *address = find(symbols[i].name);
        if (!address) {
            return fail(error, "the library has no %s", symbols[i].name);
        }
        memcpy((char *)&opencl + symbols[i].offset, &address, sizeof address);
    }
    return true;
}

bool opencl_api_load(Error *error) {
    void *library;
    if (!library_open(library_names, &library, error)) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "no OpenCL loader (the package ocl-icd-libopencl1 or ocl-icd): %s",
                       error->message);
    }
    if (!bind_functions(library, error)) {
        return fail_as(error, STATUS_UNSUPPORTED, "the OpenCL loader is older than 1.2: %s",
                       error->message);
    }
    return true;
}

static const char *name_of(int32_t code) {
#define ERROR_CASE(name, value)                                                                    \
    case (value):                                                                                  \
        return "CL_" #name;
    switch (code) {
        OPENCL_ERRORS(ERROR_CASE)
    default:
        return "an OpenCL error";
    }
}

bool opencl_check(int32_t code, const char *what, Error *error) {
    if (code == OCL_SUCCESS) {
        return true;
    }
    const bool no_memory = code == OCL_MEM_OBJECT_ALLOCATION_FAILURE ||
                           code == OCL_OUT_OF_HOST_MEMORY || code == OCL_INVALID_BUFFER_SIZE;
    return fail_as(error, no_memory ? STATUS_OUT_OF_MEMORY : STATUS_ERROR, "%s failed with %s (%d)",
                   what, name_of(code), (int)code);
}
