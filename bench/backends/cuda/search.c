#include "backends/cuda/search.h"

#include "backends/cuda/search_path.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIAL_SECONDS = 20,
    MOST_ATTEMPTS = 16
};

typedef struct {
    const CudaLibrary *library;
    const CudaCard *card;
    void *functions;
    SearchPath path;
    Error refusal; // the most telling one so far; STATUS_OK before any
    bool refusal_is_of_a_likely_copy;
} LibrarySearch;

// Only the loader can tell what it has, and only by loading it.
static bool may_exist(const char *path) {
    return !strchr(path, '/') || access(path, F_OK) == 0;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// cuBLAS 10 needs the cuBLASLt beside it, but does not tell the loader to look there. The loader's
// complaint starts with the name of what it lacks. `cause` gets the last of those.
static void *open_with_neighbours(const char *path, char *cause, size_t size) {
    char neighbour[PATH_MAX];
    const char *next = path;
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        void *handle = dlopen(next, RTLD_NOW | RTLD_LOCAL);
        if (handle && next == path) {
            return handle;
        }
        next = path;
        if (!handle) {
            const char *complaint = dlerror();
            text_copy(cause, size, complaint ? complaint : "no cause is given");
            text_format(neighbour, sizeof neighbour, "%.*s%.*s", folder_length(path), path,
                        (int)strcspn(cause, ":/"), cause);
            if (folder_length(path) == 0 || cause[0] == '/' || access(neighbour, F_OK) != 0) {
                break;
            }
            next = neighbour;
        }
    }
    return NULL;
}

// Where there is no such file, it returns NULL and sets STATUS_OK.
static void *load(const char *path, Error *error) {
    char cause[sizeof error->message] = "";
    void *handle = may_exist(path) ? open_with_neighbours(path, cause, sizeof cause) : NULL;
    const bool absent =
        !cause[0] || (folder_length(path) == 0 && strncmp(cause, path, strlen(path)) == 0);
    error->status = STATUS_OK;
    if (!handle && !absent) {
        error_set(error, STATUS_UNSUPPORTED, "%s does not load: %s", path, cause);
    }
    return handle;
}

// Once they are loaded, a request for their bare names gets these very copies. One that only
// matches a wildcard, and fails to load, is left for its library to miss, if it ever does.
static bool open_companions(const char *path, const char *const *patterns, Error *error) {
    bool is_whole = true;
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%.*s", folder_length(path), path);
    for (; is_whole && folder[0] && patterns && *patterns; patterns++) {
        char pattern[PATH_MAX];
        glob_t found = {0};
        glob_pattern_under(pattern, sizeof pattern, folder, *patterns);
        if (glob(pattern, 0, NULL, &found) == 0) {
            for (size_t i = 0; i < found.gl_pathc; i++) {
                if (!dlopen(found.gl_pathv[i], RTLD_LAZY | RTLD_LOCAL) && !strchr(*patterns, '*')) {
                    const char *complaint = dlerror();
                    is_whole = fail_as(error, STATUS_UNSUPPORTED,
                                       "%s has a part, %s, that does not load: %s", path, *patterns,
                                       complaint ? complaint : "no cause is given");
                }
            }
        }
        globfree(&found);
    }
    return is_whole;
}

// A refused copy stays loaded, since NVIDIA's libraries cannot be relied on to unload.
static bool take(const LibrarySearch *search, const CudaFile *file, const char *path,
                 Error *error) {
    const CudaLibrary *library = search->library;
    void *handle = load(path, error);
    const struct link_map *map = NULL;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0) {
        path = map->l_name;
    }
    if (!handle || !open_companions(path, file->companions, error)) {
        return false;
    }
    if (!library_bind(handle, library->symbols, library->symbol_count, search->functions, error)) {
        return fail_as(error, STATUS_UNSUPPORTED, "%s is too old or damaged: %s", path,
                       error->message);
    }
    return library->accept(path, search->card, search->functions, error);
}

// A refused copy and its parts would stay behind, and answer to the names by which the next copy
// and its parts are asked for. So a copy that has a successor is first tried in a process of its
// own. Only a plain refusal from there counts.
static bool is_refused_in_child(const LibrarySearch *search, const CudaFile *file, const char *path,
                                Error *error) {
    int ends[2];
    if (pipe(ends) != 0) {
        return false;
    }
    const pid_t child = fork();
    if (child == 0) {
        alarm(TRIAL_SECONDS);
        _exit(!take(search, file, path, error) && write(ends[1], error, sizeof *error) < 0);
    }
    close(ends[1]);
    ssize_t received = 0;
    do {
        received = read(ends[0], error, sizeof *error);
    } while (received < 0 && errno == EINTR);
    close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    return received == (ssize_t)sizeof *error;
}

