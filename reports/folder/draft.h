// Files are written into a hidden folder and then moved into place. However the program ends, each
// file is the old one or the new one, and the manifest has it.
#ifndef REPORTS_FOLDER_DRAFT_H
#define REPORTS_FOLDER_DRAFT_H

#include "reports/folder/file_kinds.h"
#include "reports/folder/files.h"

#include <stdio.h>

typedef struct {
    const char *folder; // where the files are to go; messages name them there
    Path path;          // where they are until then
    char open_name[NAME_MAX];
} Draft;

// One file at a time, for appending. The name is relative to the folder.
FILE *draft_open(Draft *draft, const char *name, Error *error);
bool draft_close(Draft *draft, FILE *stream, Error *error); // fails where any write did

typedef bool DraftWriter(Draft *draft, void *context, Error *error);
DraftWriter draft_nothing; // so the old files are only removed

// Replaces our files of these kinds in the folder, which exists, by those that `write` makes.
// Changes nothing where `write` fails, or a user's file is in the way. Files of unknown owner go
// to a backup folder, which it names on standard error.
bool draft_replace(const char *folder, FileKinds kinds, DraftWriter *write, void *context,
                   Error *error);

// The same for files that belong together. They arrive in this order, after all the old ones have
// gone, so the last is never there without the others.
bool draft_replace_files(const char *folder, const char *const *names, size_t count,
                         DraftWriter *write, void *context, Error *error);

#endif
