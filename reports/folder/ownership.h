// Which files of a folder we wrote, and so may replace or remove. A list in the folder has the hash
// of each, so a file that someone has edited is no longer ours.
#ifndef REPORTS_FOLDER_OWNERSHIP_H
#define REPORTS_FOLDER_OWNERSHIP_H

#include "reports/folder/names.h"
#include "reports/folder/unlisted.h"

#define FILE_LIST_NAME "fp16bench.files"

// The status of an error that says that someone else's file is in the way.
#define STATUS_IN_THE_WAY STATUS_SKIPPED

typedef struct {
    Arena *arena;
    const char *folder;
    FolderEntry list;
    Name *names; // of all that the folder has
    Evidence evidence;
} Ownership;

// The folder need not exist.
bool ownership_read(Arena *arena, const char *folder, Ownership *ownership, Error *error);

// The line that the list gets for the folder's file of this name; NULL unless that is ours.
const char *ownership_line(const Ownership *ownership, const char *name);
bool ownership_lists(const Ownership *ownership, const char *name);

// The same for any file that has bytes.
const char *ownership_line_of(Arena *arena, const FolderEntry *file);

// Replaces the list. `lines` may have several for one name.
bool ownership_record(const Ownership *ownership, const char *lines, Error *error);

// These fail where writing the file, or any of those kinds, would harm what is not ours.
bool ownership_check(const Ownership *ownership, const char *name, Error *error);
bool ownership_check_kinds(const Ownership *ownership, NameKinds kinds, Error *error);
bool ownership_check_folder(const char *folder, NameKinds kinds, Error *error);

// The error of those. It yields false.
bool ownership_refuse(const char *folder, const char *name, Error *error);

#endif
