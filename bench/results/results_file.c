#include "results/results_file.h"

#include "results/csv_line.h"
#include "results/recovery.h"
#include "support/text.h"
#include "support/whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const results_file_names[SOURCE_COUNT] = {"results.csv", "predicted.csv"};

static bool cannot_write(const ResultsFile *file, Error *error) {
    return fail(error, "cannot write %s: %s", file->path, strerror(errno));
}

static bool open_file(ResultsFile *file, int flags) {
    file->descriptor = open(file->path, flags | O_RDWR | O_APPEND | O_CLOEXEC, 0666);
    file->open = file->descriptor >= 0;
    return file->open;
}

bool results_file_name(ResultsFile *file, const char *folder, Source source) {
    struct stat status;
    *file = (ResultsFile){.descriptor = -1};
    text_format(file->path, sizeof file->path, "%s/%s", folder, results_file_names[source]);
    return lstat(file->path, &status) == 0;
}

static bool take_back_rows(ResultsFile *file, const char *run_id, RowList *rows, char *text,
                           Error *error) {
    const size_t before = rows->count;
    size_t length = 0;
    if (!recovery_read(text, rows, &length, error)) {
        return fail(error, "%s: %s", file->path, error->message);
    }
    for (size_t i = before; i < rows->count; i++) {
        if (strcmp(rows->rows[i].run_id, run_id) != 0) {
            return fail(error, "%s has rows of another run, %s", file->path, rows->rows[i].run_id);
        }
    }
    file->length = (off_t)length;
    file->rows = rows->count - before;
    return ftruncate(file->descriptor, file->length) == 0 || cannot_write(file, error);
}

bool results_file_reopen(ResultsFile *file, const char *run_id, RowList *rows, char **text,
                         Error *error) {
    if (!open_file(file, 0)) {
        return cannot_write(file, error);
    }
    *text = whole_file_read(file->descriptor);
    file->open = *text ? take_back_rows(file, run_id, rows, *text, error)
                       : fail(error, "cannot read %s: %s", file->path, strerror(errno));
    if (!file->open) {
        (void)close(file->descriptor);
    }
    return file->open;
}

// The row as a line between two texts, or after the header where `before` is NULL. For free(); NULL
// on failure.
static char *text_with_row(const char *before, size_t length, const Row *row, const char *after) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return NULL;
    }
    const bool printed = (before ? fwrite(before, 1, length, stream) == length
                                 : csv_line_print(stream, NULL, NULL)) &&
                         csv_line_print(stream, NULL, row) && fputs(after, stream) != EOF;
    if (fclose(stream) != 0 || !printed) {
        free(text);
        return NULL;
    }
    return text;
}

// A write cut short, as on a full disk, is taken back.
bool results_file_add(ResultsFile *file, const Row *row, Error *error) {
    char *lines = text_with_row(file->length > 0 ? "" : NULL, 0, row, "");
    const bool added = lines && (file->open || open_file(file, O_CREAT | O_EXCL)) &&
                       whole_file_write(file->descriptor, lines, strlen(lines));
    if (added) {
        file->length += (off_t)strlen(lines);
        file->rows++;
    } else {
        cannot_write(file, error);
        if (file->open && ftruncate(file->descriptor, file->length) != 0) {
            error_set(error, STATUS_ERROR, "%s; its last line may be cut off", error->message);
        }
    }
    free(lines);
    return added;
}

bool results_file_replace(ResultsFile *file, size_t index, const Row *row, Error *error) {
    char *old = whole_file_read(file->descriptor);
    if (!old) {
        return cannot_write(file, error);
    }
    const char *start = old;
    for (size_t line = 0; line <= index; line++) {
        start += csv_line_length(start);
    }
    char *text = text_with_row(old, (size_t)(start - old), row, start + csv_line_length(start));
    bool replaced = text && whole_file_replace(file->path, 0666, text, strlen(text));
    if (replaced) {
        (void)close(file->descriptor); // of a file that is gone
        file->length = (off_t)strlen(text);
        replaced = open_file(file, 0);
    }
    replaced = replaced || cannot_write(file, error);
    free(old);
    free(text);
    return replaced;
}

bool results_file_close(ResultsFile *file, Error *error) {
    if (!file->open) {
        return true;
    }
    file->open = false;
    // A network file system may report a full disk only now.
    const bool synced =
        fsync(file->descriptor) == 0 || errno == EINVAL || cannot_write(file, error);
    const bool closed = close(file->descriptor) == 0 || cannot_write(file, error);
    const bool tidy = file->rows > 0 || unlink(file->path) == 0 || cannot_write(file, error);
    return synced && closed && tidy;
}
