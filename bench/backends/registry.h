// The back ends of this build. The tests link another list, with planted faults.
#ifndef BACKENDS_REGISTRY_H
#define BACKENDS_REGISTRY_H

#include "backends/backend.h"
#include "core/backend_info.h"

#define BACKEND_DECLARATION(backend, ...) extern const Backend backend;
BACKEND_ROWS(BACKEND_DECLARATION)

extern const Backend *const backends[]; // ended by NULL

#endif
