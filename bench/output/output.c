#include "output/output.h"

#include "input/hashed_file.h"
#include "output/plan_text.h"
#include "predict/predict.h"
#include "process/interrupt.h"
#include "reports/folder/keep_files.h"
#include "reports/folder/ownership.h"
#include "reports/report.h"
#include "results/facts_file.h"
#include "support/folder.h"

#include <stdlib.h>
#include <unistd.h>

static bool recover_rows(Output *output, const bool exists[SOURCE_COUNT], Error *error) {
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        if (exists[source] &&
            !results_file_reopen(&output->files[source], output->provenance.run_id,
                                 &output->recovered, &output->recovered_texts[source], error)) {
            return false;
        }
    }
    return resumed_index(&output->earlier, &output->recovered, output->provenance.host, error);
}

// Finds out what the folder holds. `resumed`: it is this run's beginning. Fails on anything else.
static bool inspect_folder(Output *output, char *plan, bool *resumed, Error *error) {
    bool exists[SOURCE_COUNT];
    const char *in_the_way = NULL;
    // Either is, even for a run with only the other: the report is about the whole folder.
    for (size_t source = SOURCE_COUNT; source-- > 0;) {
        exists[source] = results_file_name(&output->files[source], output->folder, (Source)source);
        in_the_way = exists[source] ? output->files[source].path : in_the_way;
    }
    if (!output->options->resume) {
        return !in_the_way ||
               fail(error, "%s exists and is never overwritten; choose another --out, or --resume",
                    in_the_way);
    }
    const bool ok = claim_recall(&output->claim, plan, &output->provenance, resumed, error) &&
                    (*resumed ? recover_rows(output, exists, error)
                              : !in_the_way || fail(error, "its results have no " PLAN_FILE_NAME));
    return ok || fail(error, "cannot resume %s: %s", output->folder, error->message);
}

static bool checks_a_network(const Output *output) {
    return facts_next(output->facts, TOPIC_ACCURACY, NULL) != NULL;
}

static bool check_report_files(const Output *output, Error *error) {
    if (!output->options->no_report) {
        return ownership_check_folder(output->folder, FILES_OF_A_RUN, error);
    }
    return !checks_a_network(output) ||
           ownership_check_folder(output->folder, FILES_KEEP_LISTS, error);
}

// An analysis.csv is known by the plan's run, so it comes after the plan and goes before it.
static bool write_run_files(Output *output, const char *plan, bool resumed, Error *error) {
    if (!resumed && !(facts_file_remove(output->folder, error) &&
                      claim_record(&output->claim, plan, &output->provenance, error))) {
        return false;
    }
    return facts_file_exists(output->folder) ||
           facts_file_write(output->facts, output->provenance.run_id, output->folder, error);
}

static Exit begin_in_folder(Output *output, const Cases *cases, Error *error) {
    char *plan = plan_text(output->options, cases, error);
    if (!plan) {
        return EXIT_FAILED;
    }
    bool resumed = false;
    Exit exit = EXIT_USAGE;
    if (check_report_files(output, error) && inspect_folder(output, plan, &resumed, error)) {
        output->begun = cases->plan.count > 0;
        exit = write_run_files(output, plan, resumed, error) ? EXIT_DONE : EXIT_FAILED;
    }
    free(plan);
    return exit;
}

Exit output_open(Output *output, const Cases *cases) {
    const Options *options = cases->options;
    *output = (Output){.options = options, .facts = &cases->facts};
    Error error;
    Exit exit = EXIT_FAILED;
    if (interrupt_watch(&error) && provenance_take(cases, &output->provenance, &error) &&
        folder_for_output(options->out, "results", output->folder, &error)) {
        exit = claim_take(&output->claim, output->folder, &error);
        exit = exit == EXIT_DONE ? begin_in_folder(output, cases, &error) : exit;
    }
    if (exit != EXIT_DONE) {
        complain(&error);
        output_finish(output, false, NULL);
    } else if (cases->plan.count == 0) {
        say("Shard %zu/%zu has no cases", options->shard.number, options->shard.count);
    } else if (output->recovered.count > 0) {
        say("Resuming %s after %zu row%s", output->folder, output->recovered.count,
            output->recovered.count == 1 ? "" : "s");
    }
    return exit;
}

bool output_print_plan_hash(const Cases *cases) {
    Error error;
    char *plan = plan_text(cases->options, cases, &error);
    if (!plan) {
        complain(&error);
        return false;
    }
    print("%s\n", hashed_name(PLAN_FILE_NAME, plan, strlen(plan)).text);
    free(plan);
    return true;
}

void output_free(Output *output) {
    resumed_free(&output->earlier);
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        free(output->recovered_texts[source]);
    }
    free(output->recovered.rows);
    free(output->rows.rows);
    provenance_free(&output->provenance);
}

