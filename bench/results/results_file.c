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
    file->descriptor = open(file->path, O_RDWR | O_APPEND | O_CLOEXEC);
    if (file->descriptor < 0) {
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

// A write cut short, as on a full disk, is taken back.
static bool append(ResultsFile *file, const char *lines, size_t length, Error *error) {
    if (!file->open) {
        file->descriptor =
            open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        file->open = file->descriptor >= 0;
    }
    if (!file->open || !whole_file_write(file->descriptor, lines, length)) {
        cannot_write(file, error);
        return file->open && ftruncate(file->descriptor, file->length) != 0 &&
               fail(error, "%s; its last line may be cut off", error->message);
    }
    file->length += (off_t)length;
    file->rows++;
    return true;
}

bool results_file_add(ResultsFile *file, const Row *row, Error *error) {
    char *lines = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&lines, &length);
    if (!stream) {
        return cannot_write(file, error);
    }
    const bool printed = (file->length > 0 || csv_line_print(stream, NULL, NULL)) &&
                         csv_line_print(stream, NULL, row);
    const bool added = fclose(stream) == 0 && printed ? append(file, lines, length, error)
                                                      : cannot_write(file, error);
    free(lines);
    return added;
}

static bool print_with_row(FILE *stream, const char *text, size_t index, const Row *row) {
    const char *start = text;
    for (size_t line = 0; line <= index; line++) {
        start += csv_line_length(start);
    }
    const size_t before = (size_t)(start - text);
    return fwrite(text, 1, before, stream) == before && csv_line_print(stream, NULL, row) &&
           fputs(start + csv_line_length(start), stream) != EOF;
}

static bool rewrite(ResultsFile *file, const char *text, size_t length) {
    if (!whole_file_replace(file->path, 0666, text, length)) {
        return false;
    }
    (void)close(file->descriptor); // of a file that is gone
    file->descriptor = open(file->path, O_RDWR | O_APPEND | O_CLOEXEC);
    file->open = file->descriptor >= 0;
    file->length = (off_t)length;
    return file->open;
}

bool results_file_replace(ResultsFile *file, size_t index, const Row *row, Error *error) {
    char *before = whole_file_read(file->descriptor);
    char *after = NULL;
    size_t length = 0;
    FILE *stream = before ? open_memstream(&after, &length) : NULL;
    const bool printed = stream && print_with_row(stream, before, index, row);
    const bool made = stream && fclose(stream) == 0 && printed;
    const bool replaced = (made && rewrite(file, after, length)) || cannot_write(file, error);
    free(before);
    free(after);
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
