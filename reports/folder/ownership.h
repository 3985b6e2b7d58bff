// Which files of a folder we wrote, and so may replace or remove. A manifest in the folder has the
// hash of each, so a file that someone has edited is no longer ours.
#ifndef REPORTS_FOLDER_OWNERSHIP_H
#define REPORTS_FOLDER_OWNERSHIP_H

#include "reports/folder/file_kinds.h"
#include "reports/folder/files.h"

typedef struct ManifestEntry {
    struct ManifestEntry *next;
    const char *hash, *name;
} ManifestEntry;

typedef struct {
    Arena *arena;
    const char *folder;
    ManifestEntry *entries; // while files change, a name has two
} Manifest;

// The folder need not have one, or exist.
bool manifest_read(Arena *arena, const char *folder, Manifest *manifest, Error *error);
bool manifest_write(const Manifest *manifest, Error *error);
bool manifest_has(const Manifest *manifest, const char *name);
void manifest_add(Manifest *manifest, const char *name, const char *hash); // borrows both

typedef enum {
    OWNER_NOBODY, // there is no such file
    OWNER_US,
    OWNER_UNKNOWN, // it may be ours or a user's, so it is backed up before it is replaced
    OWNER_USER
} FileOwner;

FileOwner ownership_of(const Manifest *manifest, const char *name);

// Fails where a user's file has the name of any file of these kinds.
bool ownership_check_folder(const char *folder, FileKinds kinds, Error *error);
bool ownership_check_files(const char *folder, const char *const *names, size_t count,
                           Error *error);

// Fails with REASON_IN_THE_WAY.
bool ownership_refuse(const char *folder, const char *name, Error *error);

#endif
