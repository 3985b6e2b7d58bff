#include "backends/library.h"

#include "support/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum {
    WANT_PRESENT,
    WANT_LOADED
} Want;

// With RTLD_NOLOAD the loader searches as usual, but maps and runs nothing. It sets an error only
// where it finds no library.
static bool is_present(const char *path) {
    (void)dlerror();
    return dlopen(path, RTLD_LAZY | RTLD_NOLOAD) || !dlerror();
}

// An empty `folder` leaves the search to the loader. A file that is there but will not load is
// the likelier cause of a failure, so the loader's words about it replace the error's.
static bool find_in(const char *folder, const char *const *names, Want want, void **handle,
                    Error *error) {
    for (; *names; names++) {
        char path[PATH_MAX];
        text_format(path, sizeof path, "%s%s%s", folder, folder[0] ? "/" : "", *names);
        const bool present = is_present(path);
        if (present && want == WANT_PRESENT) {
            return true;
        }
        *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (*handle) {
            return true;
        }
        const char *cause = dlerror();
        const bool absent =
            folder[0] ? access(path, F_OK) != 0 : cause && strncmp(cause, path, strlen(path)) == 0;
        if (cause && (present || !absent)) {
            error_set(error, STATUS_UNSUPPORTED, "%s does not load: %s", *names, cause);
        }
    }
    return false;
}

static bool find(const char *const *names, Want want, void **handle, Error *error) {
    error_set(error, STATUS_UNSUPPORTED,
              "%s was not found; install it, or name its folder in FP16BENCH_LIBRARY_PATH",
              names[0]);
    char folder[PATH_MAX];
    *handle = NULL;
    for (const char *rest = getenv("FP16BENCH_LIBRARY_PATH"); rest && *rest;) {
        const size_t length = strcspn(rest, ":");
        text_format(folder, sizeof folder, "%.*s", (int)length, rest);
        if (length > 0 && find_in(folder, names, want, handle, error)) {
            return true;
        }
        rest += length + (rest[length] == ':');
    }
    if (find_in("", names, want, handle, error)) {
        return true;
    }
    const char *conda = getenv("CONDA_PREFIX");
    if (!conda || !conda[0]) {
        return false;
    }
    text_format(folder, sizeof folder, "%s/lib", conda);
    return find_in(folder, names, want, handle, error);
}

bool library_open(const char *const *names, void **handle, Error *error) {
    return find(names, WANT_LOADED, handle, error);
}

bool library_is_installed(const char *const *names, Error *error) {
    void *unused = NULL;
    return find(names, WANT_PRESENT, &unused, error);
}

bool library_bind(void *handle, const LibrarySymbol *symbols, size_t count, void *functions,
                  Error *error) {
    for (const LibrarySymbol *symbol = symbols; symbol < symbols + count; symbol++) {
        void *address = dlsym(handle, symbol->name);
        if (!address && !symbol->optional) {
            return fail_as(error, STATUS_UNSUPPORTED, "the library has no %s", symbol->name);
        }
        memcpy((char *)functions + symbol->offset, &address, sizeof address);
    }
    return true;
}
