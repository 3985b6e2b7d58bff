#include "selftest/card_record.h"

#include "reports/document/wording.h"
#include "reports/publish/publish.h"
#include "reports/render/render.h"
#include "reports/report.h"
#include "results/results_file.h"
#include "results/results_reader.h"
#include "selftest/archive.h"
#include "selftest/card_tables.h"
#include "support/folder.h"
#include "support/messages.h"
#include "support/version.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

enum {
    MOST_QUOTED_LINES = 30
};

// Copies the part's output without private names, and quotes its end where that matters.
static bool publish_log(Document *document, const CardRecord *record, const CardPart *part,
                        Draft *contents, Error *error) {
    const char *name = arena_text(document->arena, "%s.txt", part->name);
    char *text = file_read(document->arena, record->scratch, name).bytes;
    FILE *copy = draft_open(contents, name, error);
    if (!copy) {
        return false;
    }
    size_t left = 0;
    for (const char *at = text; at && (at = strchr(at, '\n')); at++) {
        left++;
    }
    const bool is_quoted = left > 0 && (part->is_quoted || part->outcome.status != STATUS_OK);
    if (is_quoted) {
        document_add(document, BLOCK_SUBHEADING,
                     left > MOST_QUOTED_LINES ? "%s, the last lines" : "%s", part->title);
    }
    for (; left > 0; left--) {
        const char *line = publish_message(document->arena, strsep(&text, "\n"));
        fprintf(copy, "%s\n", line);
        if (is_quoted && left <= MOST_QUOTED_LINES) {
            document_add(document, BLOCK_CODE, "%s", line);
        }
    }
    return draft_close(contents, copy, error);
}

static void add_outcomes(Document *document, const CardRecord *record) {
    static const TableColumn columns[] = {
        {"", "part", COLUMN_NAME}, {"", "outcome", COLUMN_PROSE}, {"", "time", COLUMN_NUMBER}};
    const DeviceInfo *info = &record->card->info;
    Arena *arena = document->arena;
    document_add(document, BLOCK_HEADING, "fp16bench %s on %s", version_text(), info->name);
    document_add(document, BLOCK_PARAGRAPH, "%s",
                 publish_message(arena, arena_text(arena, "%s: %s; %s.", record->card->id,
                                                   info->description, info->driver_version)));
    ReportTable table = document_table(document, "parts", columns, COUNT_OF(columns));
    for (const CardPart *part = record->parts; part < record->parts + record->part_count; part++) {
        table_add_line(&table, part->title,
                       part->outcome.status == STATUS_OK
                           ? "passed"
                           : publish_message(arena, part->outcome.message),
                       word_seconds(part->seconds).text);
    }
    document_add_table(document, &table);
}

// A part that was stopped has left the rows that it had.
static void read_rows(const CardRecord *record, ResultsReader *reader) {
    for (const CardPart *part = record->parts; part < record->parts + record->part_count; part++) {
        Path folder;
        Error error;
        if (file_type(record->scratch, part->name) == FILE_DIRECTORY &&
            !(path_join(&folder, record->scratch, part->name, &error) &&
              results_read(reader, folder.text, &error))) {
            complain(&error);
        }
    }
}

static bool write_rows(const RowList *rows, Source source, const char *contents, Error *error) {
    ResultsFile file = {.open = false};
    (void)results_file_name(&file, contents, source);
    bool ok = true;
    for (const Row *row = rows->rows; ok && row < rows->rows + rows->count; row++) {
        ok = row->source != source || results_file_add(&file, row, error);
    }
    Error ignored;
    return results_file_close(&file, ok ? error : &ignored) && ok;
}

// Opening the report takes the private names out of the rows, so their files come after it.
static bool write_results(RowList *rows, const char *contents, Error *error) {
    if (rows->count == 0) {
        return true;
    }
    const FactList no_facts = {.count = 0};
    Error warning = {.status = STATUS_OK};
    Report *report = report_open(rows->rows, rows->count, (Preface){.facts = &no_facts}, error);
    if (!report) {
        return false;
    }
    const bool ok = write_rows(rows, SOURCE_MEASURED, contents, error) &&
                    write_rows(rows, SOURCE_MODELLED, contents, error) &&
                    report_write(report, contents, &warning, error);
    if (warning.status != STATUS_OK) {
        say("fp16bench: the archive's report has no plots; `fp16bench report` can draw it again");
    }
    report_close(report);
    return ok;
}

static bool write_block(const Document *document, Draft *contents, Error *error) {
    FILE *file = draft_open(contents, "selftest.md", error);
    if (!file) {
        return false;
    }
    const bool rendered = render_markdown(file, document);
    if (!draft_close(contents, file, error)) {
        return false;
    }
    return rendered ? arena_check(document->arena, error) : fail(error, "not enough memory");
}

// It is written in the scratch folder, and then takes a name that nothing has.
static bool write_archive(const CardRecord *record, const char *contents, const char *folder,
                          Error *error) {
    char top[64];
    const time_t now = time(NULL);
    struct tm date;
    if (!localtime_r(&now, &date) ||
        strftime(top, sizeof top, "fp16bench-selftest-%Y%m%d-%H%M%S", &date) == 0) {
        return fail(error, "cannot tell the time");
    }
    char name[sizeof top + 8];
    text_format(name, sizeof name, "%s.tar.gz", top);
    Path draft;
    Path path;
    if (!path_join(&draft, record->scratch, name, error) ||
        !path_join(&path, folder, name, error) ||
        !archive_write(draft.text, contents, top, error)) {
        return false;
    }
    if (file_type(folder, name) != FILE_ABSENT) {
        return fail(error, "%s is there already", path.text);
    }
    if (rename(draft.text, path.text) != 0) {
        return fail(error, "cannot write %s: %s", path.text, strerror(errno));
    }
    say("Archive:   %s", path.text);
    say("Paste the block above into an issue, and attach the archive. "
        "Neither names a user, host or folder.");
    return true;
}

bool card_record_write(const CardRecord *record, const char *folder, Error *error) {
    Arena arena = {0};
    Document document = {.arena = &arena, .prefix = "", .most_lines = SIZE_MAX};
    ResultsReader reader = {.warn = complain};
    Draft contents = {.folder = contents.path.text};
    read_rows(record, &reader);
    add_outcomes(&document, record);
    add_card_tables(&document, &reader.rows, record->datasheet);
    bool ok = path_join(&contents.path, record->scratch, "archive", error) &&
              folder_make(contents.path.text, error);
    for (size_t i = 0; ok && i < record->part_count; i++) {
        ok = publish_log(&document, record, &record->parts[i], &contents, error);
    }
    // The block is printed even where the disk is full.
    if (!render_markdown(stdout, &document) || fflush(stdout) != 0) {
        say("fp16bench: cannot print the block");
    }
    ok = ok && write_block(&document, &contents, error) &&
         write_results(&reader.rows, contents.path.text, error) &&
         write_archive(record, contents.path.text, folder, error);
    results_reader_free(&reader);
    arena_free(&arena);
    return ok;
}
