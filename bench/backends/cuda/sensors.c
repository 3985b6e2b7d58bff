#include "backends/cuda/sensors.h"

#include "backends/cuda/search.h"
#include "backends/cuda/system.h"
#include "support/host.h"

#include <math.h>

enum {
    MOST_PROCESSES = 256
};

#define REQUIRED(result, name, parameters) {#name, offsetof(Nvml, name), false},
#define OPTIONAL(result, name, parameters) {#name, offsetof(Nvml, name), true},
static const LibrarySymbol symbols[] = {NVML_FUNCTIONS(REQUIRED) NVML_OPTIONAL_FUNCTIONS(OPTIONAL)};

#define QUERY(source, query, ...)                                                                  \
    ((source)->nvml.query && (source)->nvml.query(__VA_ARGS__) == NV_NVML_SUCCESS)

// NVML numbers cards in its own way, and ignores CUDA_VISIBLE_DEVICES.
void sensors_open(CudaSensors *source, const CudaCard *card) {
    Nvml nvml;
    void *handle = NULL;
    Error absence;
    *source = (CudaSensors){.card = card};
    if (!cuda_search_driver("libnvidia-ml.so.1", &handle, &absence) ||
        !library_bind(handle, symbols, COUNT_OF(symbols), &nvml, &absence) ||
        nvml.nvmlInit_v2() != NV_NVML_SUCCESS) {
        return;
    }
    if (nvml.nvmlDeviceGetHandleByPciBusId_v2(card->bus_id, &source->device) == NV_NVML_SUCCESS) {
        source->nvml = nvml;
    } else {
        (void)nvml.nvmlShutdown();
    }
}

void sensors_close(const CudaSensors *source) {
    if (source->nvml.nvmlShutdown) {
        (void)source->nvml.nvmlShutdown();
    }
}

static void read_throttle(const CudaSensors *source, char *text, size_t size) {
#define THROTTLE(name, bit, word) {(bit), (word)},
    static const struct {
        unsigned long long bit;
        const char *word;
    } throttles[] = {NVML_THROTTLES(THROTTLE)};
    unsigned long long bits = 0;
    if (!QUERY(source, nvmlDeviceGetCurrentClocksEventReasons, source->device, &bits) &&
        !QUERY(source, nvmlDeviceGetCurrentClocksThrottleReasons, source->device, &bits)) {
        return;
    }
    text[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(throttles); i++) {
        if (bits & throttles[i].bit) {
            text_append(text, size, "%s%s", text[0] ? " " : "", throttles[i].word);
        }
    }
    text_append(text, size, "%s", text[0] ? "" : "none");
}

// A list that lacks even us, as in some containers, tells nothing.
static double count_other_processes(const CudaSensors *source) {
    struct {
        unsigned long long room[4]; // more than any version of the record takes
    } records[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    const bool counted = QUERY(source, nvmlDeviceGetComputeRunningProcesses, source->device, &count,
                               (struct nvmlProcessInfo_v1_st *)records);
    return counted && count > 0 ? count - 1.0 : NAN;
}

void sensors_read(const CudaSensors *source, Sensors *sensors) {
    nvmlDevice_t device = source->device;
    unsigned value = 0;
    unsigned long long millijoules = 0;
    if (source->card->is_integrated) {
        jetson_read_sensors(sensors);
    }
    if (QUERY(source, nvmlDeviceGetClockInfo, device, NV_NVML_CLOCK_SM, &value)) {
        sensors->clock_mhz = value;
    }
    if (QUERY(source, nvmlDeviceGetClockInfo, device, NV_NVML_CLOCK_MEM, &value)) {
        sensors->memory_clock_mhz = value;
    }
    if (QUERY(source, nvmlDeviceGetTemperature, device, NV_NVML_TEMPERATURE_GPU, &value)) {
        sensors->temperature_c = value;
    }
    if (QUERY(source, nvmlDeviceGetPowerUsage, device, &value)) {
        sensors->power_w = value / 1e3;
        // nvml.h: from Ampere on, but for the A100's chip, it is the mean of the last second.
        sensors->power_lag_s = source->card->capability > 80 ? 1 : 0;
    }
    sensors->other_processes = count_other_processes(source);
    read_throttle(source, sensors->throttle, sizeof sensors->throttle);
    // Last, since the caller notes the time of this reading.
    if (QUERY(source, nvmlDeviceGetTotalEnergyConsumption, device, &millijoules)) {
        sensors->energy_j = (double)millijoules / 1e3;
    }
}

double sensors_used_bytes(const CudaSensors *source) {
    NvmlMemory memory;
    if (QUERY(source, nvmlDeviceGetMemoryInfo, source->device, (struct nvmlMemory_st *)&memory)) {
        return (double)memory.used;
    }
    return source->card->is_integrated ? -(double)host_free_bytes() : NAN;
}

void sensors_name_driver(const CudaSensors *source, char *text, size_t size) {
    char version[96] = "";
    char mode[64] = "";
    text[0] = '\0';
    if (source->card->is_integrated) {
        jetson_release(text, size);
        jetson_power_mode(mode, sizeof mode);
    }
    if (!QUERY(source, nvmlSystemGetDriverVersion, version, sizeof version - 1)) {
        system_driver_version(version, sizeof version);
    }
    if (!text[0] && version[0]) {
        text_format(text, size, "NVIDIA %s", version);
    }
    text_append(text, size, "%s%s%s%s", text[0] ? ", " : "",
                cuda_release_name(source->card->driver_release).text,
                mode[0] ? ", power mode " : "", mode);
}
