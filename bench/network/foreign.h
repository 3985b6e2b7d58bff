// Networks in other formats, and how to get from each to one that is read here.
#ifndef NETWORK_FOREIGN_H
#define NETWORK_FOREIGN_H

#include "input/hashed_file.h"

// What the file or folder is and what to do about it, or NULL where nothing tells. `file` is empty
// where it could not be read.
const char *foreign_advice(const char *path, const MappedFile *file);

#endif
