#include "backends/gpu/cache.h"

#include "core/random.h"
#include "support/folder.h"
#include "support/text.h"
#include "support/whole_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 64 << 20
};

void cache_user_folder(const char *name, char *path, size_t size) {
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    path[0] = '\0';
    if (caches && caches[0]) {
        text_format(path, size, "%s/%s", caches, name);
    } else if (home && home[0]) {
        text_format(path, size, "%s/.cache/%s", home, name);
    }
}

bool cache_make_folder(const char *path) {
    Error unused; // callers go by errno
    return folder_make_with(path, 0700, &unused) && access(path, W_OK | X_OK) == 0;
}

static void name_usual_folder(char *path, size_t size) {
    const char *chosen = getenv("FP16BENCH_CACHE_DIR");
    if (chosen && chosen[0]) {
        text_copy(path, size, chosen);
    } else {
        cache_user_folder("fp16bench", path, size);
    }
}

static void name_private_folder(char *path, size_t size) {
    const char *temporary = getenv("TMPDIR");
    text_format(path, size, "%s/fp16bench-cache-%u", temporary && temporary[0] ? temporary : "/tmp",
                (unsigned)geteuid());
}

bool cache_may_have(const char *name) {
    char paths[2][PATH_MAX];
    name_usual_folder(paths[0], PATH_MAX);
    name_private_folder(paths[1], PATH_MAX);
    text_append(paths[0], PATH_MAX, "/%s", name);
    text_append(paths[1], PATH_MAX, "/%s", name);
    return access(paths[0], F_OK) == 0 || access(paths[1], F_OK) == 0;
}

// Drivers load code from this folder, so it must not be one that someone else has prepared.
static bool make_private_folder(char *path, size_t size) {
    name_private_folder(path, size);
    struct stat status;
    return cache_make_folder(path) && lstat(path, &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && (status.st_mode & 077) == 0;
}

static void warn_unwritable(const char *path, int cause) {
    static bool told;
    if (!told) {
        fprintf(stderr,
                "fp16bench: cannot write the cache %s (%s); name a better folder in "
                "FP16BENCH_CACHE_DIR\n",
                path, strerror(cause));
    }
    told = true;
}

bool cache_path(const char *name, char *path, size_t size) {
    name_usual_folder(path, size);
    if (!cache_make_folder(path)) {
        warn_unwritable(path[0] ? path : "~/.cache/fp16bench", errno);
        if (!make_private_folder(path, size)) {
            return false;
        }
    }
    text_append(path, size, "/%s", name);
    return true;
}

void cache_settle(void) {
    char path[PATH_MAX];
    if (cache_path("", path, sizeof path)) {
        path[strlen(path) - 1] = '\0';
        (void)setenv("FP16BENCH_CACHE_DIR", path, 1); // without it, they find it for themselves
    }
}

bool cache_write(const char *name, const void *data, size_t bytes) {
    char path[PATH_MAX];
    if (!cache_path(name, path, sizeof path)) {
        return false;
    }
    const bool written = whole_file_replace(path, 0600, data, bytes);
    if (!written) {
        warn_unwritable(path, errno);
    }
    return written;
}

char *cache_read(const char *name, size_t *bytes) {
    char path[PATH_MAX];
    struct stat status;
    if (!cache_path(name, path, sizeof path) || stat(path, &status) != 0) {
        return NULL;
    }
    const bool plausible = S_ISREG(status.st_mode) && status.st_size <= LARGEST_FILE;
    FILE *file = plausible ? fopen(path, "rb") : NULL;
    if (!file) {
        cache_reject(name);
        return NULL;
    }
    char *data = calloc((size_t)status.st_size + 1, 1);
    *bytes = data ? fread(data, 1, (size_t)status.st_size, file) : 0;
    (void)fclose(file);
    return data;
}

void cache_reject(const char *name) {
    static bool told;
    char path[PATH_MAX];
    if (!cache_path(name, path, sizeof path)) {
        return;
    }
    if (!told) {
        fprintf(stderr, "fp16bench: the cache file %s is damaged, and will be made again\n", path);
    }
    told = true;
    (void)remove(path); // if it stays, writing its successor will say so
}

uint64_t cache_hash(uint64_t hash, const char *text) {
    for (; *text; text++) {
        hash = random_bits(hash, (unsigned char)*text);
    }
    return random_bits(hash, 0);
}
