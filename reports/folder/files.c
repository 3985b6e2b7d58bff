#include "reports/folder/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_join(Path *path, const char *folder, const char *name, Error *error) {
    const int length = snprintf(path->text, sizeof path->text, "%s/%s", folder, name);
    return (length > 0 && (size_t)length < sizeof path->text) ||
           fail(error, "the path of %s is too long", name);
}

FILE *file_create(const char *folder, const char *name, Path *path, Error *error) {
    if (!path_join(path, folder, name, error)) {
        return NULL;
    }
    FILE *stream = fopen(path->text, "we");
    if (!stream) {
        error_set(error, STATUS_ERROR, "cannot write %.400s: %s", path->text, strerror(errno));
    }
    return stream;
}

bool file_finish(FILE *stream, const Path *path, Error *error) {
    const bool written = !ferror(stream);
    if (fclose(stream) == 0 && written) {
        return true;
    }
    error_set(error, STATUS_ERROR, "cannot write %.400s: %s", path->text, strerror(errno));
    unlink(path->text);
    return false;
}

const char *file_read_sized(Arena *arena, const Path *path, size_t *size) {
    FILE *stream = fopen(path->text, "re");
    if (!stream) {
        return NULL;
    }
    struct stat status;
    char *text = NULL;
    if (fstat(fileno(stream), &status) == 0) {
        *size = (size_t)status.st_size;
        text = arena_take(arena, *size + 1, 1);
        text = text && fread(text, 1, *size, stream) == *size ? text : NULL;
    }
    fclose(stream);
    return text;
}

const char *file_read(Arena *arena, const Path *path) {
    size_t size = 0;
    return file_read_sized(arena, path, &size);
}
