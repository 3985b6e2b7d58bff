// Runs on one machine, of any user, take turns on a device. Two at once would both measure wrong.
#ifndef RUN_SUPERVISOR_TURN_H
#define RUN_SUPERVISOR_TURN_H

#include "run/supervisor/inventory.h"

typedef enum {
    TURN_OURS, // or there can be no lock, which was told, and the work goes on without
    TURN_INTERRUPTED,
    TURN_GIVEN_UP // which was told
} Turn;

// Waits until the device is free, and tells `warn` for whom. It waits for any run that is at work,
// but gives up on one that shows no life for `patience->wait_s`. A process has one turn at a time.
Turn turn_take(const FoundDevice *device, const Timeouts *timeouts, Warn warn, void *context);

// Shows those who wait that the present turn, if there is one, is being used.
void turn_show_life(void);

void turn_end(void);

bool turn_was_given_up(void); // at any time in this process

#endif
