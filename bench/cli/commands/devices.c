// fp16bench devices: what this machine has, what each device can do, and why one is missing.
#include "cli/command.h"
#include "run/supervisor/inventory.h"
#include "support/text.h"

#include <stdlib.h>

static void print_precisions(const SessionInfo *session) {
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        const Capability *capability = &session->capabilities[i];
        print("  %-13s %s%s%s\n", precisions[i].name,
              capability->arithmetic == ARITHMETIC_NONE ? "unsupported"
                                                        : arithmetic_names[capability->arithmetic],
              capability->notes[0] ? ": " : "", capability->notes);
    }
}

static void print_impl(const FoundImpl *impl) {
    const char *name = impl->implementation->name;
    if (impl->outcome.status != STATUS_OK) {
        print("  %-13s %s: %s\n", name,
              impl_is_installed(impl) ? status_names[impl->outcome.status] : "missing",
              impl->outcome.message);
    } else {
        print("  %-13s ready%s%s\n", name, impl->session.library[0] ? ": " : "",
              impl->session.library);
    }
}

static void print_device(const FoundDevice *device) {
    const DeviceInfo *info = &device->info;
    print("%s  %s\n", device->id, info->name);
    print("  %-13s %s\n", "kind", info->description);
    print("  %-13s %s%s\n", "memory", text_bytes((double)info->memory_bytes).text,
          info->shares_host_memory ? ", the host's" : "");
    print("  %-13s %s\n", "driver", info->driver_version);
    for (size_t i = 0; i < device->impl_count; i++) {
        if (device->impls[i].outcome.status == STATUS_OK) {
            print_precisions(&device->impls[i].session);
            break;
        }
    }
    for (size_t i = 0; i < device->impl_count; i++) {
        print_impl(&device->impls[i]);
    }
}

Exit command_devices(const Options *options) {
    // A mere listing should not wait for hours, so it takes no turn.
    Inventory *inventory = inventory_take(&options->selection, options->timeouts, false);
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
    const Exit exit = command_exit_code(false, !inventory->is_complete);
    free(inventory);
    return exit;
}
