#include "reports/folder/entry.h"

#include "reports/folder/files.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

const char *const part_folders[2] = {"plots", "tables"};

FolderEntry entry_read(Arena *arena, const char *folder, const char *name) {
    FolderEntry entry = {.name = name};
    Path path;
    Error unused;
    struct stat status;
    entry.exists = path_join(&path, folder, name, &unused) && lstat(path.text, &status) == 0;
    if (entry.exists && S_ISREG(status.st_mode)) {
        entry.bytes = file_read_sized(arena, &path, &entry.size);
        entry.modified = status.st_mtime;
    }
    return entry;
}

bool entry_starts_with(const FolderEntry *entry, const char *text) {
    return entry->bytes && strncmp(entry->bytes, text, strlen(text)) == 0;
}

bool entry_ends_with(const FolderEntry *entry, const char *text) {
    const size_t length = strlen(text);
    return entry->bytes && entry->size >= length &&
           memcmp(entry->bytes + entry->size - length, text, length) == 0;
}

bool entry_is_whole_picture(const FolderEntry *entry) {
    static const char *const endings[] = {"IEND\xae\x42\x60\x82", "%%EOF\n", "</svg>\n",
                                          "</svg>\n\n"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (entry_ends_with(entry, endings[i])) {
            return true;
        }
    }
    return false;
}

static bool list_part(Arena *arena, const char *path, const char *part, Name **names,
                      Error *error) {
    DIR *listing = opendir(path);
    if (!listing) {
        return errno == ENOENT || errno == ENOTDIR ||
               fail(error, "cannot list %.400s: %s", path, strerror(errno));
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const size_t size = strlen(part) + strlen(entry->d_name) + sizeof "/";
        Name *name = arena_take(arena, 1, sizeof *name + size);
        if (name) {
            snprintf(name->text, size, "%s%s%s", part, *part ? "/" : "", entry->d_name);
            name->next = *names;
            *names = name;
        }
    }
    closedir(listing);
    return arena_check(arena, error);
}

bool entry_list(Arena *arena, const char *folder, Name **names, Error *error) {
    *names = NULL;
    for (size_t i = 0; i < COUNT_OF(part_folders); i++) {
        Path path;
        struct stat status;
        if (!path_join(&path, folder, part_folders[i], error)) {
            return false;
        }
        const bool is_folder = lstat(path.text, &status) == 0 && S_ISDIR(status.st_mode);
        if (is_folder && !list_part(arena, path.text, part_folders[i], names, error)) {
            return false;
        }
    }
    return list_part(arena, folder, "", names, error);
}