void output_fail(Output *output, const Error *error) {
    complain(error);
    output->failed = true;
}

bool output_add(Output *output, Row *row, Error *error) {
    provenance_stamp(&output->provenance, row);
    ResultsFile *file = &output->files[row->source];
    const Row *retried = resumed_find(&output->earlier, row);
    if (!retried) {
        return results_file_add(file, row, error) && row_list_add(&output->rows, row, error);
    }
    // It is a measured row, and those come first in both lists.
    const size_t index = (size_t)(retried - output->recovered.rows);
    if (!results_file_replace(file, index, row, error)) {
        return false;
    }
    output->rows.rows[index] = *row;
    return true;
}

bool output_recall(Output *output, Source source) {
    for (size_t i = 0; i < output->recovered.count; i++) {
        const Row *row = &output->recovered.rows[i];
        Error error;
        if (row->source == source && !row_list_add(&output->rows, row, &error)) {
            output_fail(output, &error);
            return false;
        }
    }
    return true;
}

static bool take_prediction(void *context, Row *row, Error *error) {
    Output *output = context;
    return resumed_find(&output->earlier, row) || output_add(output, row, error);
}

bool output_predict(Output *output, const Plan *plan, const GpuList *cards) {
    const bool with_error = !output->options->no_error;
    if (!output_recall(output, SOURCE_MODELLED)) {
        return false;
    }
    if (cards->count > 0 && plan->count > 0 && with_error) {
        say("Modelling %zu case%s on %zu card%s", plan->count, plan->count == 1 ? "" : "s",
            cards->count, cards->count == 1 ? "" : "s");
    }
    for (size_t i = 0; cards->count > 0 && i < plan->count && !interrupt_signal(); i++) {
        const PlanEntry *entry = &plan->entries[i];
        const size_t rows = cards->count * (size_t)__builtin_popcount(entry->settings.precisions);
        Error error;
        if (resumed_count_modelled(&output->earlier, entry) < rows &&
            !predict_case(&entry->subject, entry->settings.precisions, entry->settings.cache, cards,
                          with_error, take_prediction, output, &error)) {
            output_fail(output, &error);
            return false;
        }
    }
    return !interrupt_signal();
}

Exit output_report(const char *folder, const RowList *rows, Preface preface) {
    Error warning = {.status = STATUS_OK};
    Error error;
    const bool written = report_write(folder, rows->rows, rows->count, preface, &warning, &error);
    if (!written) {
        complain(&error);
        return error.status == STATUS_IN_THE_WAY ? EXIT_USAGE : EXIT_FAILED;
    }
    if (warning.status != STATUS_OK) {
        complain(&warning);
    }
    say("Report:    %s/report.html", folder);
    return EXIT_DONE;
}

static bool write_report(const Output *output, const char *notice) {
    const Shard shard = output->options->shard;
    char warnings[2 * sizeof(Error)] = "";
    if (shard.count > 1) {
        text_format(warnings, sizeof warnings,
                    "This is only shard %zu/%zu, so no total here is of a whole list or network. ",
                    shard.number, shard.count);
    }
    text_append(warnings, sizeof warnings, "%s", notice ? notice : "");
    return output_report(output->folder, &output->rows,
                         (Preface){.notice = text_trim(warnings), .facts = output->facts}) ==
           EXIT_DONE;
}

void output_finish(Output *output, bool complete, const char *notice) {
    static const char *const titles[SOURCE_COUNT] = {"Results:", "Predicted:"};
    const Shard shard = output->options->shard;
    const RowList *all = &output->rows;
    Error error;
    if (complete && all->count > 0 && shard.count <= 1 &&
        !report_print_verdicts(stdout, all->rows, all->count, output->facts, &error)) {
        output_fail(output, &error);
    }
    size_t rows = 0;
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        ResultsFile *file = &output->files[source];
        if (!results_file_close(file, &error)) {
            output_fail(output, &error);
        }
        rows += file->rows;
        if (file->rows > 0 && complete) {
            say("%-10s %s", titles[source], file->path);
        } else if (file->rows > 0 && output->begun) {
            say("fp16bench: stopped early; the %zu rows so far are in %s, where --resume goes on",
                file->rows, file->path);
        }
    }
    if (output->rows.count > 0 && complete && !output->options->no_report) {
        output->failed |= !write_report(output, notice);
    } else if (output->rows.count > 0 && complete && checks_a_network(output) &&
               !keep_files_write(output->folder, output->facts, &error)) {
        output_fail(output, &error);
    }
    const bool forget = rows == 0 && output->begun && facts_file_remove(output->folder, &error);
    claim_release(&output->claim, forget);
    if (rows == 0 && !output->options->out) {
        (void)rmdir(output->folder);
    }
}
