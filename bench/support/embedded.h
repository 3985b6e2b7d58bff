// Suites, templates and kernel sources, built into the binary by scripts/embed.
#ifndef SUPPORT_EMBEDDED_H
#define SUPPORT_EMBEDDED_H

#include <string.h>

typedef struct {
    const char *path; // from the top of the source tree
    const char *text;
} EmbeddedFile;

extern const EmbeddedFile embedded_files[]; // sorted by path, and ended by a NULL path

// NULL where there is no such file.
static inline const char *embedded_text(const char *path) {
    const EmbeddedFile *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0) {
        file++;
    }
    return file->text;
}

#endif
