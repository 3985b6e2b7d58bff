#include "results/results_tree.h"

#include "input/text_file.h"
#include "results/results_file.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define SPEEDUPS_FILE_START "source,run_id,"

enum {
    MOST_DEPTH = 32
};

static bool join(char *path, const char *folder, const char *name, Error *error) {
    const size_t length = strlen(folder);
    text_format(path, PATH_MAX, "%s%s%s", folder, length && folder[length - 1] == '/' ? "" : "/",
                name);
    return strlen(path) + 1 < PATH_MAX || fail(error, "a path under %.200s is too long", folder);
}

// A shard with no case leaves only its plan, and a run that was killed may leave an empty file.
static bool take_run(ResultsWalk *walk, const char *folder, bool *is_run, Error *error) {
    for (size_t source = 0; source <= SOURCE_COUNT; source++) {
        const bool is_plan = source == SOURCE_COUNT;
        char file[PATH_MAX];
        struct stat status;
        if (!join(file, folder, is_plan ? PLAN_FILE_NAME : results_file_names[source], error)) {
            return false;
        }
        const bool exists = stat(file, &status) == 0;
        if (exists && is_plan && !*is_run && !walk->take_bare(walk->context, folder, error)) {
            return false;
        }
        *is_run |= exists;
        if (exists && !is_plan && status.st_size > 0 && !walk->take(walk->context, file, error)) {
            return false;
        }
    }
    walk->found += *is_run;
    return true;
}

// Any line will do, since a title may come first and sorting may have moved the header down.
static bool has_our_header(char *text) {
    for (char *line; (line = strsep(&text, "\n"));) {
        bool has_schema = false;
        bool has_time = false;
        for (const char *word; (word = strsep(&line, ",;|#'\" \t"));) {
            has_schema |= strcasecmp(word, "schema") == 0;
            has_time |= strcasecmp(word, "time_s") == 0;
        }
        if (has_schema && has_time) {
            return true;
        }
    }
    return false;
}

bool results_file_is_derived(const char *path) {
    char start[sizeof SPEEDUPS_FILE_START] = "";
    FILE *stream = strcmp(file_base_name(path), SPEEDUPS_FILE_NAME) == 0 ? fopen(path, "re") : NULL;
    if (!stream) {
        return false;
    }
    const bool is_ours =
        fgets(start, sizeof start, stream) && strcmp(start, SPEEDUPS_FILE_START) == 0;
    (void)fclose(stream);
    return is_ours;
}

static bool take_if_ours(ResultsWalk *walk, const char *file, Error *error) {
    const char *extension = strrchr(file, '.');
    if (!extension || strcasecmp(extension, ".csv") != 0 || results_file_is_derived(file)) {
        return true;
    }
    char *text = text_file_read(file, error);
    if (!text) {
        return false;
    }
    const bool is_ours = has_our_header(text);
    free(text);
    walk->found += is_ours;
    return !is_ours || walk->take(walk->context, file, error);
}

static bool was_entered(const ResultsWalk *walk, const struct stat *folder) {
    for (size_t i = 0; i < walk->entered_count; i++) {
        if (walk->entered[i].st_dev == folder->st_dev &&
            walk->entered[i].st_ino == folder->st_ino) {
            return true;
        }
    }
    return false;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "lost+found") != 0;
}

// NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it
static bool visit(ResultsWalk *walk, const char *path, size_t depth, Error *error) {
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
    if (was_entered(walk, &status)) {
        return true;
    }
    struct stat *entered = grow(walk->entered, walk->entered_count, sizeof *entered, error);
    if (!entered) {
        return false;
    }
    walk->entered = entered;
    entered[walk->entered_count++] = status;
    bool is_run = false;
    if (!take_run(walk, path, &is_run, error)) {
        return false;
    }
    struct dirent **entries = NULL;
    const int count = is_run ? 0 : scandir(path, &entries, is_visible, versionsort);
    bool ok = count >= 0 || fail(error, "cannot list %.400s: %s", path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char below[PATH_MAX];
        ok = ok && join(below, path, entries[i]->d_name, error) &&
             visit(walk, below, depth + 1, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool results_tree_walk(ResultsWalk *walk, const char *folder, Error *error) {
    const bool ok = visit(walk, folder, 0, error);
    free(walk->entered);
    return ok;
}
