#include "network/runtime/loading.h"

#include "network/runtime/runtime.h"
#include "process/child.h"

typedef struct {
    const char *path;
    bool optimises;
} Loading;

static bool load(void *context, Error *error) {
    const Loading *loading = context;
    return runtime_open(error) && runtime_load_file(loading->path, loading->optimises, error);
}

bool runtime_loads(const char *path, bool optimises, double timeout_s, Error *error) {
    if (child_call(load, &(Loading){path, optimises}, timeout_s, error)) {
        return true;
    }
    const char *named = strstr(error->message, path);
    return named && fail(error, "%.*sthe file%s", (int)(named - error->message), error->message,
                         named + strlen(path));
}
