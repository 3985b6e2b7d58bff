#include "backends/gpu/cache.h"

#include "core/random.h"
#include "support/folder.h"
#include "support/text.h"
#include "support/whole_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 64 << 20,
    CHECKSUM_LENGTH = 17 // a line of hexadecimal digits
};

void cache_user_folder(const char *name, char path[PATH_MAX]) {
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    path[0] = '\0';
    if (caches && caches[0]) {
        text_format(path, PATH_MAX, "%s/%s", caches, name);
    } else if (home && home[0]) {
        text_format(path, PATH_MAX, "%s/.cache/%s", home, name);
    }
}

bool cache_make_folder(const char *path) {
    Error unused; // callers go by errno
    return folder_make_with(path, 0700, &unused) && access(path, W_OK | X_OK) == 0;
}

static void name_usual_folder(char path[PATH_MAX]) {
    const char *chosen = getenv("FP16BENCH_CACHE_DIR");
    if (chosen && chosen[0]) {
        text_copy(path, PATH_MAX, chosen);
    } else {
        cache_user_folder("fp16bench", path);
    }
}

static void name_private_folder(char path[PATH_MAX]) {
    const char *temporary = getenv("TMPDIR");
    text_format(path, PATH_MAX, "%s/fp16bench-cache-%u",
                temporary && temporary[0] ? temporary : "/tmp", (unsigned)geteuid());
}

bool cache_may_have(const char *name) {
    char paths[2][PATH_MAX];
    name_usual_folder(paths[0]);
    name_private_folder(paths[1]);
    text_append(paths[0], PATH_MAX, "/%s", name);
    text_append(paths[1], PATH_MAX, "/%s", name);
    return access(paths[0], F_OK) == 0 || access(paths[1], F_OK) == 0;
}

// Drivers load code from this folder, so it must not be one that someone else has prepared.
static bool make_private_folder(char path[PATH_MAX]) {
    name_private_folder(path);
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

bool cache_path(const char *name, char path[PATH_MAX]) {
    name_usual_folder(path);
    if (!cache_make_folder(path)) {
        warn_unwritable(path[0] ? path : "~/.cache/fp16bench", errno);
        if (!make_private_folder(path)) {
            return false;
        }
    }
    text_append(path, PATH_MAX, "/%s", name);
    return true;
}

void cache_settle(void) {
    char path[PATH_MAX];
    if (cache_path("", path)) {
        path[strlen(path) - 1] = '\0';
        (void)setenv("FP16BENCH_CACHE_DIR", path, 1); // without it, they find it for themselves
    }
}

bool cache_write(const char *name, const void *data, size_t bytes) {
    char path[PATH_MAX];
    if (!cache_path(name, path)) {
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
    if (!cache_path(name, path) || stat(path, &status) != 0) {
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
    if (!cache_path(name, path)) {
        return;
    }
    if (!told) {
        fprintf(stderr, "fp16bench: the cache file %s is damaged, and will be made again\n", path);
    }
    told = true;
    (void)remove(path); // if it stays, writing its successor will say so
}

static uint64_t hash_bytes(uint64_t hash, const char *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) {
        hash = random_bits(hash, (unsigned char)data[i]);
    }
    return random_bits(hash, 0);
}

uint64_t cache_hash(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text));
}

static void write_checksum(const char *data, size_t bytes, char line[CHECKSUM_LENGTH + 1]) {
    text_format(line, CHECKSUM_LENGTH + 1, "%016" PRIx64 "\n", hash_bytes(0, data, bytes));
}

void cache_save(const char *name, const char *data, size_t bytes) {
    char *file = malloc(bytes + CHECKSUM_LENGTH + 1);
    if (file) {
        memcpy(file, data, bytes);
        write_checksum(data, bytes, file + bytes);
        (void)cache_write(name, file, bytes + CHECKSUM_LENGTH); // it has said why
    }
    free(file);
}

char *cache_load(const char *name, size_t *bytes) {
    char *data = cache_read(name, bytes);
    if (!data) {
        return NULL;
    }
    char checksum[CHECKSUM_LENGTH + 1];
    *bytes -= min_size(*bytes, CHECKSUM_LENGTH);
    write_checksum(data, *bytes, checksum);
    if (strcmp(data + *bytes, checksum) != 0) {
        cache_reject(name);
        free(data);
        return NULL;
    }
    data[*bytes] = '\0';
    return data;
}
