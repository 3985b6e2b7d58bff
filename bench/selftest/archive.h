#ifndef SELFTEST_ARCHIVE_H
#define SELFTEST_ARCHIVE_H

#include "support/error.h"

// Writes a report's folder as a new .tar.gz file, whose members lie in the folder `top` and have no
// owner.
bool archive_write(const char *path, const char *folder, const char *top, Error *error);

#endif
