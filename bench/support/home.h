// The home folder, which files write as ~ so that they do not name their user.
#ifndef SUPPORT_HOME_H
#define SUPPORT_HOME_H

#include <stddef.h>

// The length of the home folder's path where `text` starts with it as a whole; else 0.
size_t home_length(const char *text);

// In place, wherever a path starts with it.
void home_abbreviate(char *text);

// Orders texts as if both were abbreviated.
int home_compare(const char *a, const char *b);

#endif
