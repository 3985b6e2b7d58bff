#include "backends/registry.h"

#define ADDRESS(backend, ...) &(backend),
const Backend *const backends[] = {BACKEND_ROWS(ADDRESS) NULL};
