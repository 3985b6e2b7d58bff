// What is known of each back end without running it, as a report needs to.
#ifndef CORE_BACKEND_INFO_H
#define CORE_BACKEND_INFO_H

#include <stdbool.h>

// Every back end, as X(its Backend, its BackendInfo...). backends/registry.c is made from it too.
#define BACKEND_ROWS(X)                                                                            \
    X(cpu_backend, "cpu", true, 2e-6)                                                              \
    X(opencl_backend, "opencl", false, 50e-6)                                                      \
    X(cuda_backend, "cuda", false, 15e-6)

typedef struct {
    const char *name;
    bool is_host;            // its one device is the host's processor
    double longest_launch_s; // a generous bound on a call's fixed cost, for rows with no launch_s
} BackendInfo;

// NULL for one that this version does not know, as in the results of a later one.
const BackendInfo *backend_info(const char *name);

bool backend_is_host(const char *name);

#endif
