// What is known of each back end without running it, as a report needs to.
#ifndef CORE_BACKEND_INFO_H
#define CORE_BACKEND_INFO_H

#include <stdbool.h>

typedef struct {
    const char *name;
    bool is_host;            // its one device is the host's processor
    double longest_launch_s; // a generous bound on what starting a call costs
} BackendInfo;

// NULL for one that this version does not know, as in the results of a later one.
const BackendInfo *backend_info(const char *name);

bool backend_is_host(const char *name);

#endif
