#include "backends/cuda/builtin/compile.h"

#include "backends/gpu/cache.h"
#include "backends/gpu/kernel.h"
#include "core/random.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A file in the cache is an image and then this, since a driver may crash on a damaged cubin.
static uint64_t checksum_of(const CudaImage *image, uint64_t key) {
    for (size_t i = 0; i < image->bytes; i++) {
        key = random_bits(key, (unsigned char)image->data[i]);
    }
    return key;
}

static bool recall(const char *name, uint64_t key, CudaImage *image) {
    uint64_t checksum;
    image->data = cache_read(name, &image->bytes);
    if (!image->data) {
        return false;
    }
    if (image->bytes > sizeof checksum) {
        image->bytes -= sizeof checksum;
        memcpy(&checksum, image->data + image->bytes, sizeof checksum);
        image->data[image->bytes] = '\0';
        if (checksum == checksum_of(image, key)) {
            return true;
        }
    }
    cache_reject(name);
    free(image->data);
    return false;
}

// Without the cache we only compile again, and it says itself why it cannot be written.
static void keep(const char *name, uint64_t key, const CudaImage *image) {
    const uint64_t checksum = checksum_of(image, key);
    char *record = malloc(image->bytes + sizeof checksum);
    if (record) {
        memcpy(record, image->data, image->bytes);
        memcpy(record + image->bytes, &checksum, sizeof checksum);
        (void)cache_write(name, record, image->bytes + sizeof checksum);
    }
    free(record);
}

static bool image_of(const Nvrtc *nvrtc, const char *source, CudaImage *image, char **log,
                     Error *error) {
    const uint64_t key = cache_hash(nvrtc->key, source);
    char name[64];
    text_format(name, sizeof name, "kernel-%s-%016" PRIx64 ".bin", nvrtc->target, key);
    if (recall(name, key, image)) {
        return true;
    }
    if (!nvrtc_compile(nvrtc, source, image, log, error)) {
        return false;
    }
    keep(name, key, image);
    return true;
}

static bool read_attribute(CUfunction function, unsigned attribute, size_t *value, Error *error) {
    int answer = 0;
    const unsigned code = cuda.cuFuncGetAttribute(&answer, attribute, function);
    *value = (size_t)answer;
    return cuda_check(code, "asking for a kernel's needs", error);
}

static bool load(const CudaImage *image, const char *entry, Kernel *kernel, Error *error) {
    CUmodule module;
    CUfunction function;
    if (!cuda_check(cuda.cuModuleLoadData(&module, image->data), "loading a kernel", error)) {
        return false;
    }
    kernel->program = module;
    if (!cuda_check(cuda.cuModuleGetFunction(&function, module, entry), "finding a kernel",
                    error)) {
        return false;
    }
    kernel->function = function;
    return read_attribute(function, NV_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                          &kernel->most_threads, error) &&
           read_attribute(function, NV_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &kernel->local_bytes,
                          error);
}

static bool compile(GpuDevice *gpu, const char *source, const char *entry, Kernel *kernel,
                    char **log, Error *error) {
    CudaImage image;
    if (!image_of(&cuda_of(gpu->device)->compiler->nvrtc, source, &image, log, error)) {
        return false;
    }
    const bool loaded = load(&image, entry, kernel, error);
    free(image.data);
    return loaded;
}

static void discard(GpuDevice *gpu, Kernel *kernel) {
    (void)gpu;
    if (kernel->program) {
        (void)cuda.cuModuleUnload(kernel->program);
    }
}

static bool launch(GpuDevice *gpu, const Kernel *kernel, const KernelArgument *arguments,
                   size_t count, size_t groups, Error *error) {
    void *values[KERNEL_BUFFERS + 2] = {0};
    if (count > COUNT_OF(values)) {
        return fail(error, "a kernel has %zu arguments, which is too many", count);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = (void *)arguments[i].value; // the driver only reads them
    }
    return cuda_check(cuda.cuLaunchKernel(kernel->function, (unsigned)groups, 1, 1,
                                          (unsigned)kernel->threads, 1, 1, 0,
                                          cuda_of(gpu->device)->stream, values, NULL),
                      "launching a kernel", error);
}

const GpuDriver cuda_gpu_driver = {
    .prelude = "kernels/cuda/prelude.cu", .compile = compile, .discard = discard, .launch = launch};
