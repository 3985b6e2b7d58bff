#include "reports/folder/ownership.h"

#include "reports/folder/files.h"
#include "results/results_file.h"
#include "support/whole_file.h"

#include <errno.h>
#include <sha2.h>
#include <string.h>
#include <sys/stat.h>

static const char heading[] = "# fp16bench wrote these files, and replaces no others.\n";

bool ownership_refuse(const char *folder, const char *name, Error *error) {
    return fail_as(error, STATUS_IN_THE_WAY,
                   "%.300s/%s is not as fp16bench wrote it, and is never overwritten; move it, or "
                   "choose another --out",
                   folder, name);
}

bool ownership_read(Arena *arena, const char *folder, Ownership *ownership, Error *error) {
    *ownership = (Ownership){.arena = arena,
                             .folder = folder,
                             .list = entry_read(arena, folder, FILE_LIST_NAME),
                             .evidence = evidence_in(arena, folder)};
    if (!entry_list(arena, folder, &ownership->names, error) || !arena_check(arena, error)) {
        return false;
    }
    return !ownership->list.exists || entry_starts_with(&ownership->list, heading) ||
           ownership_refuse(folder, FILE_LIST_NAME, error);
}

// A PDF that is drawn again from the same script differs only in its date, so that is left out.
const char *ownership_line_of(Arena *arena, const FolderEntry *file) {
    static const char date_mark[] = "/CreationDate (D:";
    const size_t date_length = strlen(date_mark) + strlen("YYYYMMDDhhmmss");
    const char *date = entry_starts_with(file, "%PDF-")
                           ? memmem(file->bytes, file->size, date_mark, strlen(date_mark))
                           : NULL;
    const size_t before = date ? (size_t)(date - file->bytes) : file->size;
    const size_t after = min_size(before + date_length, file->size);
    SHA2_CTX context;
    char hash[SHA256_DIGEST_STRING_LENGTH];
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)file->bytes, before);
    SHA256Update(&context, (const uint8_t *)file->bytes + after, file->size - after);
    return arena_text(arena, "%s  %s", SHA256End(&context, hash), file->name);
}

static bool has_line_ending_in(const Ownership *ownership, const char *text) {
    for (const char *at = ownership->list.bytes; at && *text && (at = strstr(at, text)); at++) {
        if (at[strlen(text)] == '\n') {
            return true;
        }
    }
    return false;
}

bool ownership_lists(const Ownership *ownership, const char *name) {
    return has_line_ending_in(ownership, arena_text(ownership->arena, "  %s", name));
}

static bool is_as_listed(const Ownership *ownership, const FolderEntry *file) {
    return file->bytes && has_line_ending_in(ownership, ownership_line_of(ownership->arena, file));
}

// Beside a report that is listed, no plot or table is ours unless it was drawn from our script.
static bool is_ours(const Ownership *ownership, const FolderEntry *file) {
    if (ownership_lists(ownership, file->name)) {
        return is_as_listed(ownership, file);
    }
    if (!unlisted_is_ours(&ownership->evidence, file)) {
        return false;
    }
    if (!strchr(file->name, '/') || !ownership_lists(ownership, "report.html")) {
        return true;
    }
    const FolderEntry script = evidence_beside(&ownership->evidence, file, ".gp");
    return entry_is_whole_picture(file) && is_as_listed(ownership, &script);
}

const char *ownership_line(const Ownership *ownership, const char *name) {
    const FolderEntry file = entry_read(ownership->arena, ownership->folder, name);
    return is_ours(ownership, &file) ? ownership_line_of(ownership->arena, &file) : NULL;
}

bool ownership_record(const Ownership *ownership, const char *lines, Error *error) {
    const size_t length = strlen(heading) + strlen(lines);
    char *text = arena_take(ownership->arena, length + 1, 1);
    Path path;
    if (!arena_check(ownership->arena, error) ||
        !path_join(&path, ownership->folder, FILE_LIST_NAME, error)) {
        return false;
    }
    snprintf(text, length + 1, "%s%s", heading, lines);
    return whole_file_replace(path.text, 0666, text, length) ||
           fail(error, "cannot write %.400s: %s", path.text, strerror(errno));
}

// Whether a writer of ours was at work here, and may have been killed.
static bool was_written_to(const Ownership *ownership) {
    const char *const signs[] = {FILE_LIST_NAME, results_file_names[SOURCE_MEASURED],
                                 results_file_names[SOURCE_MODELLED], "plots/summary.gp"};
    for (const Name *name = ownership->names; name; name = name->next) {
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            if (strcmp(name->text, signs[i]) == 0) {
                return true;
            }
        }
    }
    return false;
}

bool ownership_check(const Ownership *ownership, const char *name, Error *error) {
    const FolderEntry file = entry_read(ownership->arena, ownership->folder, name);
    const bool is_free = !file.exists || is_ours(ownership, &file) ||
                         (unlisted_is_stub(&file) && was_written_to(ownership));
    return arena_check(ownership->arena, error) &&
           (is_free || ownership_refuse(ownership->folder, name, error));
}

bool ownership_check_kinds(const Ownership *ownership, NameKinds kinds, Error *error) {
    for (size_t i = 0; (kinds & NAMES_DOCUMENTS) && i < COUNT_OF(part_folders); i++) {
        Path path;
        struct stat status;
        if (!path_join(&path, ownership->folder, part_folders[i], error)) {
            return false;
        }
        if (lstat(path.text, &status) == 0 && !S_ISDIR(status.st_mode)) {
            return ownership_refuse(ownership->folder, part_folders[i], error);
        }
    }
    for (const Name *name = ownership->names; name; name = name->next) {
        if (name_is_among(name->text, kinds) && !ownership_check(ownership, name->text, error)) {
            return false;
        }
    }
    return true;
}

bool ownership_check_folder(const char *folder, NameKinds kinds, Error *error) {
    Arena arena = {0};
    Ownership ownership;
    const bool is_free = ownership_read(&arena, folder, &ownership, error) &&
                         ownership_check_kinds(&ownership, kinds, error);
    arena_free(&arena);
    return is_free;
}
