#include "reports/folder/draft.h"

#include "reports/folder/ownership.h"
#include "support/folder.h"
#include "support/messages.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define DRAFT_PREFIX ".fp16bench-draft-"

static bool cannot_write(const char *folder, const char *name, Error *error) {
    return fail(error, "cannot write %.300s/%s: %s", folder, name, strerror(errno));
}

// Makes the file's own folder too. A failure sets errno.
static bool prepare_path(Path *path, const char *folder, const char *name) {
    Error unused;
    if (!path_join(path, folder, name, &unused)) {
        errno = ENAMETOOLONG;
        return false;
    }
    Path parent = *path;
    *strrchr(parent.text, '/') = '\0';
    return folder_make_with(parent.text, 0777, &unused);
}

FILE *draft_open(Draft *draft, const char *name, Error *error) {
    Path path;
    text_copy(draft->open_name, sizeof draft->open_name, name);
    FILE *stream = prepare_path(&path, draft->path.text, name) ? fopen(path.text, "ae") : NULL;
    if (!stream) {
        (void)cannot_write(draft->folder, name, error);
    }
    return stream;
}

bool draft_close(Draft *draft, FILE *stream, Error *error) {
    const bool written = !ferror(stream);
    return (fclose(stream) == 0 && written) || cannot_write(draft->folder, draft->open_name, error);
}

bool draft_nothing(Draft *draft, void *context, Error *error) {
    (void)draft, (void)context, (void)error;
    return true;
}

// ---- Putting the files in place

// What is to happen to the folder. All of it is decided before any file is touched.
typedef struct {
    const Draft *draft;
    Manifest manifest;
    FileName *drafted, *stale, *backed_up;
} Changes;

static bool is_drafted(const Changes *changes, const char *name) {
    return file_type(changes->draft->path.text, name) == FILE_REGULAR;
}

// A script needs the names of its pictures, also where gnuplot has not drawn them.
static bool is_needed(const Changes *changes, const char *name) {
    return is_drafted(changes, name) ||
           (file_is_among(name, FILES_PARTS | FILES_TREND) &&
            is_drafted(changes, file_name_beside(changes->manifest.arena, name, ".gp")));
}

static bool plan_removal(Changes *changes, const char *name, Error *error) {
    Arena *arena = changes->manifest.arena;
    const FileOwner owner = ownership_of(&changes->manifest, name);
    if (owner == OWNER_UNKNOWN) {
        file_names_add(arena, &changes->backed_up, name);
    } else if (owner == OWNER_US && !is_drafted(changes, name)) {
        file_names_add(arena, &changes->stale, name);
    }
    if (!arena_check(arena, error)) {
        return false;
    }
    const bool is_in_the_way = owner == OWNER_USER && is_needed(changes, name);
    return !is_in_the_way || ownership_refuse(changes->draft->folder, name, error);
}

static bool plan_changes(Changes *changes, FileKinds kinds, Error *error) {
    Arena *arena = changes->manifest.arena;
    FileName *drafted = NULL;
    FileName *present = NULL;
    if (!file_names_in(arena, changes->draft->path.text, &drafted, error) ||
        !file_names_in(arena, changes->draft->folder, &present, error)) {
        return false;
    }
    bool ok = true;
    for (const FileName *name = drafted; ok && name; name = name->next) {
        if (is_drafted(changes, name->text)) {
            file_names_add(arena, &changes->drafted, name->text);
            ok = plan_removal(changes, name->text, error);
        }
    }
    for (const FileName *name = present; ok && name; name = name->next) {
        // A report replaces every plot and table in the manifest, whatever version named it.
        const bool is_superseded =
            file_is_among(name->text, kinds) || ((kinds & FILES_PARTS) && strchr(name->text, '/') &&
                                                 manifest_has(&changes->manifest, name->text));
        if (is_superseded && !is_drafted(changes, name->text)) {
            ok = plan_removal(changes, name->text, error);
        }
    }
    return ok;
}

static bool move_files(const FileName *names, const char *from, const char *to, Error *error) {
    for (const FileName *name = names; name; name = name->next) {
        Path source;
        Path target;
        if (!path_join(&source, from, name->text, error)) {
            return false;
        }
        if (!prepare_path(&target, to, name->text) || rename(source.text, target.text) != 0) {
            return cannot_write(to, name->text, error);
        }
    }
    return true;
}

static bool back_up(const Changes *changes, Error *error) {
    const char *folder = changes->draft->folder;
    Word name;
    size_t number = 1;
    do {
        text_format(name.text, sizeof name.text, "backup-%zu", number++);
    } while (file_type(folder, name.text) != FILE_ABSENT);
    Path backup;
    if (!path_join(&backup, folder, name.text, error) ||
        !move_files(changes->backed_up, folder, backup.text, error)) {
        return false;
    }
    say("fp16bench: earlier files that may hold your changes were moved to %s; delete it if they "
        "do not",
        backup.text);
    return true;
}

