#include "tests/support/report_fixture.h"

#include "core/shape.h"
#include "reports/report.h"
#include "support/text.h"

#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int fixture_open(void **state) {
    Fixture *fixture = calloc(1, sizeof *fixture);
    if (!fixture) {
        return -1;
    }
    *state = fixture;
    const char *temporary = getenv("TMPDIR");
    // Every test writes to a folder whose name a shell or gnuplot would misread.
    text_format(fixture->folder.text, sizeof fixture->folder.text,
                "%s/it's a `report` \"$@\"XXXXXX", temporary ? temporary : "/tmp");
    fixture->search_path = arena_text(&fixture->arena, "%s", getenv("PATH"));
    return mkdtemp(fixture->folder.text) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int fixture_close(void **state) {
    Fixture *fixture = *state;
    const int result = setenv("PATH", fixture->search_path, 1) |
                       nftw(fixture->folder.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&fixture->arena);
    free(fixture->rows);
    free(fixture);
    return result;
}

static Shape parse_shape(const char *text) {
    Shape shape = {0};
    Error error;
    Workload workload = WORKLOAD_GEMM;
    while (workload < WORKLOAD_QR && text[0] != workloads[workload]->name[0]) {
        workload++;
    }
    assert_true(shape_parse(workload, strchr(text, ' ') + 1, &shape, &error));
    return shape;
}

Row *fixture_row(Fixture *fixture, const char *shape, const char *impl, Precision precision,
                 double seconds) {
    Error error;
    fixture->rows = grow(fixture->rows, fixture->count, sizeof(Row), &error);
    assert_non_null(fixture->rows);
    Row *row = &fixture->rows[fixture->count++];
    *row = (Row){.run_id = "run-1",
                 .backend = "cpu",
                 .device_id = "cpu:0",
                 .device = "Chip",
                 .impl = impl,
                 .subject = case_of((Problem){
                     .shape = parse_shape(shape), .inputs = INPUTS_UNIFORM, .scale = 1, .seed = 1}),
                 .precision = precision,
                 .threads = 2,
                 .result = result_empty(),
                 .peak_gflops = 4,
                 .peak_gbps = 10,
                 .launch_s = NAN,
                 .timestamp = "2026-01-02T03:04:05Z",
                 .host = "host",
                 .system = "Linux",
                 .version = "1.2.3",
                 .driver = "",
                 .library = "",
                 .device_notes = "",
                 .device_name = "",
                 .baseline = "",
                 .question = {""},
                 .compute_capability = NAN,
                 .command = "fp16bench --suite quick"};
    row->result.arithmetic = ARITHMETIC_NATIVE;
    row->result.timing = (Timing){20, seconds, 0.99 * seconds, 1.01 * seconds, 0.01, STOP_QUIET};
    row->result.accuracy.error = precision == PRECISION_FP32 ? 2.5e-7 : 3.3e-4;
    row->result.memory_bytes = row_bytes(row);
    return row;
}

const char *fixture_table(Fixture *fixture) {
    Path path;
    Error error;
    assert_true(path_join(&path, fixture->folder.text, "table.txt", &error));
    FILE *stream = fopen(path.text, "we");
    assert_non_null(stream);
    assert_true(report_print_table(stream, fixture->rows, fixture->count, &error));
    assert_int_equal(fclose(stream), 0);
    return fixture_file(fixture, "table.txt");
}

bool fixture_write(Fixture *fixture, Preface preface, Error *warning, Error *error) {
    Row *rows = arena_take(&fixture->arena, fixture->count + 1, sizeof *rows);
    assert_non_null(rows);
    for (size_t i = 0; i < fixture->count; i++) {
        rows[i] = fixture->rows[i];
    }
    Report *report = report_open(rows, fixture->count, preface, error);
    assert_non_null(report);
    const bool written = report_write(report, fixture->folder.text, warning, error);
    report_close(report);
    return written;
}

Error fixture_report(Fixture *fixture) {
    Error warning = {.status = STATUS_ERROR, .message = "left unset"};
    Error error;
    assert_true(fixture_write(fixture, (Preface){.notice = fixture->notice}, &warning, &error));
    return warning;
}

const char *fixture_file(Fixture *fixture, const char *name) {
    return file_read(&fixture->arena, fixture->folder.text, name).bytes;
}

void fixture_without_gnuplot(Fixture *fixture) {
    assert_int_equal(setenv("PATH", fixture->folder.text, 1), 0);
}

void fixture_with_gnuplot(Fixture *fixture, const char *script) {
    Path path;
    Error error;
    assert_true(path_join(&path, fixture->folder.text, "gnuplot", &error));
    FILE *stream = fopen(path.text, "we");
    assert_non_null(stream);
    fprintf(stream, "#!/bin/sh\nPATH=/usr/bin:/bin\n%s\n", script);
    assert_int_equal(fclose(stream), 0);
    assert_int_equal(chmod(path.text, 0700), 0);
    fixture_without_gnuplot(fixture);
}

const char *fixture_line(Fixture *fixture, const char *text, const char *part) {
    assert_holds(text, part);
    const char *start = strstr(text, part);
    while (start > text && start[-1] != '\n') {
        start--;
    }
    start += strspn(start, " ");
    const size_t length = strcspn(start, "\n");
    char *line = arena_take(&fixture->arena, length + 1, 1);
    for (size_t i = 0, used = 0; line && i < length; i++) {
        if (start[i] != ' ' || start[i + 1] != ' ') {
            line[used++] = start[i];
        }
    }
    return line;
}

size_t occurrences(const char *text, const char *part) {
    assert_non_null(text);
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

void assert_holds(const char *text, const char *part) {
    if (occurrences(text, part) == 0) {
        fail_msg("no '%s' in:\n%s", part, text);
    }
}

void assert_lacks(const char *text, const char *part) {
    if (occurrences(text, part) > 0) {
        fail_msg("'%s' is in:\n%s", part, text);
    }
}
