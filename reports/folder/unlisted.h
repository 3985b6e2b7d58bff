// Telling our files by their content where no list has them: all that version 0.2.0 wrote, and
// pictures that were drawn afterwards from our scripts. In doubt, a file is not ours.
#ifndef REPORTS_FOLDER_UNLISTED_H
#define REPORTS_FOLDER_UNLISTED_H

#include "reports/folder/entry.h"

// The files that vouch for the others.
typedef struct {
    Arena *arena;
    const char *folder;
    FolderEntry html, latex;
    time_t report_written, comparison_written; // 0 where there is none
} Evidence;

Evidence evidence_in(Arena *arena, const char *folder);

// The file that has the same name up to its extension, and then `ending`.
FolderEntry evidence_beside(const Evidence *evidence, const FolderEntry *file, const char *ending);

bool unlisted_is_ours(const Evidence *evidence, const FolderEntry *file);

// Whether it is the first few bytes of such a file, or none, and so holds nothing of anybody's.
bool unlisted_is_stub(const FolderEntry *file);

#endif
