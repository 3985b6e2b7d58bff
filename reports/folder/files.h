// Files in a report's folder, with every step checked.
#ifndef REPORTS_FOLDER_FILES_H
#define REPORTS_FOLDER_FILES_H

#include "support/arena.h"

#include <limits.h>
#include <stdio.h>

typedef struct {
    char text[PATH_MAX];
} Path;

bool path_join(Path *path, const char *folder, const char *name, Error *error);

FILE *file_create(const char *folder, const char *name, Path *path, Error *error);

// Closes the stream. Where any write to it failed, the partial file is removed.
bool file_finish(FILE *stream, const Path *path, Error *error);

// With a zero byte after the rest. NULL where it cannot be read.
const char *file_read(Arena *arena, const Path *path);
const char *file_read_sized(Arena *arena, const Path *path, size_t *size);

#endif
