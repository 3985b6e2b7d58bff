#include "results/results_reader.h"

#include "input/hashed_file.h"
#include "input/table.h"
#include "input/text_file.h"
#include "results/columns.h"
#include "results/csv_line.h"
#include "results/facts_reader.h"
#include "results/migration.h"
#include "results/results_file.h"
#include "results/results_tree.h"
#include "results/stored_names.h"
#include "support/number_text.h"
#include "support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct {
    ResultsReader *reader;
    const char *latest[MOST_TABLE_COLUMNS]; // each column's text in the row before
    const char *migrated[3];                // likewise
} Reading;

// Most text repeats from row to row, and is then kept once.
static const char *keep(ResultsReader *reader, const char **latest, const char *text,
                        Error *error) {
    if (*latest && strcmp(*latest, text) == 0) {
        return *latest;
    }
    char **texts = grow(reader->texts, reader->text_count, sizeof *texts, error);
    if (!texts) {
        return NULL;
    }
    reader->texts = texts;
    texts[reader->text_count] = text_duplicate(text, error);
    return *latest = texts[reader->text_count++];
}

// R writes NA for whatever is absent. A user's own column may be called `network`.
static bool says_nothing(const CsvColumn *column, const char *text) {
    if (column->kind->content == CONTENT_NUMBER && strcasecmp(text, "NaN") == 0) {
        return true;
    }
    return strcmp(column->name, "network") == 0
               ? !hash_find(text)
               : strcmp(text, "NA") == 0 && strcmp(column->name, "label") != 0;
}

static bool take_cell(Reading *reading, size_t index, char *cell, Row *row, Error *error) {
    const CsvColumn *column = &columns[index];
    if (!cell && column->required) {
        return fail(error, "the column %s is missing", column->name);
    }
    const char *text = "";
    if (cell && column->kind->content == CONTENT_TEXT) {
        text = csv_original_text(cell);
    } else if (cell) {
        text = cell = text_trim(cell);
        if (column->kind->content == CONTENT_NUMBER && !table_plain_number(cell, false, error)) {
            return false;
        }
    }
    text = says_nothing(column, text) ? "" : text;
    if (column->kind->borrows) {
        text = keep(reading->reader, &reading->latest[index], text, error);
    }
    return text && (column->derive || column->kind->parse(column, text, row, error));
}

static bool check_schema(char *cell, Error *error) {
    uint64_t schema = 0;
    return number_to_whole(text_trim(cell), "schema", 1, &schema, error) &&
           (schema <= RESULTS_SCHEMA ||
            fail(error, "schema %s is newer than this version's, %d; it needs a newer fp16bench",
                 cell, RESULTS_SCHEMA));
}

static bool check_marks(char *const *cells, Error *error) {
    char *numbers[MOST_TABLE_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < column_count; i++) {
        if (cells[i] && columns[i].kind->content == CONTENT_NUMBER && !columns[i].derive) {
            numbers[count++] = cells[i];
        }
    }
    return table_check_marks(numbers, count, error);
}

static bool check_numbers(const Row *row, Error *error) {
    const double shortest_s = 1e-12;
    const double longest_s = 1e12;
    const Result *result = &row->result;
    const Timing *timing = &result->timing;
    const Accuracy *accuracy = &result->accuracy;
    const struct {
        const char *name;
        double value, least, most;
    } ranges[] = {{"time_s", timing->median_s, shortest_s, longest_s},
                  {"time_low_s", timing->low_s, shortest_s, longest_s},
                  {"time_high_s", timing->high_s, shortest_s, longest_s},
                  {"noise", timing->noise, 0, INFINITY},
                  {"fastest_share", result->fastest_share, 1e-12, 1},
                  {"min_time_s", result->min_time_s, 0, INFINITY},
                  {"max_time_s", result->max_time_s, 0, INFINITY},
                  {"peak_gflops", row->peak_gflops, 0, 1e12},
                  {"peak_gbps", row->peak_gbps, 0, 1e12},
                  {"memory_bytes", result->memory_bytes, 0, 1e20},
                  {"workspace_bytes", result->workspace_bytes, 0, 1e20},
                  {"error", accuracy->error, 0, INFINITY},
                  {"error_inputs", accuracy->error_inputs, 0, INFINITY},
                  {"error_arithmetic", accuracy->error_arithmetic, 0, INFINITY},
                  {"error_max", accuracy->error_max, 0, INFINITY},
                  {"orthogonality", accuracy->orthogonality, 0, INFINITY}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (ranges[i].value < ranges[i].least || ranges[i].value > ranges[i].most) {
            return fail(error, "%s cannot be %g", ranges[i].name, ranges[i].value);
        }
    }
    return !(timing->low_s > timing->high_s) || fail(error, "time_low_s is above time_high_s");
}

