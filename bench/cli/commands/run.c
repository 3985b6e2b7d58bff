// fp16bench [run]: measure, add the suite's cards, then write the table and the report.
#include "cases/cases.h"
#include "cli/command.h"
#include "output/output.h"
#include "process/interrupt.h"
#include "process/ledger.h"
#include "reports/report.h"
#include "run/supervisor/progress.h"
#include "run/supervisor/supervisor.h"
#include "support/clock.h"

#include <stdlib.h>

#define LONG_RUN_S 10.0 // long enough to wonder where the time went

typedef struct {
    Output *output;
    bool measured; // some kernel gave a result
} Run;

static void fail_with(Run *run, const Error *error) {
    progress_erase();
    output_fail(run->output, error);
}

static Error describe(const Row *row) {
    const Error *outcome = &row->result.outcome;
    const Shape *shape = &row->subject.problem.shape;
    Error error;
    error_set(&error, outcome->status, "%s %s %s %s %s: %s: %s", row->device_id, row->impl,
              workloads[shape->workload]->name, shape_text(shape).text,
              precisions[row->precision].name, status_names[outcome->status], outcome->message);
    return error;
}

static void judge(Run *run, const Row *row) {
    const Error *outcome = &row->result.outcome;
    run->measured |= outcome->status == STATUS_OK || outcome->status == STATUS_OVERFLOW;
    if (status_is_failure(outcome->status)) {
        const Error error = describe(row);
        fail_with(run, &error);
    }
}

static bool on_row(void *context, Row *row) {
    Run *run = context;
    Error error;
    judge(run, row);
    if (!output_add(run->output, row, &error)) {
        fail_with(run, &error);
        return false;
    }
    return true;
}

static bool measure(Run *run, const Plan *plan, const Inventory *inventory) {
    Supervisor supervisor = {plan, on_row, run, .resumed = run->output->earlier};
    if (!output_recall(run->output, SOURCE_MEASURED)) {
        return false;
    }
    for (size_t i = 0; i < run->output->rows.count; i++) {
        const Row *row = &run->output->rows.rows[i];
        if (resumed_is_retried(row)) {
            say("Measuring again: %s", describe(row).message);
        } else {
            judge(run, row);
        }
    }
    progress_show();
    const bool finished = supervisor_run(&supervisor, inventory);
    // A row that was not reached, as when its device was held, has still failed.
    for (size_t i = 0; i < run->output->rows.count; i++) {
        run->output->failed |= status_is_failure(run->output->rows.rows[i].result.outcome.status);
    }
    return finished;
}

// The measured rows come first. The cards that are not here get a line each.
static void print_tables(Output *output, size_t measured) {
    const RowList *rows = &output->rows;
    Error error;
    if (!report_print_table(stdout, rows->rows, measured, &error) ||
        !report_print_modelled(stdout, rows->rows + measured, rows->count - measured, &error)) {
        output_fail(output, &error);
    }
}

static void tell_time(void) {
    char text[320];
    ledger_enter(TIME_OTHER, clock_seconds());
    if (ledger_total_s() >= LONG_RUN_S) {
        ledger_describe(text, sizeof text);
        say("%-10s %s", "Time:", text);
    }
}

static Exit run_cases(Output *output, const Cases *cases) {
    Run run = {.output = output};
    const Options *options = output->options;
    Inventory *inventory = inventory_take(&options->selection, options->timeouts, true);
    if (!inventory) {
        output_finish(output, false, NULL);
        return EXIT_FAILED;
    }
    const bool covered = inventory->is_complete;
    Error error;
    if (!interrupt_signal() && !resumed_fits(&output->earlier, inventory, &error)) {
        say("fp16bench: cannot resume %s: %s", output->folder, error.message);
        output_finish(output, false, NULL);
        free(inventory);
        return error.status == STATUS_UNSUPPORTED ? EXIT_MISSING : EXIT_USAGE;
    }
    bool complete = measure(&run, &cases->plan, inventory);
    const size_t rows = output->rows.count;
    // A shard may be dealt no cases, or only such as the device cannot run.
    run.measured |= output->options->shard.count > 1 && (rows > 0 || cases->plan.count == 0);
    if (complete && rows > 0 && !output->options->no_predict) {
        ledger_enter(TIME_PREDICTION, clock_seconds());
        complete = output_predict(output, &cases->plan, &cases->cards);
    }
    ledger_enter(TIME_REPORT, clock_seconds());
    if (complete && rows > 0) {
        print_tables(output, rows);
    }
    const Error *unusable = &inventory->unusable;
    const char *notice = unusable->status != STATUS_OK ? unusable->message : NULL;
    output_finish(output, complete, notice);
    if (complete && rows > 0) {
        tell_time();
    }

    if (complete && covered && !run.measured && !output->failed) {
        say("fp16bench: nothing could be measured: %s",
            rows > 0 ? output->rows.rows[0].result.outcome.message : "there is no device");
    }
    // With no rows, the complaint about what is missing has just said the same.
    if (notice && (rows > 0 || covered)) {
        say("fp16bench: %s", notice);
    }
    free(inventory);
    return command_exit_code(output->failed, !covered || !run.measured);
}

Exit command_run(const Options *options) {
    ledger_open(clock_seconds());
    return output_with_cases(options, run_cases);
}
