#include "support/folder.h"

#include "support/text.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

bool folder_make_with(const char *path, mode_t mode, Error *error) {
    for (size_t end = 0; path[end];) {
        char part[PATH_MAX];
        struct stat status;
        end += strspn(path + end, "/");
        end += strcspn(path + end, "/");
        text_format(part, sizeof part, "%.*s", (int)end, path);
        const int cause = mkdir(part, mode) == 0 ? 0 : errno;
        if (cause != 0 && !(stat(part, &status) == 0 && S_ISDIR(status.st_mode))) {
            error_set(error, STATUS_ERROR, "cannot make the folder %s: %s", part,
                      cause == EEXIST ? "a file has that name" : strerror(cause));
            errno = cause == EEXIST ? ENOTDIR : cause;
            return false;
        }
    }
    return true;
}

bool folder_make(const char *path, Error *error) {
    return folder_make_with(path, 0777, error);
}

// Two runs that start in the same second get a folder each.
static bool make_dated(const char *parent, char path[PATH_MAX], Error *error) {
    const time_t now = time(NULL);
    struct tm local;
    Word date;
    if (!localtime_r(&now, &local) ||
        !strftime(date.text, sizeof date.text, "%Y-%m-%d-%H%M%S", &local)) {
        return fail(error, "cannot tell the time");
    }
    text_format(path, PATH_MAX, "%s/%s", parent, date.text);
    for (unsigned attempt = 2; mkdir(path, 0777) != 0; attempt++) {
        if (errno != EEXIST) {
            return fail(error, "cannot make the folder %s: %s", path, strerror(errno));
        }
        text_format(path, PATH_MAX, "%s/%s-%u", parent, date.text, attempt);
    }
    return true;
}

bool folder_for_output(const char *chosen, const char *parent, char path[PATH_MAX], Error *error) {
    if (!chosen) {
        return folder_make(parent, error) && make_dated(parent, path, error);
    }
    text_copy(path, PATH_MAX, chosen);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';) {
        path[--end] = '\0';
    }
    return folder_make(path, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path) {
    (void)nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
