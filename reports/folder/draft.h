// Files are written into a hidden folder and then moved into place. However the program ends, each
// file is the old one or the new one, and the folder's list has it.
#ifndef REPORTS_FOLDER_DRAFT_H
#define REPORTS_FOLDER_DRAFT_H

#include "reports/folder/files.h"
#include "reports/folder/ownership.h"

// Writes into `draft` what `folder` is to get.
typedef bool DraftWriter(const char *draft, void *context, Error *error);

// Replaces our files of these kinds in the folder, which exists, by those that `write` makes.
// Changes nothing where `write` fails, or someone else's file is in the way.
bool draft_replace(const char *folder, NameKinds kinds, DraftWriter *write, void *context,
                   Error *error);

#endif
