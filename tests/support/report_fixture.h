// Constructed rows for the tests of reports/, and ways to look at what is made of them.
#ifndef TESTS_SUPPORT_REPORT_FIXTURE_H
#define TESTS_SUPPORT_REPORT_FIXTURE_H

#include "reports/document/preface.h"
#include "reports/folder/files.h"
#include "results/row.h"
#include "tests/support/testing.h"

typedef struct {
    Row *rows;
    size_t count;
    const char *notice;
    Arena arena; // holds every text that the functions below return
    Path folder; // empty at first, and removed at the end
    const char *search_path;
} Fixture;

int fixture_open(void **state);
int fixture_close(void **state);
#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_open, fixture_close)

// A correct native row on a CPU, whose time is known to 1%. `shape` opens with its workload, as
// in "gemm 8x8x8". The pointer holds until the next row is added.
Row *fixture_row(Fixture *fixture, const char *shape, const char *impl, Precision precision,
                 double seconds);

const char *fixture_table(Fixture *fixture);
bool fixture_write(Fixture *fixture, Preface preface, Error *warning, Error *error); // the report
Error fixture_report(Fixture *fixture);                          // returns the warning
const char *fixture_file(Fixture *fixture, const char *name);    // NULL where there is none
void fixture_with_gnuplot(Fixture *fixture, const char *script); // a shell script stands in for it
void fixture_without_gnuplot(Fixture *fixture);

// The first line that holds `part`, with each run of spaces made one.
const char *fixture_line(Fixture *fixture, const char *text, const char *part);

size_t occurrences(const char *text, const char *part);
void assert_holds(const char *text, const char *part);
void assert_lacks(const char *text, const char *part);

#endif