static bool remove_stale_files(const Changes *changes, Error *error) {
    for (const FileName *name = changes->stale; name; name = name->next) {
        Path path;
        if (!path_join(&path, changes->draft->folder, name->text, error)) {
            return false;
        }
        if (unlink(path.text) != 0) {
            return fail(error, "cannot remove %.400s: %s", path.text, strerror(errno));
        }
    }
    return true;
}

// While the files change, the manifest has the old and the new. Afterwards an edited file keeps its
// entry, or it could later pass for one that version 0.2.0 wrote.
static bool apply_changes(const Changes *changes, Error *error) {
    const Draft *draft = changes->draft;
    Manifest during = changes->manifest;
    Manifest drafted = {during.arena, draft->folder, NULL};
    for (const FileName *name = changes->drafted; name; name = name->next) {
        const char *hash = file_hash(during.arena, draft->path.text, name->text);
        if (!hash) {
            return fail(error, "cannot read %s back: %s", name->text, strerror(errno));
        }
        manifest_add(&during, name->text, hash);
        manifest_add(&drafted, name->text, hash);
    }
    if (!manifest_write(&during, error) || !remove_stale_files(changes, error) ||
        !move_files(changes->drafted, draft->path.text, draft->folder, error)) {
        return false;
    }
    Manifest after = drafted;
    for (const ManifestEntry *old = changes->manifest.entries; old; old = old->next) {
        if (!manifest_has(&drafted, old->name) &&
            file_type(draft->folder, old->name) == FILE_REGULAR) {
            manifest_add(&after, old->name, old->hash);
        }
    }
    return manifest_write(&after, error);
}

// What a draft replaces: the files of some kinds, or else those with these names.
typedef struct {
    FileKinds kinds;
    const char *const *names;
    size_t name_count;
} Replaced;

// All the old files go before any new one comes, the last first, so the two are never mixed.
static bool plan_named_changes(Changes *changes, const Replaced *replaced, Error *error) {
    Arena *arena = changes->manifest.arena;
    for (size_t i = 0; i < replaced->name_count; i++) {
        const char *name = replaced->names[i];
        const FileOwner owner = ownership_of(&changes->manifest, name);
        if (owner == OWNER_US) {
            file_names_add(arena, &changes->stale, name);
        } else if (owner != OWNER_NOBODY) {
            return ownership_refuse(changes->draft->folder, name, error);
        }
        name = replaced->names[replaced->name_count - 1 - i];
        if (is_drafted(changes, name)) {
            file_names_add(arena, &changes->drafted, name);
        }
    }
    return arena_check(arena, error);
}

static bool commit(Arena *arena, const Draft *draft, const Replaced *replaced, Error *error) {
    Changes changes = {.draft = draft};
    if (!manifest_read(arena, draft->folder, &changes.manifest, error) ||
        !(replaced->names ? plan_named_changes(&changes, replaced, error)
                          : plan_changes(&changes, replaced->kinds, error)) ||
        (changes.backed_up && !back_up(&changes, error))) {
        return false;
    }
    return (!changes.drafted && !changes.stale) || apply_changes(&changes, error);
}

// ---- The hidden folder

static void remove_abandoned_drafts(Arena *arena, const char *folder) {
    FileName *names = NULL;
    Path path;
    Error unused;
    (void)file_names_in(arena, folder, &names, &unused);
    for (const FileName *name = names; name; name = name->next) {
        if (strncmp(name->text, DRAFT_PREFIX, strlen(DRAFT_PREFIX)) == 0 &&
            path_join(&path, folder, name->text, &unused)) {
            folder_remove(path.text);
        }
    }
}

static bool begin(Draft *draft, FileKinds kinds, Error *error) {
    // Which plots and tables there are is known only once they are written.
    if (!ownership_check_folder(draft->folder, kinds & ~(FILES_PARTS | FILES_TREND), error) ||
        !path_join(&draft->path, draft->folder, DRAFT_PREFIX "XXXXXX", error)) {
        return false;
    }
    return mkdtemp(draft->path.text) ||
           fail(error, "cannot write in %.400s: %s", draft->folder, strerror(errno));
}

static bool replace(const char *folder, const Replaced *replaced, DraftWriter *write, void *context,
                    Error *error) {
    const int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0) {
        return fail(error, "cannot write in %.400s: %s", folder, strerror(errno));
    }
    (void)flock(lock, LOCK_EX); // writers take turns, where the file system has such locks
    Arena arena = {0};
    Draft draft = {.folder = folder};
    remove_abandoned_drafts(&arena, folder);
    bool ok = begin(&draft, replaced->kinds, error);
    if (ok) {
        ok = write(&draft, context, error) && commit(&arena, &draft, replaced, error);
        folder_remove(draft.path.text);
    }
    arena_free(&arena);
    (void)close(lock);
    return ok;
}

bool draft_replace(const char *folder, FileKinds kinds, DraftWriter *write, void *context,
                   Error *error) {
    return replace(folder, &(Replaced){.kinds = kinds}, write, context, error);
}

bool draft_replace_files(const char *folder, const char *const *names, size_t count,
                         DraftWriter *write, void *context, Error *error) {
    return replace(folder, &(Replaced){.names = names, .name_count = count}, write, context, error);
}
