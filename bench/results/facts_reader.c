#include "results/facts_reader.h"

#include "input/table.h"
#include "input/text_file.h"
#include "results/csv_line.h"
#include "results/facts_file.h"
#include "support/number_text.h"
#include "support/parse.h"
#include "support/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    FactList *list;
    uint64_t record; // of the line before; 0 at the start
    char run_id[64];
} Reading;

static bool read_value(char *cell, double *value, Error *error) {
    *value = NAN;
    if (strcasecmp(cell + (cell[0] == '-'), "inf") == 0) {
        *value = cell[0] == '-' ? -INFINITY : INFINITY;
        return true;
    }
    return number_is_absent(cell) ||
           (table_plain_number(cell, false, error) && text_to_real(cell, "value", value, error));
}

static bool take_fact(void *context, char *const *cells, Error *error) {
    Reading *reading = context;
    FactList *list = reading->list;
    uint64_t schema = 0;
    uint64_t record = 0;
    double value = NAN;
    if (!text_to_whole(text_trim(cells[FACT_COLUMN_SCHEMA]), "schema", 1, &schema, error) ||
        !text_to_whole(text_trim(cells[FACT_COLUMN_RECORD]), "record", 1, &record, error) ||
        !read_value(text_trim(cells[FACT_COLUMN_VALUE]), &value, error)) {
        return false;
    }
    if (schema > RESULTS_SCHEMA) {
        return fail(error, "its schema is newer than this version's; it needs a newer fp16bench");
    }
    char run_id[sizeof reading->run_id];
    text_copy(run_id, sizeof run_id, text_trim(cells[FACT_COLUMN_RUN]));
    if (reading->record == 0 || strcmp(run_id, reading->run_id) != 0) {
        text_copy(reading->run_id, sizeof reading->run_id, run_id);
        reading->record = 0;
        list->origin++;
    }
    if (record < reading->record) {
        return fail(error, "the lines are out of order; sort them by run_id and record");
    }
    if (record > reading->record) {
        reading->record = record;
        facts_begin(list, text_trim(cells[FACT_COLUMN_TOPIC]),
                    csv_original_text(cells[FACT_COLUMN_SUBJECT]),
                    csv_original_text(cells[FACT_COLUMN_ITEM]));
    }
    facts_add(list, text_trim(cells[FACT_COLUMN_FACT]), value,
              csv_original_text(cells[FACT_COLUMN_TEXT]));
    return facts_check(list, error);
}

bool facts_read_text(FactList *list, const char *name, const char *text, Error *error) {
    Reading reading = {.list = list};
    const TableReader table = {.names = fact_column_names,
                               .count = FACT_COLUMN_COUNT,
                               .required = FACT_COLUMN_COUNT,
                               .take_row = take_fact,
                               .context = &reading,
                               .kind = "an analysis file"};
    return table_read(name, text, &table, error);
}

bool facts_read_beside(FactList *list, const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return true; // standard input
    }
    const char *slash = strrchr(path, '/');
    char file[PATH_MAX];
    if (S_ISDIR(status.st_mode)) {
        text_format(file, sizeof file, "%s/" FACTS_FILE_NAME, path);
    } else {
        text_format(file, sizeof file, "%.*s" FACTS_FILE_NAME, slash ? (int)(slash + 1 - path) : 0,
                    path);
    }
    if (access(file, F_OK) != 0) {
        return true;
    }
    char *text = text_file_read(file, error);
    const bool ok = text && facts_read_text(list, file, text, error);
    free(text);
    return ok;
}
