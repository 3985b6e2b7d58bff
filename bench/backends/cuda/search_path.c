#include "backends/cuda/search_path.h"

#include "backends/library.h"
#include "support/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define PIP_FOLDERS "/lib/python3*/{site,dist}-packages/nvidia/*/lib"

// Folders that match `pattern` under each folder of a colon-separated variable, or, with no
// variable, from the top. With neither, the system's loader.
typedef struct {
    const char *variable, *pattern;
} FolderPattern;

static const FolderPattern chosen[] = {{"FP16BENCH_CUDA_PATH", "{,/lib64,/lib}"}};

// What the user has loaded or named comes before what merely lies on the disk.
static const FolderPattern toolkit[] = {{"FP16BENCH_LIBRARY_PATH", ""},
                                        {"LD_LIBRARY_PATH", ""},
                                        {"CUDA_HOME", "/{lib64,lib}"},
                                        {"CUDA_PATH", "/{lib64,lib}"},
                                        {"CONDA_PREFIX", "{/lib," PIP_FOLDERS "}"},
                                        {"VIRTUAL_ENV", PIP_FOLDERS},
                                        {NULL, NULL},
                                        {NULL, "/{usr/local,opt}/cuda{,-*}/lib64"},
                                        {NULL, "/opt/nvidia/hpc_sdk/*/*/{cuda,math_libs}/*/lib64"},
                                        {"HOME", "/.local" PIP_FOLDERS},
                                        {NULL, "/usr/local" PIP_FOLDERS}};

// After the loader: WSL, Jetsons, containers and NixOS.
static const FolderPattern driver[] = {
    {"FP16BENCH_LIBRARY_PATH", ""},
    {NULL, NULL},
    {NULL, "/usr/lib/{wsl/lib,aarch64-linux-gnu/{tegra,nvidia}}"},
    {NULL, "/{usr/local/nvidia/lib64,run/opengl-driver/lib}"}};

const char *search_path_override(void) {
    const char *path = getenv(chosen[0].variable);
    return path && path[0] ? path : NULL;
}

void glob_pattern_under(char *buffer, size_t size, const char *text, const char *pattern) {
    buffer[0] = '\0';
    for (; *text; text++) {
        text_append(buffer, size, "%s%c", strchr("\\*?[{},", *text) ? "\\" : "", *text);
    }
    text_append(buffer, size, "%s", pattern);
}

static bool add(SearchPath *search_path, const char *folder, Error *error) {
    for (size_t i = 0; i < search_path->count; i++) {
        if (strcmp(search_path->folders[i], folder) == 0) {
            return true;
        }
    }
    char **folders = grow(search_path->folders, search_path->count, sizeof *folders, error);
    if (!folders) {
        return false;
    }
    search_path->folders = folders;
    folders[search_path->count] = text_duplicate(folder, error);
    if (!folders[search_path->count]) {
        return false;
    }
    search_path->count++;
    return true;
}

// /usr/local/cuda/lib64 before cuda-12.9/lib64, and that before cuda-9.2/lib64.
static int newest_first(const void *a, const void *b) {
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

static bool add_matches(SearchPath *search_path, const char *top, const char *pattern,
                        Error *error) {
    char whole[PATH_MAX];
    glob_t found = {0};
    bool ok = true;
    glob_pattern_under(whole, sizeof whole, top, pattern);
    if (glob(whole, GLOB_BRACE, NULL, &found) == 0) {
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, newest_first);
        for (size_t i = 0; ok && i < found.gl_pathc; i++) {
            char folder[PATH_MAX];
            ok = !realpath(found.gl_pathv[i], folder) || add(search_path, folder, error);
        }
    }
    globfree(&found);
    return ok;
}

static bool add_entry(SearchPath *search_path, const FolderPattern *entry, Error *error) {
    if (!entry->variable) {
        return entry->pattern ? add_matches(search_path, "", entry->pattern, error)
                              : add(search_path, "", error);
    }
    bool ok = true;
    char top[PATH_MAX];
    for (const char *rest = getenv(entry->variable); ok && path_list_next(&rest, top);) {
        ok = add_matches(search_path, top, entry->pattern, error);
    }
    return ok;
}

static bool list(SearchPath *search_path, const FolderPattern *usual, size_t count, Error *error) {
    *search_path = (SearchPath){.count = 0};
    if (search_path_override()) {
        return add_entry(search_path, chosen, error);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_entry(search_path, &usual[i], error);
    }
    return ok;
}

bool search_path_of_toolkit(SearchPath *search_path, Error *error) {
    char program[PATH_MAX];
    const bool ok = list(search_path, toolkit, COUNT_OF(toolkit), error);
    if (!ok || search_path_override() || !realpath("/proc/self/exe", program)) {
        return ok;
    }
    // scripts/setup puts what it fetches beside build/fp16bench.
    *strrchr(program, '/') = '\0';
    return add_matches(search_path, program, "/deps/cuda/*/lib", error);
}

bool search_path_of_driver(SearchPath *search_path, Error *error) {
    return list(search_path, driver, COUNT_OF(driver), error);
}

void search_path_free(SearchPath *search_path) {
    for (size_t i = 0; i < search_path->count; i++) {
        free(search_path->folders[i]);
    }
    free(search_path->folders);
}
