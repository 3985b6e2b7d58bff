#include "backends/cuda/places.h"

#include "support/text.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define PIP_FOLDERS "/lib/python3*/{site,dist}-packages/nvidia/*/lib"

// Folders that match `pattern` under each folder of a colon-separated variable, or, with no
// variable, from the top. With neither, the system's loader.
typedef struct {
    const char *variable, *pattern;
} Place;

static const Place chosen[] = {{"FP16BENCH_CUDA_PATH", "{,/lib64,/lib}"}};

// What the user has loaded or named comes before what merely lies on the disk.
static const Place toolkit[] = {{"FP16BENCH_LIBRARY_PATH", ""},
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
static const Place driver[] = {{"FP16BENCH_LIBRARY_PATH", ""},
                               {NULL, NULL},
                               {NULL, "/usr/lib/{wsl/lib,aarch64-linux-gnu/{tegra,nvidia}}"},
                               {NULL, "/{usr/local/nvidia/lib64,run/opengl-driver/lib}"}};

const char *places_chosen(void) {
    const char *path = getenv(chosen[0].variable);
    return path && path[0] ? path : NULL;
}

void places_pattern(char *buffer, size_t size, const char *text, const char *pattern) {
    buffer[0] = '\0';
    for (; *text; text++) {
        text_append(buffer, size, "%s%c", strchr("\\*?[{},", *text) ? "\\" : "", *text);
    }
    text_append(buffer, size, "%s", pattern);
}

static bool add(Places *places, const char *folder, Error *error) {
    for (size_t i = 0; i < places->count; i++) {
        if (strcmp(places->folders[i], folder) == 0) {
            return true;
        }
    }
    char **folders = grow(places->folders, places->count, sizeof *folders, error);
    if (!folders) {
        return false;
    }
    places->folders = folders;
    folders[places->count] = text_duplicate(folder, error);
    if (!folders[places->count]) {
        return false;
    }
    places->count++;
    return true;
}

// /usr/local/cuda/lib64 before cuda-12.9/lib64, and that before cuda-9.2/lib64.
static int newest_first(const void *a, const void *b) {
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

static bool add_matches(Places *places, const char *top, const char *pattern, Error *error) {
    char whole[PATH_MAX];
    glob_t found = {0};
    bool ok = true;
    places_pattern(whole, sizeof whole, top, pattern);
    if (glob(whole, GLOB_BRACE, NULL, &found) == 0) {
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, newest_first);
        for (size_t i = 0; ok && i < found.gl_pathc; i++) {
            char folder[PATH_MAX];
            ok = !realpath(found.gl_pathv[i], folder) || add(places, folder, error);
        }
    }
    globfree(&found);
    return ok;
}

static bool add_place(Places *places, const Place *place, Error *error) {
    if (!place->variable) {
        return place->pattern ? add_matches(places, "", place->pattern, error)
                              : add(places, "", error);
    }
    bool ok = true;
    for (const char *rest = getenv(place->variable); ok && rest && *rest;) {
        char top[PATH_MAX];
        const size_t length = strcspn(rest, ":");
        text_format(top, sizeof top, "%.*s", (int)length, rest);
        ok = length == 0 || add_matches(places, top, place->pattern, error);
        rest += length + (rest[length] == ':');
    }
    return ok;
}

static bool list(Places *places, const Place *usual, size_t count, Error *error) {
    *places = (Places){.count = 0};
    if (places_chosen()) {
        return add_place(places, chosen, error);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_place(places, &usual[i], error);
    }
    return ok;
}

// scripts/setup puts what it fetches beside build/fp16bench.
static bool add_fetched(Places *places, Error *error) {
    char program[PATH_MAX];
    if (places_chosen() || !realpath("/proc/self/exe", program)) {
        return true;
    }
    *strrchr(program, '/') = '\0';
    return add_matches(places, program, "/deps/cuda/*/lib", error);
}

bool places_of_toolkit(Places *places, Error *error) {
    return list(places, toolkit, COUNT_OF(toolkit), error) && add_fetched(places, error);
}

bool places_of_driver(Places *places, Error *error) {
    return list(places, driver, COUNT_OF(driver), error);
}

void places_free(Places *places) {
    for (size_t i = 0; i < places->count; i++) {
        free(places->folders[i]);
    }
    free(places->folders);
    *places = (Places){.count = 0};
}
