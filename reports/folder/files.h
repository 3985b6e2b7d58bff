// Reading the files of a report's folder. Names are relative to the folder.
#ifndef REPORTS_FOLDER_FILES_H
#define REPORTS_FOLDER_FILES_H

#include "support/arena.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} Path;

bool path_join(Path *path, const char *folder, const char *name, Error *error);

// Of a link itself, and not of its target.
typedef enum {
    FILE_ABSENT,
    FILE_REGULAR,
    FILE_DIRECTORY,
    FILE_SPECIAL
} FileType;

FileType file_type(const char *folder, const char *name);

typedef struct {
    char *bytes; // with a zero after them; NULL unless it is a regular file that can be read
    size_t size;
} FileContents;

FileContents file_read(Arena *arena, const char *folder, const char *name);
const char *file_hash(Arena *arena, const char *folder, const char *name); // SHA-256, or NULL

// The name with `ending` in place of its extension.
const char *file_name_beside(Arena *arena, const char *name, const char *ending);

typedef struct FileName {
    struct FileName *next;
    char text[];
} FileName;

void file_names_add(Arena *arena, FileName **names, const char *name);

// The names in a folder, which need not exist, and in its `plots` and `tables` unless those are
// links.
bool file_names_in(Arena *arena, const char *folder, FileName **names, Error *error);

extern const char *const report_subfolders[2];

#endif