static bool has_successor(const LibrarySearch *search, size_t index, const CudaFile *file) {
    for (size_t later = index + 1; later < search->path.count; later++) {
        char path[PATH_MAX];
        path_in_folder(path, search->path.folders[later], file->name);
        if (may_exist(path)) {
            return true;
        }
    }
    return false;
}

// Why a copy of the right CUDA would not do says more than that another is of the wrong one.
static void keep_refusal(LibrarySearch *search, const Error *refusal, bool of_a_likely_copy) {
    if (refusal->status != STATUS_OK &&
        (search->refusal.status == STATUS_OK ||
         (of_a_likely_copy && !search->refusal_is_of_a_likely_copy))) {
        search->refusal = *refusal;
        search->refusal_is_of_a_likely_copy = of_a_likely_copy;
    }
}

static bool try_file(LibrarySearch *search, size_t index, const CudaFile *file) {
    char path[PATH_MAX];
    Error refusal = {.status = STATUS_OK};
    path_in_folder(path, search->path.folders[index], file->name);
    if (!may_exist(path)) {
        return false;
    }
    if (file->major != 0 && !card_takes_major(search->card, path, file->major, &refusal)) {
        if (strchr(path, '/')) {
            keep_refusal(search, &refusal, false);
        }
        return false;
    }
    const bool refused =
        has_successor(search, index, file) && is_refused_in_child(search, file, path, &refusal);
    if (!refused && take(search, file, path, &refusal)) {
        return true;
    }
    keep_refusal(search, &refusal, true);
    return false;
}

static bool refuse_as_missing(const char *name, Error *error) {
    return fail_as(
        error, STATUS_UNSUPPORTED,
        search_path_override()
            ? "%s was not found in FP16BENCH_CUDA_PATH, the only place searched while it is set"
            : "%s was not found",
        name);
}

static void name_cure(const CudaCard *card, char *cure, size_t size) {
    if (card->is_integrated) {
        text_copy(cure, size, "sudo apt install nvidia-jetpack");
        return;
    }
    char packages[PATH_MAX];
    if (pip_folder(packages) && card_newest_major(card) >= 12 && !search_path_override()) {
        text_copy(cure, size, "install fp16bench again with pip, with the extra `[cuda12]`");
        return;
    }
    Word option = {""}; // set-up takes CUDA 12 unless it is told of an older driver
    if (card_newest_major(card) < 12) {
        text_format(option.text, sizeof option.text, " --cuda %d", card_newest_major(card));
    }
    text_format(cure, size,
                search_path_override() ? "run `scripts/setup --gpu sm_%d%s` to fetch it, or put "
                                         "its folder in FP16BENCH_CUDA_PATH"
                                       : "run `scripts/setup --gpu sm_%d%s` to fetch it, or "
                                         "`module load` it, or set CUDA_HOME",
                card->capability, option.text);
}

bool cuda_search(const CudaLibrary *library, const CudaCard *card, void *functions, Error *error) {
    if (library->preload) {
        library->preload(card);
    }
    LibrarySearch search = {library, card, functions, .refusal = {.status = STATUS_OK}};
    const bool listed = search_path_of_toolkit(&search.path, error);
    bool found = false;
    for (size_t index = 0; listed && !found && index < search.path.count; index++) {
        for (const CudaFile *file = library->files; !found && file->name; file++) {
            found = try_file(&search, index, file);
        }
    }
    search_path_free(&search.path);
    if (found || !listed) {
        return found;
    }
    if (search.refusal.status == STATUS_OK) {
        refuse_as_missing("it", &search.refusal);
    }
    char cure[160]; // it comes first: a long path may push the end of the message out
    name_cure(card, cure, sizeof cure);
    return fail_as(error, STATUS_UNSUPPORTED, "the %s needs CUDA %d's %s (%s): %s", card->name,
                   card_newest_major(card), library->title, cure, search.refusal.message);
}

// A Jetson's libraries cannot be fetched. Where writing fails, the message still names the cure.
void cuda_note_missing(const CudaLibrary *library, const CudaCard *card) {
    const char *path = getenv("FP16BENCH_CUDA_MISSING");
    FILE *file = path && !card->is_integrated ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%s %d %d\n", library->title, card->capability, card_newest_major(card));
        (void)fclose(file);
    }
}

bool cuda_search_driver(const char *name, void **handle, Error *error) {
    SearchPath search_path;
    const bool listed = search_path_of_driver(&search_path, error);
    Error refusal = {.status = STATUS_OK}; // the first
    *handle = NULL;
    for (size_t index = 0; listed && !*handle && index < search_path.count; index++) {
        char path[PATH_MAX];
        Error later;
        path_in_folder(path, search_path.folders[index], name);
        *handle = load(path, refusal.status == STATUS_OK ? &refusal : &later);
    }
    search_path_free(&search_path);
    if (*handle || !listed) {
        return *handle != NULL;
    }
    if (refusal.status != STATUS_OK) {
        *error = refusal;
        return false;
    }
    return refuse_as_missing(name, error);
}
