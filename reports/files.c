#include "reports/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_join(Path *path, const char *folder, const char *name, Error *error) {
    const int length = snprintf(path->text, sizeof path->text, "%s/%s", folder, name);
    return (length > 0 && (size_t)length < sizeof path->text) ||
           fail(error, "the path of %s is too long", name);
}

FILE *file_create(const char *folder, const char *name, Path *path, Error *error) {
    if (!path_join(path, folder, name, error)) {
        return NULL;
    }
    FILE *stream = fopen(path->text, "we");
    if (!stream) {
        error_set(error, STATUS_ERROR, "cannot write %.400s: %s", path->text, strerror(errno));
    }
    return stream;
}

bool file_finish(FILE *stream, const Path *path, Error *error) {
    const bool written = !ferror(stream);
    if (fclose(stream) == 0 && written) {
        return true;
    }
    error_set(error, STATUS_ERROR, "cannot write %.400s: %s", path->text, strerror(errno));
    unlink(path->text);
    return false;
}

static void remove_matching(const char *folder, const char *part, const regex_t *names) {
    Path path;
    Error unused;
    DIR *listing = path_join(&path, folder, part, &unused) ? opendir(path.text) : NULL;
    if (!listing) {
        return;
    }
    const int at = dirfd(listing);
    for (const struct dirent *entry; at >= 0 && (entry = readdir(listing));) {
        struct stat status;
        if (regexec(names, entry->d_name, 0, NULL, 0) == 0 &&
            fstatat(at, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            (void)unlinkat(at, entry->d_name, 0);
        }
    }
    closedir(listing);
}

void files_remove_stale(const char *folder) {
    // Only our own names: an author's restyled copy may lie beside them.
    static const char pattern[] =
        "^(trend(-[0-9]+)?|device[0-9]+-(cases|causes|speed|errors|factors|roofline|speedup|error|"
        "memory|energy|error-by-speed|(error|orthogonality)-by-(k|condition)-[0-9]+))"
        "[.](tex|gp|dat|svg|png|pdf)$";
    regex_t names;
    if (regcomp(&names, pattern, REG_EXTENDED | REG_NOSUB) == 0) {
        remove_matching(folder, "plots", &names);
        remove_matching(folder, "tables", &names);
        regfree(&names);
    }
}

const char *file_read(Pool *pool, const Path *path) {
    FILE *stream = fopen(path->text, "re");
    if (!stream) {
        return NULL;
    }
    struct stat status;
    char *text = NULL;
    if (fstat(fileno(stream), &status) == 0) {
        const size_t size = (size_t)status.st_size;
        text = pool_take(pool, size + 1, 1);
        text = text && fread(text, 1, size, stream) == size ? text : NULL;
    }
    fclose(stream);
    return text;
}
