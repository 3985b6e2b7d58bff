#ifndef SUPPORT_FOLDER_H
#define SUPPORT_FOLDER_H

#include "support/error.h"

#include <limits.h>
#include <sys/types.h>

// Makes the folder and those above it, where they are missing.
bool folder_make(const char *path, Error *error);

// The same, with the permissions `mode`. A failure also sets errno.
bool folder_make_with(const char *path, mode_t mode, Error *error);

// Makes the `chosen` folder or, if that is NULL, a new one in `parent` that is named after the
// time.
bool folder_for_output(const char *chosen, const char *parent, char path[PATH_MAX], Error *error);

// For a hidden folder of our own, with all that is in it. What cannot be removed stays.
void folder_remove(const char *path);

#endif
