#include "core/backend_info.h"

#include "support/basics.h"

static const BackendInfo infos[] = {
    {"cpu", true, 2e-6},
    {"opencl", false, 50e-6},
    {"cuda", false, 15e-6},
};

const BackendInfo *backend_info(const char *name) {
    for (const BackendInfo *info = infos; info < infos + COUNT_OF(infos); info++) {
        if (strcmp(info->name, name) == 0) {
            return info;
        }
    }
    return NULL;
}

bool backend_is_host(const char *name) {
    const BackendInfo *info = backend_info(name);
    return info && info->is_host;
}