static bool migrate(Reading *reading, Row *row, Error *error) {
    MigratedTexts texts;
    migrate_row(row, &texts);
    const char **const borrowed[] = {&row->device, &row->driver, &row->device_name};
    const char *const rooms[] = {texts.device, texts.driver, texts.device_name};
    for (size_t i = 0; i < COUNT_OF(borrowed); i++) {
        if (*borrowed[i] == rooms[i] &&
            !(*borrowed[i] = keep(reading->reader, &reading->migrated[i], rooms[i], error))) {
            return false;
        }
    }
    return true;
}

static bool take_row(void *context, char *const *cells, Error *error) {
    Reading *reading = context;
    Row row = {.device = "", .result = result_empty()};
    if (!check_schema(cells[0], error) || !check_marks(cells, error)) {
        return false;
    }
    for (size_t i = 0; i < column_count; i++) {
        if (!take_cell(reading, i, cells[i], &row, error)) {
            return false;
        }
    }
    if (!migrate(reading, &row, error)) {
        return false;
    }
    row.subject.count = max_size(row.subject.count, 1);
    return check_numbers(&row, error) && row_list_add(&reading->reader->rows, &row, error);
}

static bool read_file(ResultsReader *reader, const char *path, Error *error) {
    const char *names[MOST_TABLE_COLUMNS];
    for (size_t i = 0; i < column_count; i++) {
        names[i] = columns[i].name;
    }
    Reading reading = {.reader = reader};
    // `schema` is the first column, and what marks a file as ours.
    const TableReader table = {.names = names,
                               .count = column_count,
                               .required = 1,
                               .take_row = take_row,
                               .context = &reading,
                               .kind = "a results file",
                               .warn = reader->warn};
    char *text = text_file_read(path, error);
    const bool ok = text && table_read(text_file_name(path), text, &table, error);
    free(text);
    return ok;
}

static bool take_file(void *context, const char *path, Error *error) {
    ResultsReader *reader = context;
    if (!read_file(reader, path, error)) {
        return false;
    }
    // A folder's files come one after another, and share one analysis.csv.
    const char *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    text_format(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    if (!reader->facts || strcmp(folder, reader->facts_folder) == 0) {
        return true;
    }
    text_copy(reader->facts_folder, sizeof reader->facts_folder, folder);
    return facts_read_beside(reader->facts, path, error);
}

static bool read_path(ResultsReader *reader, const char *path, Error *error) {
    const size_t before = reader->rows.count;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
        return take_file(reader, path, error) &&
               (reader->rows.count > before || fail(error, "%s has no rows", text_file_name(path)));
    }
    size_t found = 0;
    return results_tree_walk(path, &(TreeVisitor){take_file, reader}, &found, error) &&
           (found > 0 ||
            fail(error, "the folder %s has no %s or %s, at any depth", path,
                 results_file_names[SOURCE_MEASURED], results_file_names[SOURCE_MODELLED]));
}

bool results_read(ResultsReader *reader, const char *path, Error *error) {
    return read_path(reader, path, error) && stored_names_add_chips(&reader->rows, error);
}

void results_reader_free(ResultsReader *reader) {
    for (size_t i = 0; i < reader->text_count; i++) {
        free(reader->texts[i]);
    }
    free(reader->texts);
    free(reader->rows.rows);
}
