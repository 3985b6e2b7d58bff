#include "reports/folder/ownership.h"

#include "reports/folder/unlisted.h"
#include "support/whole_file.h"

#include <errno.h>
#include <sha2.h>
#include <stdio.h>
#include <string.h>

#define MANIFEST_NAME "fp16bench.files"

static const char heading[] = "# fp16bench wrote these files, and replaces no others.\n";

bool manifest_read(Arena *arena, const char *folder, Manifest *manifest, Error *error) {
    const FileContents file = file_read(arena, folder, MANIFEST_NAME);
    const bool is_ours = file.bytes && strncmp(file.bytes, heading, strlen(heading)) == 0;
    *manifest = (Manifest){arena, folder, is_ours ? file.bytes + strlen(heading) : ""};
    if (!arena_check(arena, error)) {
        return false;
    }
    return is_ours || file_type(folder, MANIFEST_NAME) == FILE_ABSENT ||
           ownership_refuse(folder, MANIFEST_NAME, error);
}

bool manifest_write(const Manifest *manifest, const char *lines, Error *error) {
    const size_t length = strlen(heading) + strlen(lines);
    char *text = arena_take(manifest->arena, length + 1, 1);
    Path path;
    if (!arena_check(manifest->arena, error) ||
        !path_join(&path, manifest->folder, MANIFEST_NAME, error)) {
        return false;
    }
    snprintf(text, length + 1, "%s%s", heading, lines);
    return whole_file_replace(path.text, 0666, text, length) ||
           fail(error, "cannot write %.400s: %s", path.text, strerror(errno));
}

static bool has_line_ending_in(const Manifest *manifest, const char *text) {
    for (const char *at = manifest->lines; *text && (at = strstr(at, text)); at++) {
        if (at[strlen(text)] == '\n') {
            return true;
        }
    }
    return false;
}

bool manifest_has(const Manifest *manifest, const char *name) {
    return has_line_ending_in(manifest, arena_text(manifest->arena, "  %s", name));
}

const char *manifest_line(Arena *arena, const char *name, FileContents file) {
    char hash[SHA256_DIGEST_STRING_LENGTH];
    SHA256Data((const uint8_t *)file.bytes, file.size, hash);
    return arena_text(arena, "%s  %s", hash, name);
}

static bool is_unchanged(const Manifest *manifest, const char *name) {
    const FileContents file = file_read(manifest->arena, manifest->folder, name);
    return file.bytes && has_line_ending_in(manifest, manifest_line(manifest->arena, name, file));
}

// Users run our scripts themselves, and gnuplot does not draw the same bytes twice.
static bool may_be_redrawn(const Manifest *manifest, const char *name) {
    for (size_t i = 0; i < COUNT_OF(picture_endings); i++) {
        if (strcmp(name + strcspn(name, "."), picture_endings[i]) == 0) {
            return is_unchanged(manifest, file_name_beside(manifest->arena, name, ".gp"));
        }
    }
    return false;
}

// A listed report has taken the place of all that version 0.2.0 wrote for one.
static bool may_predate_manifest(const Manifest *manifest, const char *name) {
    return !manifest_has(manifest, name) &&
           (file_is_among(name, FILES_COMPARISON) || !manifest_has(manifest, "report.html")) &&
           unlisted_looks_ours(manifest->arena, manifest->folder, name);
}

FileOwner ownership_of(const Manifest *manifest, const char *name) {
    const FileType type = file_type(manifest->folder, name);
    if (type != FILE_REGULAR) {
        return type == FILE_ABSENT ? OWNER_NOBODY : OWNER_USER;
    }
    if (is_unchanged(manifest, name)) {
        return OWNER_US;
    }
    const bool is_in_doubt = may_be_redrawn(manifest, name) || may_predate_manifest(manifest, name);
    return is_in_doubt ? OWNER_UNKNOWN : OWNER_USER;
}

static bool check_folder(Arena *arena, const char *folder, FileKinds kinds, Error *error) {
    Manifest manifest;
    FileName *names = NULL;
    if (!manifest_read(arena, folder, &manifest, error) ||
        !file_names_in(arena, folder, &names, error)) {
        return false;
    }
    for (size_t i = 0; (kinds & FILES_DOCUMENTS) && i < COUNT_OF(report_subfolders); i++) {
        const FileType type = file_type(folder, report_subfolders[i]);
        if (type != FILE_ABSENT && type != FILE_DIRECTORY) {
            return ownership_refuse(folder, report_subfolders[i], error);
        }
    }
    for (const FileName *name = names; name; name = name->next) {
        if (file_is_among(name->text, kinds) && ownership_of(&manifest, name->text) == OWNER_USER) {
            return arena_check(arena, error) && ownership_refuse(folder, name->text, error);
        }
    }
    return true;
}

bool ownership_check_folder(const char *folder, FileKinds kinds, Error *error) {
    Arena arena = {0};
    const bool is_free = check_folder(&arena, folder, kinds, error);
    arena_free(&arena);
    return is_free;
}

bool ownership_refuse(const char *folder, const char *name, Error *error) {
    return fail_as(error, STATUS_IN_THE_WAY,
                   "%.300s/%s is not as fp16bench wrote it, and is never overwritten; move it, or "
                   "choose another --out",
                   folder, name);
}
