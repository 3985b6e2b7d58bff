#include "reports/folder/ownership.h"

#include "results/results_file.h"
#include "support/whole_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define MANIFEST_NAME "fp16bench.files"

static const char heading[] = "# fp16bench wrote these files, and replaces no others.";

void manifest_add(Manifest *manifest, const char *name, const char *hash) {
    ManifestEntry *entry = arena_take(manifest->arena, 1, sizeof *entry);
    if (entry) {
        *entry = (ManifestEntry){manifest->entries, hash, name};
        manifest->entries = entry;
    }
}

// After the heading, its lines are as sha256sum prints them.
bool manifest_read(Arena *arena, const char *folder, Manifest *manifest, Error *error) {
    char *rest = file_read(arena, folder, MANIFEST_NAME).bytes;
    const bool is_ours = rest && strcmp(strsep(&rest, "\n"), heading) == 0;
    *manifest = (Manifest){arena, folder, NULL};
    for (char *line; is_ours && (line = strsep(&rest, "\n"));) {
        const char *hash = strsep(&line, " ");
        if (line) {
            manifest_add(manifest, line + strspn(line, " "), hash);
        }
    }
    if (!arena_check(arena, error)) {
        return false;
    }
    return is_ours || file_type(folder, MANIFEST_NAME) == FILE_ABSENT ||
           ownership_refuse(folder, MANIFEST_NAME, error);
}

bool manifest_write(const Manifest *manifest, Error *error) {
    size_t size = strlen(heading) + sizeof "\n";
    for (const ManifestEntry *entry = manifest->entries; entry; entry = entry->next) {
        size += strlen(entry->hash) + strlen(entry->name) + strlen("  \n");
    }
    char *text = arena_take(manifest->arena, size, 1);
    Path path;
    if (!arena_check(manifest->arena, error) ||
        !path_join(&path, manifest->folder, MANIFEST_NAME, error)) {
        return false;
    }
    size_t length = (size_t)snprintf(text, size, "%s\n", heading);
    for (const ManifestEntry *entry = manifest->entries; entry; entry = entry->next) {
        length +=
            (size_t)snprintf(text + length, size - length, "%s  %s\n", entry->hash, entry->name);
    }
    return whole_file_replace(path.text, 0666, text, length) ||
           fail(error, "cannot write %.400s: %s", path.text, strerror(errno));
}

// `hash` may be NULL for any.
static bool has_entry(const Manifest *manifest, const char *name, const char *hash) {
    for (const ManifestEntry *entry = manifest->entries; entry; entry = entry->next) {
        if (strcmp(entry->name, name) == 0 && (!hash || strcmp(entry->hash, hash) == 0)) {
            return true;
        }
    }
    return false;
}

bool manifest_has(const Manifest *manifest, const char *name) {
    return has_entry(manifest, name, NULL);
}

// ---- Whose a file is

static bool is_unchanged(const Manifest *manifest, const char *name) {
    const char *hash = file_hash(manifest->arena, manifest->folder, name);
    return hash && has_entry(manifest, name, hash);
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

// Version 0.2.0 kept no manifest, so nothing can prove that a file is as it was written. How a file
// begins only tells that it once was ours. Some are known by the one beside them that has `ending`.
static const struct {
    const char *pattern, *ending, *beginning;
} signatures[] = {
    {"report.html", ".html",
     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
     "<meta http-equiv=\"Content-Security-Policy\"\n      content=\"default-src 'none'; img-src"},
    {"report.md", ".md", "# fp16 against fp32: "},
    {"report.md", ".md", "> **Warning:** "},
    {"report.tex", ".tex", "% Compile with `pdflatex report.tex`"},
    {"*/*.tex", ".tex", "% Needs "},
    {"plots/!(*.tex)", ".gp", "# Run `gnuplot "},
    {"keep-*.txt", "-trtexec.sh", "#!/bin/sh\n# For TensorRT "},
    {"keep-*.sh", ".sh", "#!/bin/sh\n# For TensorRT "},
    {"compare.md", ".md", "## fp16bench compare. "},
    {"compare.xml", ".xml",
     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fp16bench compare\""},
    {"benchmark.json", ".json", "[\n"},
};

// A writer that was killed may have left less than the beginning.
static bool has_signature(Arena *arena, const char *folder, const char *name, bool may_be_cut) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (fnmatch(signatures[i].pattern, name, FNM_EXTMATCH) != 0) {
            continue;
        }
        const FileContents file =
            file_read(arena, folder, file_name_beside(arena, name, signatures[i].ending));
        const size_t length = strlen(signatures[i].beginning);
        if (file.bytes && (may_be_cut || file.size >= length) &&
            memcmp(file.bytes, signatures[i].beginning, min_size(file.size, length)) == 0) {
            return true;
        }
    }
    return false;
}

// One file that was copied from a report does not make its folder ours.
static bool was_written_to(Arena *arena, const char *folder, const char *name) {
    if (file_is_among(name, FILES_COMPARISON)) {
        return has_signature(arena, folder, "compare.xml", false);
    }
    return file_type(folder, results_file_names[SOURCE_MEASURED]) == FILE_REGULAR ||
           file_type(folder, results_file_names[SOURCE_MODELLED]) == FILE_REGULAR ||
           has_signature(arena, folder, "report.html", false);
}

// A listed report has taken the place of all that version 0.2.0 wrote for one.
static bool may_predate_manifest(const Manifest *manifest, const char *name) {
    return !manifest_has(manifest, name) &&
           (file_is_among(name, FILES_COMPARISON) || !manifest_has(manifest, "report.html")) &&
           has_signature(manifest->arena, manifest->folder, name, true) &&
           was_written_to(manifest->arena, manifest->folder, name);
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

bool ownership_check_files(const char *folder, const char *const *names, size_t count,
                           Error *error) {
    Arena arena = {0};
    Manifest manifest;
    bool is_free = manifest_read(&arena, folder, &manifest, error);
    for (size_t i = 0; is_free && i < count; i++) {
        is_free = ownership_of(&manifest, names[i]) <= OWNER_US ||
                  ownership_refuse(folder, names[i], error);
    }
    arena_free(&arena);
    return is_free;
}

bool ownership_refuse(const char *folder, const char *name, Error *error) {
    return fail_because(
        error, REASON_IN_THE_WAY,
        "%.300s/%s is not as fp16bench wrote it, and is never overwritten; move it, or "
        "choose another --out",
        folder, name);
}
