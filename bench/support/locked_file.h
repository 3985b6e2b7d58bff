// Files that one process holds at a time. The kernel lets go when it ends, however it ends, and
// its children hold nothing.
#ifndef SUPPORT_LOCKED_FILE_H
#define SUPPORT_LOCKED_FILE_H

#include <sys/types.h>

typedef enum {
    LOCK_HELD,
    LOCK_BUSY,        // another process holds it
    LOCK_UNSUPPORTED, // the file is open, on a file system that has no locks
    LOCK_FAILED       // see errno
} LockState;

// Opens a plain file for reading and writing, or makes it with the permissions `mode`, and tries
// its lock without waiting. Unless that fails, the caller closes the descriptor.
LockState locked_file_open(const char *path, mode_t mode, int *descriptor);

#endif
