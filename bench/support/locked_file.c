#include "support/locked_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

// In a folder such as /tmp, O_CREAT is refused on another user's file even if it exists.
static int open_or_make(const char *path, mode_t mode) {
    const int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    for (;;) {
        int descriptor = open(path, flags);
        if (descriptor >= 0 || errno != ENOENT) {
            return descriptor;
        }
        descriptor = open(path, flags | O_CREAT | O_EXCL, mode);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
    }
}

static LockState try_lock(int descriptor) {
    const struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(descriptor, F_SETLK, &whole) == 0) {
        return LOCK_HELD;
    }
    return errno == EACCES || errno == EAGAIN ? LOCK_BUSY : LOCK_UNSUPPORTED;
}

static bool is_at(const struct stat *opened, const char *path) {
    struct stat named;
    return lstat(path, &named) == 0 && named.st_dev == opened->st_dev &&
           named.st_ino == opened->st_ino;
}

LockState locked_file_open(const char *path, mode_t mode, int *descriptor) {
    while ((*descriptor = open_or_make(path, mode)) >= 0) {
        struct stat opened;
        const bool plain = fstat(*descriptor, &opened) == 0 && S_ISREG(opened.st_mode);
        const LockState state = plain ? try_lock(*descriptor) : LOCK_FAILED;
        // The holder before us may have removed the file after we opened it.
        if (plain && (state != LOCK_HELD || is_at(&opened, path))) {
            return state;
        }
        (void)close(*descriptor);
        if (!plain) {
            *descriptor = -1;
            errno = EINVAL;
            break;
        }
    }
    return LOCK_FAILED;
}
