// The devices and implementations that this machine has, as workers report them.
#ifndef RUN_SUPERVISOR_INVENTORY_H
#define RUN_SUPERVISOR_INVENTORY_H

#include "process/child.h"

enum {
    MOST_NAMES = 32,
    MOST_IMPLEMENTATIONS = 8,
    MOST_INVENTORY = 64
};

typedef struct {
    char items[MOST_NAMES][64];
    size_t count; // none means all
} Names;

bool names_contain(const Names *names, const char *name);
bool names_admit(const Names *names, const char *name);

typedef struct FoundDevice FoundDevice;

typedef void (*Warn)(void *context, const FoundDevice *device, const Error *warning);

// A device that a baseline ran on.
typedef struct {
    const char *backend, *model, *id;
} FormerDevice;

typedef struct {
    Names backends, devices, implementations;
    size_t threads; // 0: each device's default
    // Where a back end has some of these models, it gives one device for each and no other: that of
    // the same ID, or else the first.
    FormerDevice former[MOST_INVENTORY];
    size_t former_count;
    // Optional: a device is then opened only in our turn, and this is told of a wait.
    Warn waiting;
} Selection;

// An implementation on a device.
typedef struct {
    const char *name;
    Assignment assignment;
    Error outcome; // of opening it; STATUS_UNSUPPORTED where it is not installed
    SessionInfo opened;
} ImplInfo;

static inline bool impl_is_installed(const ImplInfo *impl) {
    return impl->outcome.status != STATUS_UNSUPPORTED;
}

struct FoundDevice {
    char id[32]; // "cpu:0"
    const char *backend;
    Assignment assignment;
    ImplInfo impls[MOST_IMPLEMENTATIONS];
    size_t impl_count;
};

// Why a back end, or one of its drivers, has no device.
typedef struct {
    const char *backend;
    Error cause;
    bool broken; // a driver crashed or hung, which is worth a word even if nobody asked for it
} Absence;

typedef struct {
    FoundDevice devices[MOST_INVENTORY];
    size_t device_count;
    Absence absences[MOST_INVENTORY];
    size_t absence_count;
    Error unusable; // ok, unless the machine has a GPU that cannot be used: why, and the cure
} Inventory;

// Lists and opens what the selection admits, a worker at a time. For free(); NULL on failure.
Inventory *inventory_take(const Selection *selection, const Timeouts *timeouts, Error *error);

// Fails at the first name in the selection that matches nothing usable.
bool inventory_covers(const Inventory *inventory, const Selection *selection, Error *error);

// Starts the child on the assignment.
bool assignment_open(Child *child, const Assignment *assignment, SessionInfo *opened, Error *error);

#endif
