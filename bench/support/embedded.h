// Suites, templates and kernel sources, built into the binary by scripts/embed.
#ifndef SUPPORT_EMBEDDED_H
#define SUPPORT_EMBEDDED_H

typedef struct {
    const char *path; // from the top of the source tree
    const char *text;
} EmbeddedFile;

extern const EmbeddedFile embedded_files[]; // sorted by path, and ended by a NULL path

const char *embedded_text(const char *path); // NULL where there is no such file

#endif
