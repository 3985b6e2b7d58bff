#include "reports/folder/files.h"

#include <dirent.h>
#include <errno.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const char *const report_subfolders[2] = {"plots", "tables"};

bool path_join(Path *path, const char *folder, const char *name, Error *error) {
    const int length = snprintf(path->text, sizeof path->text, "%s/%s", folder, name);
    return (length > 0 && (size_t)length < sizeof path->text) ||
           fail(error, "the path of %s is too long", name);
}

static bool find_file(const char *folder, const char *name, Path *path, struct stat *status) {
    Error unused;
    return path_join(path, folder, name, &unused) && lstat(path->text, status) == 0;
}

FileType file_type(const char *folder, const char *name) {
    Path path;
    struct stat status;
    if (!find_file(folder, name, &path, &status)) {
        return FILE_ABSENT;
    }
    if (S_ISREG(status.st_mode)) {
        return FILE_REGULAR;
    }
    return S_ISDIR(status.st_mode) ? FILE_DIRECTORY : FILE_SPECIAL;
}

FileContents file_read(Arena *arena, const char *folder, const char *name) {
    Path path;
    struct stat status;
    const bool is_regular = find_file(folder, name, &path, &status) && S_ISREG(status.st_mode);
    FILE *stream = is_regular ? fopen(path.text, "re") : NULL;
    if (!stream) {
        return (FileContents){NULL, 0};
    }
    const size_t size = (size_t)status.st_size;
    char *bytes = arena_take(arena, size + 1, 1);
    const bool is_whole = bytes && fread(bytes, 1, size, stream) == size;
    fclose(stream);
    return is_whole ? (FileContents){bytes, size} : (FileContents){NULL, 0};
}

const char *file_hash(Arena *arena, const char *folder, const char *name) {
    char hash[SHA256_DIGEST_STRING_LENGTH];
    Path path;
    struct stat status;
    const bool is_regular = find_file(folder, name, &path, &status) && S_ISREG(status.st_mode);
    return is_regular && SHA256File(path.text, hash) ? arena_text(arena, "%s", hash) : NULL;
}

const char *file_name_beside(Arena *arena, const char *name, const char *ending) {
    return arena_text(arena, "%.*s%s", (int)strcspn(name, "."), name, ending);
}

void file_names_add(Arena *arena, FileName **names, const char *name) {
    FileName *added = arena_take(arena, 1, sizeof *added + strlen(name) + 1);
    if (added) {
        memcpy(added->text, name, strlen(name) + 1);
        added->next = *names;
        *names = added;
    }
}

// `subfolder` may be empty.
static bool add_names(Arena *arena, const char *folder, const char *subfolder, FileName **names,
                      Error *error) {
    Path path;
    if (!path_join(&path, folder, subfolder, error)) {
        return false;
    }
    DIR *listing = opendir(path.text);
    if (!listing) {
        return errno == ENOENT || errno == ENOTDIR ||
               fail(error, "cannot list %.400s: %s", path.text, strerror(errno));
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        snprintf(path.text, PATH_MAX, "%s%s%s", subfolder, *subfolder ? "/" : "", entry->d_name);
        file_names_add(arena, names, path.text);
    }
    closedir(listing);
    return arena_check(arena, error);
}

bool file_names_in(Arena *arena, const char *folder, FileName **names, Error *error) {
    *names = NULL;
    for (size_t i = 0; i < COUNT_OF(report_subfolders); i++) {
        if (file_type(folder, report_subfolders[i]) == FILE_DIRECTORY &&
            !add_names(arena, folder, report_subfolders[i], names, error)) {
            return false;
        }
    }
    return add_names(arena, folder, "", names, error);
}
