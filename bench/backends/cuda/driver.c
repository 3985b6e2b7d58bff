#include "backends/cuda/driver.h"

#include "backends/cuda/search.h"
#include "backends/cuda/system.h"

#include <stdlib.h>

CudaDriver cuda;

#define SYMBOL(result, name, parameters) {#name, offsetof(CudaDriver, name), false},
static const LibrarySymbol symbols[] = {CUDA_DRIVER_FUNCTIONS(SYMBOL)};

static const char *name_of(unsigned code) {
    const char *name = NULL; // the stub library leaves it unset
    return cuda.cuGetErrorName(code, &name) == NV_CUDA_SUCCESS && name ? name : "a CUDA error";
}

bool cuda_check(unsigned code, const char *what, Error *error) {
    switch (code) {
    case NV_CUDA_SUCCESS:
        return true;
    case NV_CUDA_ERROR_OUT_OF_MEMORY:
        return fail_as(error, STATUS_OUT_OF_MEMORY, "%s failed: the GPU is out of memory", what);
    case NV_CUDA_ERROR_LAUNCH_TIMEOUT:
        return fail_as(error, STATUS_TIMEOUT,
                       "the display's watchdog killed a long launch (%s); use a smaller shape, or "
                       "a GPU that drives no display",
                       name_of(code));
    case NV_CUDA_ERROR_DEVICE_UNAVAILABLE:
        return fail(error,
                    "%s failed: the GPU is held by another process, or its compute mode "
                    "forbids its use; see nvidia-smi",
                    what);
    default:
        return fail(error, "%s failed with %s (%u)", what, name_of(code), code);
    }
}

static bool explain_no_device(Error *error) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "the NVIDIA driver shows no device with CUDA_VISIBLE_DEVICES=\"%.80s\"; "
                       "unset it, or name a GPU that `nvidia-smi -L` lists",
                       visible);
    }
    return fail_as(error, STATUS_UNSUPPORTED,
                   "the NVIDIA driver shows no device; see what nvidia-smi says, and ask for a GPU "
                   "in a job (--gres=gpu:1) or a container (--gpus all)");
}

static bool explain_start(unsigned code, Error *error) {
    static const struct {
        unsigned code;
        const char *message;
    } known[] = {
        {NV_CUDA_ERROR_STUB_LIBRARY,
         "libcuda.so.1 is the toolkit's stub and not the driver; take its `stubs` folder off "
         "LD_LIBRARY_PATH, and install the NVIDIA driver if there is none"},
        {NV_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
         "libcuda.so.1 and the kernel's NVIDIA module are of different versions; reboot if the "
         "driver was just updated, or else reinstall it"},
        {NV_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE,
         "libcuda.so.1 is a forward-compatibility copy that this GPU cannot use; take its `compat` "
         "folder off the loader's path, or reboot if the driver was just updated"},
        {NV_CUDA_ERROR_SYSTEM_NOT_READY,
         "the NVIDIA driver is not ready; on a machine with NVSwitch, start nvidia-fabricmanager"},
        {NV_CUDA_ERROR_OUT_OF_MEMORY,
         "the NVIDIA driver could not reserve its address space; lift `ulimit -v`"}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].code == code) {
            return fail_as(error, STATUS_UNSUPPORTED, "%s (error %u)", known[i].message, code);
        }
    }
    if (code == NV_CUDA_ERROR_NO_DEVICE) {
        return explain_no_device(error);
    }
    return fail_as(error, STATUS_UNSUPPORTED,
                   "the NVIDIA driver did not start: %s (%u); see what nvidia-smi says, reload "
                   "nvidia_uvm or reboot, and on a Jetson join the group `video`",
                   name_of(code), code);
}

bool cuda_driver_start(int *device_count, Error *error) {
    void *handle = NULL;
    // Left over from debugging, it would put the host's latency into every time.
    if (unsetenv("CUDA_LAUNCH_BLOCKING") != 0) {
        return fail(error, "cannot unset CUDA_LAUNCH_BLOCKING");
    }
    if (!cuda_search_driver("libcuda.so.1", &handle, error)) {
        return fail_as(
            error, STATUS_UNSUPPORTED,
            system_has_nvidia_gpu()
                ? "no NVIDIA driver: %s; install NVIDIA's driver (branch 580 is the last for "
                  "Maxwell, Pascal and Volta), or give the container --gpus all or --nv"
                : "no NVIDIA driver: %s",
            error->message);
    }
    if (!library_bind(handle, symbols, COUNT_OF(symbols), &cuda, error)) {
        return fail_as(
            error, STATUS_UNSUPPORTED,
            "libcuda.so.1 is too old or damaged: %s; install NVIDIA's driver 440 or later",
            error->message);
    }
    unsigned code = cuda.cuInit(0);
    if (code == NV_CUDA_SUCCESS) {
        code = cuda.cuDeviceGetCount(device_count);
    }
    if (code != NV_CUDA_SUCCESS) {
        return explain_start(code, error);
    }
    return *device_count > 0 || explain_no_device(error);
}

// After one failure it asks nothing more.
static size_t attribute(CUdevice id, unsigned which, unsigned *code) {
    int value = 0;
    if (*code == NV_CUDA_SUCCESS) {
        *code = cuda.cuDeviceGetAttribute(&value, which, id);
    }
    return value > 0 ? (size_t)value : 0;
}

static unsigned read_attributes(CUdevice id, CudaCard *card) {
    unsigned code = NV_CUDA_SUCCESS;
    const size_t major = attribute(id, NV_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &code);
    const size_t minor = attribute(id, NV_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &code);
    card->capability = (int)(10 * major + minor);
    card->l2_bytes = attribute(id, NV_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &code);
    card->multiprocessors = attribute(id, NV_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &code);
    card->clock_khz = attribute(id, NV_CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &code);
    card->block_threads = attribute(id, NV_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &code);
    card->block_shared_bytes =
        attribute(id, NV_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &code);
    card->constant_bytes = attribute(id, NV_CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, &code);
    card->has_watchdog = attribute(id, NV_CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, &code) != 0;
    card->is_integrated = attribute(id, NV_CU_DEVICE_ATTRIBUTE_INTEGRATED, &code) != 0;
    card->has_ecc = attribute(id, NV_CU_DEVICE_ATTRIBUTE_ECC_ENABLED, &code) != 0;
    return code;
}

bool cuda_read_card(size_t index, CUdevice *id, CudaCard *card, Error *error) {
    static const char what[] = "asking the driver about the GPU";
    *card = (CudaCard){.name = ""};
    if (!cuda_check(cuda.cuDeviceGet(id, (int)index), what, error) ||
        !cuda_check(cuda.cuDriverGetVersion(&card->driver_release), what, error) ||
        !cuda_check(cuda.cuDeviceGetName(card->name, sizeof card->name - 1, *id), what, error) ||
        !cuda_check(cuda.cuDeviceTotalMem_v2(&card->memory_bytes, *id), what, error) ||
        !cuda_check(read_attributes(*id, card), what, error)) {
        return false;
    }
    // Only the sensors need it.
    if (cuda.cuDeviceGetPCIBusId(card->bus_id, sizeof card->bus_id - 1, *id) != NV_CUDA_SUCCESS) {
        card->bus_id[0] = '\0';
    }
    return true;
}
