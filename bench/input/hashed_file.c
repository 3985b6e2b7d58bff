#include "input/hashed_file.h"

#include "support/text.h"
#include "support/unicode.h"

#include <errno.h>
#include <fcntl.h>
#include <sha2.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map_open_file(const char *path, int descriptor, uint64_t most_bytes, MappedFile *file,
                          Error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    }
    if (!S_ISREG(status.st_mode)) {
        return fail(error, "%s is a %s, not a file", path,
                    S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
    }
    if (status.st_size == 0) {
        return fail(error, "%s is empty", path);
    }
    if ((uint64_t)status.st_size > most_bytes) {
        return fail(error, "%s has %s, and the limit is %s", path,
                    text_bytes((double)status.st_size).text, text_bytes((double)most_bytes).text);
    }
    const void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    }
    *file = (MappedFile){bytes, (size_t)status.st_size};
    return true;
}

bool file_map(const char *path, uint64_t most_bytes, MappedFile *file, Error *error) {
    *file = (MappedFile){NULL, 0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // a pipe would wait
    if (descriptor < 0) {
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    }
    const bool ok = map_open_file(path, descriptor, most_bytes, file, error);
    (void)close(descriptor);
    return ok;
}

void file_unmap(MappedFile *file) {
    if (file->bytes) {
        (void)munmap((void *)file->bytes, file->size);
    }
    *file = (MappedFile){NULL, 0};
}

HashedName hashed_name(const char *path, const void *bytes, size_t size) {
    SHA2_CTX context;
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256Init(&context);
    SHA256Update(&context, bytes, size);
    SHA256Final(digest, &context);

    HashedName name;
    text_format(name.text, sizeof name.text, "%.*s#", PATH_MAX - 1, path);
    unicode_repair(name.text); // other bytes would change how its whole CSV file is read
    for (size_t i = 0; i < HASH_DIGITS / 2; i++) {
        text_append(name.text, sizeof name.text, "%02x", digest[i]);
    }
    return name;
}

const char *hash_find(const char *text) {
    const char *mark = strchr(text, '#');
    while (mark && strspn(mark + 1, "0123456789abcdef") != HASH_DIGITS) {
        mark = strchr(mark + 1, '#');
    }
    return mark;
}
