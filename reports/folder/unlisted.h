// Version 0.2.0 kept no list of its files, so nothing can prove that one is as it was written. How
// a file begins only tells whether it once was ours.
#ifndef REPORTS_FOLDER_UNLISTED_H
#define REPORTS_FOLDER_UNLISTED_H

#include "support/arena.h"

bool unlisted_looks_ours(Arena *arena, const char *folder, const char *name);

#endif
