#include "results/results_tree.h"

#include "input/text_file.h"
#include "results/results_file.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    MOST_DEPTH = 32
};

typedef struct {
    dev_t device;
    ino_t inode;
} Identity;

typedef struct {
    const TreeVisitor *visitor;
    Identity *entered; // links may lead to a folder again, as `latest` does
    size_t entered_count;
    size_t found;
} Walk;

static bool join(char *path, const char *folder, const char *name, Error *error) {
    const size_t length = strlen(folder);
    text_format(path, PATH_MAX, "%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/",
                name);
    return strlen(path) + 1 < PATH_MAX || fail(error, "a path under %.200s is too long", folder);
}

// A shard with no case leaves only its plan, and a run that was killed may leave an empty file.
static bool take_run(Walk *walk, const char *folder, bool *is_run, Error *error) {
    char file[PATH_MAX];
    struct stat status;
    if (!join(file, folder, "fp16bench.plan", error)) {
        return false;
    }
    *is_run = stat(file, &status) == 0;
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        if (!join(file, folder, results_file_names[source], error)) {
            return false;
        }
        if (stat(file, &status) == 0) {
            *is_run = true;
            if (status.st_size > 0 && !walk->visitor->take(walk->visitor->context, file, error)) {
                return false;
            }
        }
    }
    walk->found += *is_run;
    return true;
}

static bool take_if_ours(Walk *walk, const char *file, Error *error) {
    const char *extension = strrchr(file, '.');
    if (!extension || strcasecmp(extension, ".csv") != 0) {
        return true;
    }
    char *text = text_file_read(file, error);
    if (!text) {
        return false;
    }
    const bool is_ours = strcasestr(text, "schema") && strcasestr(text, "time_s");
    free(text);
    walk->found += is_ours;
    return !is_ours || walk->visitor->take(walk->visitor->context, file, error);
}

static bool note_entry(Walk *walk, const struct stat *status, bool *is_first, Error *error) {
    *is_first = false;
    for (size_t i = 0; i < walk->entered_count; i++) {
        if (walk->entered[i].device == status->st_dev && walk->entered[i].inode == status->st_ino) {
            return true;
        }
    }
    Identity *entered = grow(walk->entered, walk->entered_count, sizeof *entered, error);
    if (entered) {
        walk->entered = entered;
        entered[walk->entered_count++] = (Identity){status->st_dev, status->st_ino};
    }
    return *is_first = entered != NULL;
}

static bool visit(Walk *walk, const char *path, size_t depth, Error *error);

// NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it
static bool visit_entries(Walk *walk, const char *folder, size_t depth, Error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, versionsort);
    bool ok = count >= 0 || fail(error, "cannot list %.400s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char path[PATH_MAX];
        if (ok && name[0] != '.' && strcmp(name, "lost+found") != 0) {
            ok = join(path, folder, name, error) && visit(walk, path, depth + 1, error);
        }
        free(entries[i]);
    }
    free(entries);
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static bool visit(Walk *walk, const char *path, size_t depth, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return errno == ENOENT || fail(error, "cannot read %.400s: %s", path, strerror(errno));
    }
    if (!S_ISDIR(status.st_mode)) {
        return !S_ISREG(status.st_mode) || status.st_size == 0 || take_if_ours(walk, path, error);
    }
    if (depth > MOST_DEPTH) {
        return fail(error, "%.400s is more than %d folders deep", path, MOST_DEPTH);
    }
    bool is_first = false;
    bool is_run = false;
    return note_entry(walk, &status, &is_first, error) &&
           (!is_first || (take_run(walk, path, &is_run, error) &&
                          (is_run || visit_entries(walk, path, depth, error))));
}

bool results_tree_walk(const char *folder, const TreeVisitor *visitor, size_t *found,
                       Error *error) {
    Walk walk = {.visitor = visitor};
    const bool ok = visit(&walk, folder, 0, error);
    free(walk.entered);
    *found = walk.found;
    return ok;
}
