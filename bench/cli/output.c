#include "cli/output.h"

#include "core/folder.h"
#include "predict/predict.h"
#include "reports/report.h"
#include "results/facts_file.h"
#include "run/interrupt.h"

#include <stdlib.h>
#include <unistd.h>

static Exit open_files(Output *output, const Options *options) {
    Error error;
    bool exists = false;
    bool ok = interrupt_watch(&error) &&
              provenance_take(options->arguments, &output->provenance, &error) &&
              folder_for_output(options->out, "results", output->folder, &error);
    // Both are claimed, even if one stays empty: the report is about the whole folder.
    for (size_t source = 0; ok && source < SOURCE_COUNT; source++) {
        ok = results_file_create(&output->files[source], output->folder, (Source)source, &exists,
                                 &error);
    }
    if (ok && facts_file_write(output->facts, output->provenance.run_id, output->folder, &error)) {
        return EXIT_DONE;
    }
    complain(&error);
    output_finish(output, false, NULL);
    return exists ? EXIT_USAGE : EXIT_FAILED;
}

Exit output_with_cases(const Options *options, Exit (*work)(Output *output, const Cases *cases)) {
    Cases cases;
    Output output = {.options = options, .facts = &cases.facts};
    Error error;
    Exit exit = EXIT_USAGE;
    if (!cases_gather(options, &cases, &error)) {
        complain(&error);
    } else if (options->dry_run) {
        exit = cases_print(&cases.plan) ? EXIT_DONE : EXIT_FAILED;
    } else {
        exit = open_files(&output, options);
        exit = exit == EXIT_DONE ? work(&output, &cases) : exit;
    }
    provenance_free(&output.provenance);
    free(output.rows.rows);
    cases_free(&cases);
    return exit;
}

void output_fail(Output *output, const Error *error) {
    complain(error);
    output->failed = true;
}

bool output_add(Output *output, Row *row, Error *error) {
    provenance_stamp(&output->provenance, row);
    return results_file_add(&output->files[row->source], row, error) &&
           row_list_add(&output->rows, row, error);
}

static bool take_prediction(void *output, Row *row, Error *error) {
    return output_add(output, row, error);
}

bool output_predict(Output *output, const Plan *plan, const GpuList *cards) {
    const bool with_error = !output->options->no_error;
    if (cards->count > 0 && with_error) {
        say("Modelling %zu case%s on %zu card%s", plan->count, plan->count == 1 ? "" : "s",
            cards->count, cards->count == 1 ? "" : "s");
    }
    for (size_t i = 0; cards->count > 0 && i < plan->count && !interrupt_signal(); i++) {
        const Entry *entry = &plan->entries[i];
        Error error;
        if (!predict_case(&entry->subject, entry->method.precisions, entry->method.cache, cards,
                          with_error, take_prediction, output, &error)) {
            output_fail(output, &error);
            return false;
        }
    }
    return !interrupt_signal();
}

bool output_report(const char *folder, const RowList *rows, Preface preface) {
    Error warning = {STATUS_OK, ""};
    Error error;
    const bool written = report_write(folder, rows->rows, rows->count, preface, &warning, &error);
    if (warning.status != STATUS_OK) {
        complain(&warning);
    }
    if (written) {
        say("Report:    %s/report.html", folder);
    } else {
        complain(&error);
    }
    return written;
}

void output_finish(Output *output, bool complete, const char *notice) {
    static const char *const titles[SOURCE_COUNT] = {"Results:", "Predicted:"};
    for (size_t source = 0; source < SOURCE_COUNT; source++) {
        ResultsFile *file = &output->files[source];
        Error error;
        if (!results_file_close(file, &error)) {
            output_fail(output, &error);
        }
        if (file->rows > 0 && complete) {
            say("%-10s %s", titles[source], file->path);
        } else if (file->rows > 0) {
            say("fp16bench: stopped early; the %zu rows so far are in %s", file->rows, file->path);
        }
    }
    if (output->rows.count == 0 && !output->options->out) {
        (void)rmdir(output->folder);
    }
    if (output->rows.count > 0 && complete && !output->options->no_report) {
        output->failed |= !output_report(output->folder, &output->rows,
                                         (Preface){.notice = notice, .facts = output->facts});
    }
}
