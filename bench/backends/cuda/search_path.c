#include "backends/cuda/search_path.h"

#include "backends/library.h"
#include "support/text.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define NVIDIA_FOLDERS "/nvidia/*/lib"
#define PIP_FOLDERS SITE_PACKAGES NVIDIA_FOLDERS

// Folders that match `pattern` under each folder of a colon-separated variable, or under the one
// that a function finds, or else from the top. With no pattern, the system's loader.
typedef struct {
    const char *variable, *pattern;
    bool (*find_top)(char *folder);
} FolderPattern;

static const FolderPattern chosen[] = {{"FP16BENCH_CUDA_PATH", .pattern = "{,/lib64,/lib}"}};

// What the user has loaded, named or installed with us comes before what merely lies on the disk.
// The last is what scripts/setup fetches.
static const FolderPattern toolkit[] = {
    {"FP16BENCH_LIBRARY_PATH", .pattern = ""},
    {"LD_LIBRARY_PATH", .pattern = ""},
    {.pattern = NVIDIA_FOLDERS, .find_top = pip_folder},
    {"CUDA_HOME", .pattern = "/{lib64,lib}"},
    {"CUDA_PATH", .pattern = "/{lib64,lib}"},
    {"CONDA_PREFIX", .pattern = "{/lib," PIP_FOLDERS "}"},
    {"VIRTUAL_ENV", .pattern = PIP_FOLDERS},
    {.pattern = NULL},
    {.pattern = "/{usr/local,opt}/cuda{,-*}/lib64"},
    {.pattern = "/opt/nvidia/hpc_sdk/*/*/{cuda,math_libs}/*/lib64"},
    {"HOME", .pattern = "/.local" PIP_FOLDERS},
    {.pattern = "/usr/local" PIP_FOLDERS},
    {.pattern = "/deps/cuda/*/lib", .find_top = program_folder}};

// After the loader: WSL, Jetsons, containers and NixOS.
static const FolderPattern driver[] = {
    {"FP16BENCH_LIBRARY_PATH", .pattern = ""},
    {.pattern = NULL},
    {.pattern = "/usr/lib/{wsl/lib,aarch64-linux-gnu/{tegra,nvidia}}"},
    {.pattern = "/{usr/local/nvidia/lib64,run/opengl-driver/lib}"}};

const char *search_path_override(void) {
    const char *path = getenv(chosen[0].variable);
    return path && path[0] ? path : NULL;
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
    char top[PATH_MAX];
    if (entry->find_top) {
        return !entry->find_top(top) || add_matches(search_path, top, entry->pattern, error);
    }
    if (!entry->variable) {
        return entry->pattern ? add_matches(search_path, "", entry->pattern, error)
                              : add(search_path, "", error);
    }
    bool ok = true;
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
    return list(search_path, toolkit, COUNT_OF(toolkit), error);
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
