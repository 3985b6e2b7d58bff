#include "backends/library.h"

#include "support/text.h"

#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_list_next(const char **list, char *item) {
    const char *start = *list ? *list + strspn(*list, ":") : "";
    const size_t length = strcspn(start, ":");
    text_format(item, PATH_MAX, "%.*s", (int)length, start);
    *list = start + length;
    return length > 0;
}

void path_in_folder(char *path, const char *folder, const char *name) {
    text_format(path, PATH_MAX, "%s%s%s", folder, folder[0] ? "/" : "", name);
}

void glob_pattern_under(char *buffer, size_t size, const char *text, const char *pattern) {
    buffer[0] = '\0';
    for (; *text; text++) {
        text_append(buffer, size, "%s%c", strchr("\\*?[{},", *text) ? "\\" : "", *text);
    }
    text_append(buffer, size, "%s", pattern);
}

bool program_folder(char *folder) {
    if (!realpath("/proc/self/exe", folder)) {
        return false;
    }
    *strrchr(folder, '/') = '\0';
    return true;
}

// Above a program in /tmp/x anyone may write, so pip's record must have the program's owner.
bool pip_folder(char *folder) {
    char pattern[PATH_MAX];
    struct stat program;
    if (!program_folder(folder) || stat("/proc/self/exe", &program) != 0) {
        return false;
    }
    glob_pattern_under(pattern, sizeof pattern, folder,
                       "/..{," SITE_PACKAGES "}/fp16bench-*.dist-info");
    glob_t found = {0};
    struct stat record;
    const bool is_ours = glob(pattern, GLOB_BRACE, NULL, &found) == 0 &&
                         lstat(found.gl_pathv[0], &record) == 0 && record.st_uid == program.st_uid;
    if (is_ours) {
        text_copy(folder, PATH_MAX, dirname(found.gl_pathv[0]));
    }
    globfree(&found);
    return is_ours;
}

// With RTLD_NOLOAD the loader searches as usual, but maps and runs nothing. It sets an error only
// where it finds no library.
static bool is_present(const char *path) {
    (void)dlerror();
    return dlopen(path, RTLD_LAZY | RTLD_NOLOAD) || !dlerror();
}

// An empty `folder` leaves the search to the loader. A file that is there but will not load is
// the likelier cause of a failure, so the loader's message about it replaces the error's.
// With no `handle`, a library only has to be present.
static bool find_in(const char *folder, const char *const *names, void **handle, Error *error) {
    for (; *names; names++) {
        char path[PATH_MAX];
        path_in_folder(path, folder, *names);
        const bool present = is_present(path);
        void *opened = present && !handle ? NULL : dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (handle) {
            *handle = opened;
        }
        if (opened || (present && !handle)) {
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

bool library_open(const char *const *names, void **handle, Error *error) {
    error_set(error, STATUS_UNSUPPORTED,
              "%s was not found; install it, or name its folder in FP16BENCH_LIBRARY_PATH",
              names[0]);
    char folder[PATH_MAX];
    for (const char *rest = getenv("FP16BENCH_LIBRARY_PATH"); path_list_next(&rest, folder);) {
        if (find_in(folder, names, handle, error)) {
            return true;
        }
    }
    const char *conda = getenv("CONDA_PREFIX");
    path_in_folder(folder, conda ? conda : "", "lib");
    return find_in("", names, handle, error) ||
           (conda && conda[0] && find_in(folder, names, handle, error));
}

bool library_open_from_pip(const char *pattern, void **handle, Error *error) {
    char folder[PATH_MAX];
    char whole[PATH_MAX];
    if (!pip_folder(folder)) {
        return false;
    }
    glob_pattern_under(whole, sizeof whole, folder, pattern);
    glob_t found = {0};
    const bool opened = glob(whole, 0, NULL, &found) == 0 &&
                        find_in("", (const char *const *)found.gl_pathv, handle, error);
    globfree(&found);
    return opened;
}

bool library_is_installed(const char *const *names, Error *error) {
    return library_open(names, NULL, error);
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
