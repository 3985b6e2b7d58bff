// fp16bench devices: what this machine has, what each device can do, and why one is missing.
#include "cli/command.h"
#include "support/text.h"

#include <stdlib.h>

static void print_precisions(const Opened *opened) {
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        const Capability *capability = &opened->capabilities[i];
        print("  %-13s %s%s%s\n", precisions[i].name,
              capability->arithmetic == ARITHMETIC_NONE ? "unsupported"
                                                        : arithmetic_names[capability->arithmetic],
              capability->notes[0] ? ": " : "", capability->notes);
    }
}

static void print_offer(const Offer *offer) {
    if (offer->outcome.status != STATUS_OK) {
        print("  %-13s %s: %s\n", offer->name,
              offer_is_installed(offer) ? status_names[offer->outcome.status] : "missing",
              offer->outcome.message);
    } else {
        print("  %-13s ready%s%s\n", offer->name, offer->opened.library[0] ? ": " : "",
              offer->opened.library);
    }
}

static void print_device(const Found *device) {
    const DeviceInfo *info = &device->assignment.device;
    print("%s  %s\n", device->id, info->name);
    print("  %-13s %s\n", "kind", info->description);
    print("  %-13s %s%s\n", "memory", text_bytes((double)info->memory_bytes).text,
          info->shares_host_memory ? ", the host's" : "");
    print("  %-13s %s\n", "driver", info->driver_version);
    for (size_t i = 0; i < device->offer_count; i++) {
        if (device->offers[i].outcome.status == STATUS_OK) {
            print_precisions(&device->offers[i].opened);
            break;
        }
    }
    for (size_t i = 0; i < device->offer_count; i++) {
        print_offer(&device->offers[i]);
    }
}

Exit command_devices(const Options *options) {
    bool covered = false;
    Inventory *inventory = survey(options, &covered);
    if (!inventory) {
        return EXIT_FAILED;
    }
    for (size_t i = 0; i < inventory->device_count; i++) {
        print("%s", i > 0 ? "\n" : "");
        print_device(&inventory->devices[i]);
    }
    for (size_t i = 0; i < inventory->absence_count; i++) {
        const Absence *absence = &inventory->absences[i];
        print("%s%s  no device: %s\n", i + inventory->device_count > 0 ? "\n" : "",
              absence->backend, absence->cause.message);
    }
    free(inventory);
    return verdict(false, !covered);
}
