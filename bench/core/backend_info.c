#include "core/backend_info.h"

#include "support/basics.h"

#define INFO(backend, ...) {__VA_ARGS__},
static const BackendInfo infos[] = {BACKEND_ROWS(INFO)};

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
