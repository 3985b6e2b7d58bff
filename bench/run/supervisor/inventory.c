#include "run/supervisor/inventory.h"

#include "backends/library.h"
#include "backends/registry.h"
#include "core/device_name.h"
#include "process/interrupt.h"
#include "run/supervisor/turn.h"
#include "support/text.h"

#include <string.h>

bool names_contain(const Names *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

bool names_admit(const Names *names, const char *name) {
    return names->count == 0 || names_contain(names, name);
}

static bool id_belongs(const char *id, const char *backend) {
    return strncmp(id, backend, strlen(backend)) == 0 && id[strlen(backend)] == ':';
}

static bool wants_backend(const Selection *selection, const Backend *backend) {
    bool has_device = selection->devices.count == 0;
    for (size_t i = 0; i < selection->devices.count; i++) {
        has_device |= id_belongs(selection->devices.items[i], backend->name);
    }
    return has_device && names_admit(&selection->backends, backend->name);
}

static void keep_opened(void *opened, const Reply *reply) {
    *(SessionInfo *)opened = reply->opened;
}

bool assignment_open(Child *child, const Assignment *assignment, SessionInfo *opened,
                     Error *error) {
    const Request request = {.kind = REQUEST_OPEN, .assignment = *assignment};
    return child_ask(child, &request, keep_opened, opened, error);
}

static void try_impl(ImplInfo *impl, const Timeouts *timeouts) {
    Child child = {.timeouts = timeouts};
    impl->outcome = (Error){.status = STATUS_OK};
    if (assignment_open(&child, &impl->assignment, &impl->opened, &impl->outcome)) {
        child_stop(&child);
    }
}

// A worker may fail before it looks for its library, as under a low ulimit. That must not give rows
// to a library that is not installed.
static void check_presence(const Implementation *implementation, const ImplInfo *first,
                           ImplInfo *impl) {
    const Status status = impl->outcome.status;
    if (status == STATUS_OK || status == STATUS_UNSUPPORTED) {
        return;
    }
    Error absence;
    if (implementation->files) {
        if (!library_is_installed(implementation->files, &absence)) {
            impl->outcome = absence;
        }
    } else if (first != impl && first->assignment.implementation == 0 &&
               first->outcome.status == status) {
        // Only an open device can look for this one, and builtin's rows tell why there is none.
        impl->outcome.status = STATUS_UNSUPPORTED;
    }
}

static void try_implementations(FoundDevice *found, const Selection *selection,
                                const Timeouts *timeouts) {
    const Turn turn =
        selection->waiting ? turn_take(found, timeouts, selection->waiting, NULL) : TURN_OURS;
    const Implementation *const *implementations =
        backends[found->assignment.backend]->implementations;
    for (size_t i = 0; implementations[i] && i < MOST_IMPLEMENTATIONS && !interrupt_signal(); i++) {
        if (!names_admit(&selection->implementations, implementations[i]->name)) {
            continue;
        }
        ImplInfo *impl = &found->impls[found->impl_count++];
        *impl = (ImplInfo){.name = implementations[i]->name, .assignment = found->assignment};
        impl->assignment.implementation = i;
        if (turn == TURN_GIVEN_UP) {
            error_set(&impl->outcome, STATUS_UNSUPPORTED, "another run holds the device");
            continue;
        }
        try_impl(impl, timeouts);
        // If a compiler crashed on a probe, the next worker knows to leave that out.
        if (impl->outcome.status == STATUS_CRASHED && !interrupt_signal()) {
            try_impl(impl, timeouts);
        }
        check_presence(implementations[i], &found->impls[0], impl);
    }
    turn_end();
}

typedef struct {
    Inventory *inventory;
    const Selection *selection;
    size_t backend;
    size_t listed; // on this back end so far, wanted or not
} Listing;

static void keep_device(void *context, const Reply *reply) {
    Listing *listing = context;
    Inventory *inventory = listing->inventory;
    if (inventory->device_count == MOST_INVENTORY) {
        return;
    }
    FoundDevice *found = &inventory->devices[inventory->device_count];
    found->backend = backends[listing->backend]->name;
    found->assignment =
        (Assignment){listing->backend, 0, reply->device, listing->selection->threads};
    text_flatten(found->assignment.device.name);
    text_format(found->id, sizeof found->id, "%s:%zu", found->backend, listing->listed++);
    inventory->device_count += names_admit(&listing->selection->devices, found->id);
}

static void note_absence(Inventory *inventory, const char *backend, const Error *cause) {
    if (inventory->absence_count < MOST_INVENTORY) {
        const bool broken = cause->status == STATUS_CRASHED || cause->status == STATUS_TIMEOUT;
        inventory->absences[inventory->absence_count++] = (Absence){backend, *cause, broken};
    }
}

static void list_backend(Listing *listing, const Timeouts *timeouts) {
    const Backend *backend = backends[listing->backend];
    Driver drivers[MOST_DRIVERS] = {{""}};
    size_t count = 0;
    Error cause;
    if (!backend->find_drivers(drivers, &count, &cause)) {
        note_absence(listing->inventory, backend->name, &cause);
        return;
    }
    for (size_t i = 0; i < count && !interrupt_signal(); i++) {
        const Request request = {.kind = REQUEST_LIST,
                                 .assignment = {listing->backend, 0, {.driver = drivers[i]}, 0}};
        Child child = {.timeouts = timeouts};
        if (child_ask(&child, &request, keep_device, listing, &cause)) {
            child_stop(&child);
            continue;
        }
        if (drivers[i].name[0] && !strstr(cause.message, drivers[i].name)) {
            error_set(&cause, cause.status, "%s: %s", drivers[i].name, cause.message);
        }
        note_absence(listing->inventory, backend->name, &cause);
    }
}

static bool is_of_model(const FoundDevice *found, const FormerDevice *former) {
    return strcmp(found->backend, former->backend) == 0 &&
           device_name_fits(found->assignment.device.name, former->model);
}

// The devices from `first` on are one back end's.
static void keep_former(Inventory *inventory, size_t first, const Selection *selection) {
    bool is_kept[MOST_INVENTORY] = {false};
    bool is_found[MOST_INVENTORY] = {false};
    bool any = false;
    for (size_t any_id = 0; any_id < 2; any_id++) {
        for (size_t i = 0; i < selection->former_count; i++) {
            const FormerDevice *former = &selection->former[i];
            for (size_t j = first; !is_found[i] && j < inventory->device_count; j++) {
                const FoundDevice *found = &inventory->devices[j];
                if (!is_kept[j] && is_of_model(found, former) &&
                    (any_id || strcmp(found->id, former->id) == 0)) {
                    any = is_kept[j] = is_found[i] = true;
                }
            }
        }
    }
    const size_t end = inventory->device_count;
    inventory->device_count = first;
    for (size_t j = first; j < end; j++) {
        if (is_kept[j] || !any) {
            inventory->devices[inventory->device_count++] = inventory->devices[j];
        }
    }
}

// Someone who forgot `module load cuda` gets a fine run on the CPU, and must not take that for all.
static void look_for_unusable(Inventory *inventory, const Backend *backend) {
    if (!backend->hardware_present || !backend->hardware_present()) {
        return;
    }
    for (const Absence *absence = inventory->absences;
         absence < inventory->absences + inventory->absence_count; absence++) {
        if (absence->backend == backend->name) {
            error_set(&inventory->unusable, STATUS_ERROR,
                      "this machine has a %s device that was not measured: %s", backend->name,
                      absence->cause.message);
        }
    }
    for (const FoundDevice *found = inventory->devices;
         found < inventory->devices + inventory->device_count; found++) {
        const ImplInfo *first = &found->impls[0];
        const bool builtin_failed = found->impl_count > 0 &&
                                    first->assignment.implementation == 0 &&
                                    first->outcome.status != STATUS_OK;
        if (found->backend == backend->name && builtin_failed) {
            error_set(&inventory->unusable, STATUS_ERROR, "%s (%s) could not run our kernels: %s",
                      found->assignment.device.name, found->id, first->outcome.message);
        }
    }
}

Inventory *inventory_take(const Selection *selection, const Timeouts *timeouts, Error *error) {
    Inventory *inventory = allocate(1, sizeof *inventory, error);
    for (size_t i = 0; inventory && backends[i]; i++) {
        if (wants_backend(selection, backends[i])) {
            const size_t first = inventory->device_count;
            list_backend(&(Listing){inventory, selection, i, 0}, timeouts);
            keep_former(inventory, first, selection);
        }
    }
    for (size_t i = 0; inventory && i < inventory->device_count; i++) {
        try_implementations(&inventory->devices[i], selection, timeouts);
    }
    for (size_t i = 0; inventory && backends[i]; i++) {
        if (wants_backend(selection, backends[i])) {
            look_for_unusable(inventory, backends[i]);
        }
    }
    return inventory;
}

// False, with the cause, where every implementation that was tried on it is missing.
static bool is_usable(const FoundDevice *found, Error *error) {
    for (size_t i = 0; i < found->impl_count; i++) {
        if (impl_is_installed(&found->impls[i])) {
            return true;
        }
    }
    return found->impl_count == 0 ||
           fail(error, "%s (%s) cannot be used: %s", found->assignment.device.name, found->id,
                found->impls[0].outcome.message);
}

static bool has_backend(const Inventory *inventory, const char *name, Error *error) {
    bool listed = false;
    for (size_t i = 0; i < inventory->device_count; i++) {
        if (strcmp(inventory->devices[i].backend, name) == 0) {
            listed = true;
            if (is_usable(&inventory->devices[i], error)) {
                return true;
            }
        }
    }
    if (listed) {
        return false;
    }
    for (size_t i = 0; i < inventory->absence_count; i++) {
        if (strcmp(inventory->absences[i].backend, name) == 0) {
            return fail(error, "no %s device: %s", name, inventory->absences[i].cause.message);
        }
    }
    for (size_t i = 0; backends[i]; i++) {
        if (strcmp(backends[i]->name, name) == 0) {
            return fail(error, "no %s device is among those that --device names", name);
        }
    }
    return fail(error, "no %s device: this version has no such back end", name);
}

static bool has_device(const Inventory *inventory, const char *id, Error *error) {
    for (size_t i = 0; i < inventory->device_count; i++) {
        if (strcmp(inventory->devices[i].id, id) == 0) {
            return is_usable(&inventory->devices[i], error);
        }
    }
    for (size_t i = 0; i < inventory->absence_count; i++) {
        if (id_belongs(id, inventory->absences[i].backend)) {
            return fail(error, "no device %s: %s", id, inventory->absences[i].cause.message);
        }
    }
    return fail(error, "no device %s in the chosen back ends; `fp16bench devices` lists them", id);
}

static bool has_implementation(const Inventory *inventory, const char *name, Error *error) {
    error_set(error, STATUS_ERROR,
              "%s is missing: this version has it for none of the chosen devices", name);
    for (size_t i = 0; i < inventory->device_count; i++) {
        const FoundDevice *found = &inventory->devices[i];
        for (const ImplInfo *impl = found->impls; impl < found->impls + found->impl_count; impl++) {
            if (strcmp(impl->name, name) != 0) {
                continue;
            }
            if (impl_is_installed(impl)) {
                return true;
            }
            error_set(error, STATUS_ERROR, "%s is missing: %s", name, impl->outcome.message);
        }
    }
    return false;
}

bool inventory_covers(const Inventory *inventory, const Selection *selection, Error *error) {
    const struct {
        const Names *names;
        bool (*has)(const Inventory *inventory, const char *name, Error *error);
    } kinds[] = {{&selection->devices, has_device},
                 {&selection->backends, has_backend},
                 {&selection->implementations, has_implementation}};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < kinds[kind].names->count; i++) {
            if (!kinds[kind].has(inventory, kinds[kind].names->items[i], error)) {
                return false;
            }
        }
    }
    return true;
}
