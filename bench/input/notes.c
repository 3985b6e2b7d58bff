#include "input/notes.h"

#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool notes_add(Notes *notes, Error *error, const char *format, ...) {
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (length < 0) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "there is no memory for a message");
    }
    bool is_new = notes != NULL;
    for (size_t i = 0; is_new && i < notes->count; i++) {
        is_new = strcmp(notes->lines[i], line) != 0;
    }
    char **lines = is_new ? grow(notes->lines, notes->count, sizeof *lines, error) : NULL;
    if (!lines) {
        free(line);
        return !is_new;
    }
    notes->lines = lines;
    lines[notes->count++] = line;
    return true;
}

void notes_free(Notes *notes) {
    for (size_t i = 0; i < notes->count; i++) {
        free(notes->lines[i]);
    }
    free(notes->lines);
    *notes = (Notes){.count = 0};
}

void line_set_add(LineSet *set, size_t line) {
    if (set->count < COUNT_OF(set->first)) {
        set->first[set->count] = line;
    }
    set->count++;
}

LineSetText line_set_text(const LineSet *set) {
    LineSetText words;
    const size_t listed = min_size(set->count, COUNT_OF(set->first));
    text_copy(words.text, sizeof words.text, set->count == 1 ? "line" : "lines");
    for (size_t i = 0; i < listed; i++) {
        text_append(words.text, sizeof words.text, "%s %zu", i > 0 ? "," : "", set->first[i]);
    }
    if (set->count > listed) {
        text_append(words.text, sizeof words.text, " and %zu more", set->count - listed);
    }
    return words;
}

bool notes_add_skipped(Notes *notes, const char *file, const SkippedLines *skipped, Error *error) {
    return (skipped->titles.count == 0 ||
            notes_add(notes, error, "%s: skipped as a title or heading: %s", file,
                      line_set_text(&skipped->titles).text)) &&
           (skipped->comments.count == 0 ||
            notes_add(notes, error, "%s: skipped as a comment, though it looks like a row: %s",
                      file, line_set_text(&skipped->comments).text));
}

void column_list_add(ColumnList *list, const char *name) {
    static const char more[] = " and more";
    char quoted[80];
    text_format(quoted, sizeof quoted, "'%s'", name);
    const size_t used = strlen(list->text);
    const bool is_closed = used > 0 && list->text[used - 1] != '\'';
    if (is_closed || strstr(list->text, quoted)) {
        return;
    }
    if (used + sizeof quoted + strlen(", ") + sizeof more > sizeof list->text) {
        text_append(list->text, sizeof list->text, "%s", more);
    } else {
        text_append(list->text, sizeof list->text, "%s%s", used > 0 ? ", " : "", quoted);
    }
}

bool notes_add_ignored(Notes *notes, const char *file, const ColumnList *list, Error *error) {
    return !list->text[0] ||
           notes_add(notes, error, "%s: these columns are ignored: %s", file, list->text);
}
