// The stand-in for NVML. As on a card, its energy counter moves in steps, and from Ampere on its
// power is a mean. A thread may query it while another works.
#include "context.h"
#include "rules.h"
#include "support/clock.h"

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <math.h>
#include <nvml.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define SESSION "a call of nvmlInit"
#define ENERGY_STEP_S 0.1

struct nvmlDevice_st {
    int ordinal; // CUDA's
};

static struct nvmlDevice_st devices[MOST_CARDS];
static int sessions; // the list of objects is not for other threads to read

static bool is_any(const void *object, const void *key) {
    (void)object;
    (void)key;
    return true;
}

static nvmlReturn_t check_session(void) {
    REQUIRE("nvmlInit comes first", sessions > 0, NVML_ERROR_UNINITIALIZED);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) {
    if (fault() == FAULT_STUB) {
        return NVML_ERROR_DRIVER_NOT_LOADED;
    }
    (void)object_new(SESSION, 0);
    sessions++;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void) {
    TRY(check_session());
    object_free(object_find(SESSION, is_any, NULL));
    sessions--;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length) {
    const char *text = fault() == FAULT_OLD_DRIVER ? "470.256.02" : "580.95.05";
    TRY(check_session());
    return snprintf(version, length, "%s", text) < (int)length ? NVML_SUCCESS
                                                               : NVML_ERROR_INSUFFICIENT_SIZE;
}

// There is no call by index, since NVML's indexes are not CUDA's.
nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *pciBusId, nvmlDevice_t *device) {
    TRY(check_session());
    for (int i = 0; i < card_count(); i++) {
        char id[NVML_DEVICE_PCI_BUS_ID_BUFFER_SIZE];
        (void)snprintf(id, sizeof id, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT, 0, card_bus(i), 0);
        if (strcasecmp(id, pciBusId) == 0) {
            devices[i].ordinal = i;
            *device = &devices[i];
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

static nvmlReturn_t check_query(nvmlDevice_t device) {
    TRY(check_session());
    REQUIRE("NVML's device is one that it gave out",
            device >= devices && device < devices + card_count(), NVML_ERROR_INVALID_ARGUMENT);
    return fault() == FAULT_MUTE_SENSORS ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock) {
    TRY(check_query(device));
    const Card *card = card_at(device->ordinal);
    const int slowdown = fault() == FAULT_HOT_AND_SHARED || work_is_running() ? 2 : 1;
    *clock = type == NVML_CLOCK_MEM ? card->memory_clock_mhz : card->clock_mhz / slowdown;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensorType,
                                      unsigned *temp) {
    TRY(check_query(device));
    *temp = fault() == FAULT_HOT_AND_SHARED ? 91 : 47;
    return sensorType == NVML_TEMPERATURE_GPU ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power) {
    TRY(check_query(device));
    const Card *card = card_at(device->ordinal);
    const double span_s = card->architecture > 80 ? 1 : 1e-3;
    const double now_s = clock_seconds();
    const double full_s = work_full_power_seconds(now_s) - work_full_power_seconds(now_s - span_s);
    *power = (unsigned)lround(1000 * card->watts * full_s / span_s);
    return NVML_SUCCESS;
}

// Volta and later. It counts from the loading of the driver.
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
    TRY(check_query(device));
    const Card *card = card_at(device->ordinal);
    if (card->architecture < 70 || fault() == FAULT_NO_COUNTER) {
        return NVML_ERROR_NOT_SUPPORTED;
    }
    const double step_s = ENERGY_STEP_S * floor(clock_seconds() / ENERGY_STEP_S);
    *energy = (unsigned long long)(1000 * card->watts * work_full_power_seconds(step_s));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long *clocksEventReasons) {
    TRY(check_query(device));
    *clocksEventReasons = nvmlClocksEventReasonApplicationsClocksSetting;
    if (fault() == FAULT_HOT_AND_SHARED) {
        *clocksEventReasons |=
            nvmlClocksEventReasonSwPowerCap | nvmlClocksEventReasonSwThermalSlowdown;
    }
    if (work_is_running()) {
        *clocksEventReasons |= nvmlClocksEventReasonSwPowerCap;
    }
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long *clocksThrottleReasons) {
    return nvmlDeviceGetCurrentClocksEventReasons(device, clocksThrottleReasons);
}

// Of the whole card, so the driver's own reserve is in it.
nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    TRY(check_query(device));
    const Context *context = context_at(device->ordinal);
    const size_t used = 3 * MIB + (context->retained > 0 ? CONTEXT_BYTES + context->used_bytes : 0);
    *memory = (nvmlMemory_t){CARD_MEMORY_BYTES, CARD_MEMORY_BYTES - used, used};
    return NVML_SUCCESS;
}

// The caller is among them once it has a context.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *infoCount,
                                                  nvmlProcessInfo_v1_t *infos) {
    TRY(check_query(device));
    const unsigned others = fault() == FAULT_HOT_AND_SHARED ? 2 : 0;
    const unsigned room = *infoCount;
    *infoCount = others + (context_at(device->ordinal)->retained > 0);
    if (room < *infoCount) {
        return NVML_ERROR_INSUFFICIENT_SIZE;
    }
    for (unsigned i = 0; i < *infoCount; i++) {
        infos[i] = (nvmlProcessInfo_v1_t){(unsigned)getpid() + others - i, CONTEXT_BYTES};
    }
    return NVML_SUCCESS;
}
