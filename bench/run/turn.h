// Runs on one machine, of any user, take turns on a device. Two at once would both measure wrong.
#ifndef RUN_TURN_H
#define RUN_TURN_H

#include "run/inventory.h"

typedef struct {
    int descriptor; // below 0: nothing is held
} Turn;

// Waits until the device is free or an interrupt comes, and tells `warn`, if given, for whom.
// Where there can be no lock, it says that, and the work goes on without.
Turn turn_take(const Found *device, Warn warn, void *context);

void turn_end(Turn turn);

#endif
