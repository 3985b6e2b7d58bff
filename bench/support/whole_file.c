#include "support/whole_file.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *whole_file_read(int descriptor) {
    struct stat status;
    char *text = fstat(descriptor, &status) == 0 ? calloc((size_t)status.st_size + 1, 1) : NULL;
    for (off_t done = 0; text && done < status.st_size;) {
        const ssize_t got = pread(descriptor, text + done, (size_t)(status.st_size - done), done);
        if (got < 0) {
            free(text);
            return NULL;
        }
        done = got == 0 ? status.st_size : done + got;
    }
    return text;
}

bool whole_file_write(int descriptor, const char *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(descriptor, bytes + done, length - done);
        if (written <= 0) {
            return false;
        }
        done += (size_t)written;
    }
    return true;
}

// A hidden file beside `path`. Process IDs would not keep containers apart, so O_EXCL does.
static int open_draft(const char *path, mode_t mode, char draft[PATH_MAX]) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    for (unsigned number = 1;; number++) {
        text_format(draft, PATH_MAX, "%.*s.%u-%s", (int)(name - path), path, number, name);
        if (strlen(draft) + 1 == PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
    }
}

bool whole_file_replace(const char *path, mode_t mode, const char *bytes, size_t length) {
    char draft[PATH_MAX];
    const int descriptor = open_draft(path, mode, draft);
    if (descriptor < 0) {
        return false;
    }
    const bool written =
        whole_file_write(descriptor, bytes, length) && (fsync(descriptor) == 0 || errno == EINVAL);
    if (close(descriptor) == 0 && written && rename(draft, path) == 0) {
        return true;
    }
    const int cause = errno;
    (void)unlink(draft);
    errno = cause;
    return false;
}
