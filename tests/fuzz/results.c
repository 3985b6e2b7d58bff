// A file as results, as an analysis and as a table of cards. Results must read back once written.
#include "input/table.h"
#include "predict/gpus.h"
#include "results/columns.h"
#include "results/csv_line.h"
#include "results/facts_file.h"
#include "results/results_reader.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>
#include <string.h>

// Without the columns that are worked out from others, since those others get rounded.
static char *printed(const RowList *list) {
    const char *names[MOST_TABLE_COLUMNS] = {"schema"};
    for (size_t i = 0, count = 1; i < csv_column_count; i++) {
        if (!csv_columns[i].derive) {
            names[count++] = csv_columns[i].name;
        }
    }
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    require(stream && csv_line_print(stream, names, NULL));
    for (size_t i = 0; i < list->count; i++) {
        require(csv_line_print(stream, names, &list->rows[i]));
    }
    require(fclose(stream) == 0);
    return text;
}

static void check_reads_back(const RowList *rows) {
    ResultsReader again = {.warn = require_message};
    Error error;
    char *first = printed(rows);
    require(results_read(&again, fuzz_file("printed", first, strlen(first)), &error));
    char *second = printed(&again.rows);
    require(strcmp(first, second) == 0);
    free(first);
    free(second);
    results_reader_free(&again);
}

static void check_results(const char *path) {
    ResultsReader reader = {.warn = require_message};
    Error error;
    if (results_read(&reader, path, &error)) {
        check_reads_back(&reader.rows);
    } else {
        require_message(&error);
    }
    results_reader_free(&reader);
}

static void check_facts(const char *path) {
    FactList facts = {0};
    Error error;
    if (!facts_file_read(&facts, path, &error)) {
        require_message(&error);
    }
    facts_free(&facts);
}

static void check_cards(const char *path) {
    GpuList cards = {0};
    Error error;
    if (!gpus_choose(path, &cards, NULL, &error)) {
        require_message(&error);
    }
    for (size_t i = 0; i < cards.count; i++) {
        require(gpu_peak_gflops(&cards.gpus[i], PRECISION_FP32) > 0);
        require(gpus_find(&cards, cards.gpus[i].name) == &cards.gpus[i]);
    }
    gpus_free(&cards);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file("input.csv", data, size);
    // Each reader searches the whole for its header, so the wrong ones would take most of the time.
    if (memmem(data, size, "sm_count", strlen("sm_count"))) {
        check_cards(path);
    } else if (memmem(data, size, "topic", strlen("topic"))) {
        check_facts(path);
    } else {
        check_results(path);
    }
    return 0;
}
