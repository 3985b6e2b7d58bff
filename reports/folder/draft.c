#include "reports/folder/draft.h"

#include "support/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAFT_PREFIX ".fp16bench-draft-"

typedef struct {
    Arena arena;
    Path path;
    Name *names;
    Ownership ownership; // of the folder that it is for
    NameKinds kinds;
} Draft;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    (void)remove(path); // what stays is hidden, and the next draft tries again
    return 0;
}

static void remove_draft(const char *path) {
    (void)nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void remove_abandoned_drafts(Arena *arena, const char *folder) {
    Name *names = NULL;
    Path path;
    Error unused;
    (void)entry_list(arena, folder, &names, &unused);
    for (const Name *name = names; name; name = name->next) {
        if (strncmp(name->text, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0 &&
            path_join(&path, folder, name->text, &unused)) {
            remove_draft(path.text);
        }
    }
}

static bool is_file(const char *folder, const char *name) {
    Path path;
    Error unused;
    struct stat status;
    return path_join(&path, folder, name, &unused) && lstat(path.text, &status) == 0 &&
           S_ISREG(status.st_mode);
}

// A report replaces every plot and table on the list, whatever version named it.
static bool is_superseded(const Draft *draft, const char *name) {
    return name_is_among(name, draft->kinds) ||
           ((draft->kinds & NAMES_PARTS) && strchr(name, '/') &&
            ownership_lists(&draft->ownership, name));
}

// The new files' lines; those of the files that stay; and last those of the files that go.
typedef struct {
    char *text;
    size_t length;
    size_t lasting; // the length without the last part
} Lines;

static bool print_new_lines(FILE *stream, Draft *draft, Error *error) {
    for (const Name *name = draft->names; name; name = name->next) {
        if (!is_file(draft->path.text, name->text)) {
            continue;
        }
        const FolderEntry file = entry_read(&draft->arena, draft->path.text, name->text);
        if (!ownership_check(&draft->ownership, name->text, error)) {
            return false;
        }
        if (!file.bytes) {
            return fail(error, "cannot read %s back: %s", name->text, strerror(errno));
        }
        fprintf(stream, "%s\n", ownership_line_of(&draft->arena, &file));
    }
    return true;
}

// An edited file keeps its line, or it could later pass for one that version 0.2.0 wrote.
static void print_lasting_lines(FILE *stream, Draft *draft) {
    const Ownership *ownership = &draft->ownership;
    const char *line = ownership->list.bytes ? strchr(ownership->list.bytes, '\n') : NULL;
    for (const char *end; line && (end = strchr(++line, '\n')); line = end) {
        const char *text = arena_text(&draft->arena, "%.*s", (int)(end - line), line);
        const char *name = strrchr(text, ' ') ? strrchr(text, ' ') + 1 : text;
        const bool stays = is_file(ownership->folder, name) && !is_file(draft->path.text, name) &&
                           !(is_superseded(draft, name) && ownership_line(ownership, name));
        if (stays) {
            fprintf(stream, "%s\n", text);
        }
    }
}

// Leaves in the ownership's names only those of the files that go.
static void print_superseded_lines(FILE *stream, Draft *draft) {
    for (Name **name = &draft->ownership.names; *name;) {
        const char *text = (*name)->text;
        const char *line =
            is_superseded(draft, text) ? ownership_line(&draft->ownership, text) : NULL;
        if (line) {
            fprintf(stream, "%s\n", line);
        }
        if (line && !is_file(draft->path.text, text)) {
            name = &(*name)->next;
        } else {
            *name = (*name)->next;
        }
    }
}

static bool make_lines(Draft *draft, Lines *lines, Error *error) {
    FILE *stream = open_memstream(&lines->text, &lines->length);
    if (!stream) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "there is no memory for the list of files");
    }
    const bool is_free = print_new_lines(stream, draft, error);
    print_lasting_lines(stream, draft);
    lines->lasting = (size_t)ftell(stream);
    print_superseded_lines(stream, draft);
    const bool printed = !ferror(stream);
    if (fclose(stream) != 0 || !printed) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "there is no memory for the list of files");
    }
    return is_free && arena_check(&draft->arena, error);
}

static bool move_into_place(const Draft *draft, const char *name, Error *error) {
    Path from;
    Path to;
    if (!path_join(&from, draft->path.text, name, error) ||
        !path_join(&to, draft->ownership.folder, name, error)) {
        return false;
    }
    Path parent = to;
    *strrchr(parent.text, '/') = '\0';
    return folder_make(parent.text, error) &&
           (rename(from.text, to.text) == 0 ||
            fail(error, "cannot write %.400s: %s", to.text, strerror(errno)));
}

static bool exchange_files(const Draft *draft, Error *error) {
    for (const Name *name = draft->names; name; name = name->next) {
        if (is_file(draft->path.text, name->text) && !move_into_place(draft, name->text, error)) {
            return false;
        }
    }
    for (const Name *name = draft->ownership.names; name; name = name->next) {
        Path path;
        if (!path_join(&path, draft->ownership.folder, name->text, error)) {
            return false;
        }
        if (unlink(path.text) != 0) {
            return fail(error, "cannot remove %.400s: %s", path.text, strerror(errno));
        }
    }
    return true;
}

// While the files change, the list has the old and the new.
static bool commit(Draft *draft, const char *folder, Error *error) {
    Lines lines = {NULL, 0, 0};
    bool ok = entry_list(&draft->arena, draft->path.text, &draft->names, error) &&
              ownership_read(&draft->arena, folder, &draft->ownership, error) &&
              ownership_check_kinds(&draft->ownership, draft->kinds & NAMES_DOCUMENTS, error) &&
              make_lines(draft, &lines, error);
    if (ok && lines.length > 0) {
        ok = ownership_record(&draft->ownership, lines.text, error) && exchange_files(draft, error);
        lines.text[lines.lasting] = '\0';
    }
    if (ok && lines.lasting < lines.length) {
        ok = ownership_record(&draft->ownership, lines.text, error);
    }
    free(lines.text);
    return ok;
}

// A message should name the file that the user asked for.
static void hide_draft(const Draft *draft, Error *error) {
    const char *name = strrchr(draft->path.text, '/');
    char *at = strstr(error->message, name);
    if (at) {
        memmove(at, at + strlen(name), strlen(at + strlen(name)) + 1);
    }
}

static bool write_and_commit(Draft *draft, const char *folder, DraftWriter *write, void *context,
                             Error *error) {
    remove_abandoned_drafts(&draft->arena, folder);
    if (!path_join(&draft->path, folder, DRAFT_PREFIX "XXXXXX", error)) {
        return false;
    }
    if (!mkdtemp(draft->path.text)) {
        return fail(error, "cannot write in %.400s: %s", folder, strerror(errno));
    }
    const bool ok = write(draft->path.text, context, error) && commit(draft, folder, error);
    if (!ok) {
        hide_draft(draft, error);
    }
    remove_draft(draft->path.text);
    return ok;
}

bool draft_replace(const char *folder, NameKinds kinds, DraftWriter *write, void *context,
                   Error *error) {
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        return fail(error, "cannot write in %.400s: %s", folder, strerror(errno));
    }
    (void)flock(lock, LOCK_EX); // writers take turns, where the file system has such locks
    Draft draft = {.kinds = kinds};
    const bool ok = write_and_commit(&draft, folder, write, context, error);
    arena_free(&draft.arena);
    (void)close(lock);
    return ok;
}
