// Runs on one machine, of any user, take turns on a device. Two at once would both measure wrong.
#ifndef RUN_SUPERVISOR_TURN_H
#define RUN_SUPERVISOR_TURN_H

#include "run/supervisor/device.h"

// Waits until no run uses the device through any back end, and says for whom. False at an
// interrupt, or after giving up on a run that shows no life. Where there can be no lock, it warns
// and lets the work go on. A process has one turn at a time.
bool turn_take(const FoundDevice *device);
void turn_show_life(void); // to those who wait for the present turn, if there is one
void turn_end(void);

bool turn_was_given_up(void); // at any time in this process

#endif
