// What a folder has under a name.
#ifndef REPORTS_FOLDER_ENTRY_H
#define REPORTS_FOLDER_ENTRY_H

#include "support/arena.h"

#include <time.h>

typedef struct {
    const char *name; // relative to the folder
    bool exists;
    const char *bytes; // with a zero after them; NULL unless it is a plain file that can be read
    size_t size;
    time_t modified;
} FolderEntry;

FolderEntry entry_read(Arena *arena, const char *folder, const char *name);

// False for one that has no bytes.
bool entry_starts_with(const FolderEntry *entry, const char *text);
bool entry_ends_with(const FolderEntry *entry, const char *text);

// Whether a PNG, PDF or SVG file has its last bytes.
bool entry_is_whole_picture(const FolderEntry *entry);

// The names in a folder, and in its `plots` and `tables` where those are no links.
typedef struct Name {
    struct Name *next;
    char text[];
} Name;

bool entry_list(Arena *arena, const char *folder, Name **names, Error *error);

extern const char *const part_folders[2];

#endif
