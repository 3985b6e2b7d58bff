#include "reports/analysis/runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_DAYS = 3 // a survey of a fleet may last from one day into the next
};

// One run's rows of a case.
typedef struct {
    const Row *first;
    bool has[PRECISION_COUNT];
    bool has_baseline, has_half;
} Run;

static int order_runs(const void *left, const void *right) {
    return strcmp(((const Comparison *)left)->row->run_id,
                  ((const Comparison *)right)->row->run_id);
}

size_t runs_count(Comparison *all, size_t count) {
    qsort(all, count, sizeof *all, order_runs);
    size_t runs = count > 0;
    for (size_t i = 1; i < count; i++) {
        runs += order_runs(&all[i - 1], &all[i]) != 0;
    }
    return runs;
}

static Run take_run(const Comparison *all, size_t count, size_t *next) {
    const Comparison *start = &all[*next];
    Run run = {.first = start->row};
    for (; *next < count && order_runs(start, &all[*next]) == 0; (*next)++) {
        const Row *row = all[*next].row;
        run.has[row->precision] = true;
        run.has_baseline |= row->precision == PRECISION_FP32 && row_time_counts(row);
        run.has_half |= row->precision != PRECISION_FP32;
    }
    return run;
}

static bool is_preferred(const Run *run, const Run *other) {
    if (!other->first) {
        return true;
    }
    const int orders[] = {order_of(run->has_baseline, other->has_baseline),
                          order_of(run->has_half, other->has_half),
                          strcmp(run->first->timestamp, other->first->timestamp),
                          order_in_run(run->first, other->first)};
    return first_order(orders, COUNT_OF(orders)) > 0;
}

size_t runs_keep_latest(Comparison *all, size_t count) {
    Run chosen = {NULL};
    Run spares[PRECISION_COUNT] = {{NULL}};
    qsort(all, count, sizeof *all, order_runs);
    for (size_t next = 0; next < count;) {
        const Run run = take_run(all, count, &next);
        chosen = is_preferred(&run, &chosen) ? run : chosen;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            if (run.has[precision] && !run.has_baseline && is_preferred(&run, &spares[precision])) {
                spares[precision] = run;
            }
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const Row *row = all[i].row;
        const Run *run = chosen.has[row->precision] ? &chosen : &spares[row->precision];
        if (run->first && strcmp(run->first->run_id, row->run_id) == 0) {
            all[kept++] = all[i];
        }
    }
    return kept;
}

static int order_cases(const void *left, const void *right) {
    return case_compare(&((const Comparison *)left)->row->subject,
                        &((const Comparison *)right)->row->subject);
}

static bool are_of_one_job(const Row *a, const Row *b) {
    const bool is_one_run = *a->run_id && strcmp(a->run_id, b->run_id) == 0;
    return (is_one_run || (a->shard.count > 0 && b->shard.count > 0)) &&
           strcmp(a->driver, b->driver) == 0 && strcmp(a->system, b->system) == 0;
}

static bool is_repeat(const Row *row) {
    return *row->baseline != '\0';
}

// A run that is stopped in a case has written its refusals, so only rows with a time count.
static bool times_a_case_on_two_hosts(Comparison *all, size_t count, bool with_repeats) {
    const Row *before = NULL;
    qsort(all, count, sizeof *all, order_cases);
    for (size_t i = 0; i < count; i++) {
        const Row *row = all[i].row;
        if (isnan(row->result.timing.median_s) || (is_repeat(row) && !with_repeats)) {
            continue;
        }
        if (before && case_compare(&before->subject, &row->subject) == 0 &&
            strcmp(before->host, row->host) != 0) {
            return true;
        }
        before = row;
    }
    return false;
}

bool runs_share_a_job(Comparison *all, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (!are_of_one_job(all[0].row, all[i].row)) {
            return false;
        }
    }
    return !times_a_case_on_two_hosts(all, count, true);
}

bool runs_are_nights(Comparison *all, size_t count) {
    const char *days[FEWEST_DAYS];
    size_t day_count = 0;
    for (size_t i = 0; i < count && day_count < FEWEST_DAYS; i++) {
        const char *time = all[i].row->timestamp;
        bool is_new = is_repeat(all[i].row);
        for (size_t j = 0; j < day_count; j++) {
            is_new &= strncmp(days[j], time, strlen("YYYY-MM-DD")) != 0;
        }
        if (is_new) {
            days[day_count++] = time;
        }
    }
    return day_count == FEWEST_DAYS && !times_a_case_on_two_hosts(all, count, false);
}
