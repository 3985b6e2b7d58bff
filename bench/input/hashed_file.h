// A file's bytes, and the name that rows know it by.
#ifndef INPUT_HASHED_FILE_H
#define INPUT_HASHED_FILE_H

#include "core/case.h"

#include <limits.h>

typedef struct {
    const unsigned char *bytes;
    size_t size;
} MappedFile;

// Only a regular file that is not empty. Errors name the path.
bool file_map(const char *path, uint64_t most_bytes, MappedFile *file, Error *error);
void file_unmap(MappedFile *file);

typedef struct {
    char text[PATH_MAX + 1 + HASH_DIGITS];
} HashedName;

// "data/a.npy#9f86d081884c7d65": the path, and the start of what sha256sum prints for the bytes.
HashedName hashed_name(const char *path, const void *bytes, size_t size);

// The # of the first hash in a text, or NULL.
const char *hash_find(const char *text);

#endif
