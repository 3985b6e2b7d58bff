#include "core/whole_file.h"

#include <stdlib.h>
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
