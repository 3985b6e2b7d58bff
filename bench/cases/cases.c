#include "cases/cases.h"

#include "cases/gathering.h"
#include "cases/like.h"
#include "cases/model.h"
#include "cases/operand_cases.h"
#include "results/csv_line.h"
#include "support/messages.h"

#include <math.h>

static bool add_typed(Gathering *gathering, What what, Error *error) {
    const TypedCase typed = {what_workload(what.kind), what.text, .label = "", .by_user = true};
    const CaseSettings defaults = settings_default();
    PlanEntry entry;
    if (!gather_typed(gathering, &typed, &defaults, &entry, error)) {
        return false;
    }
    entry.settings.max_case_s = INFINITY;
    return plan_add(&gathering->cases->plan, &entry, error);
}

static bool add_what(Gathering *gathering, What what, Error *error) {
    switch (what.kind) {
    case WHAT_GEMM:
    case WHAT_CONV:
    case WHAT_QR:
        return add_typed(gathering, what, error);
    case WHAT_SUITE:
        return gather_suite(gathering, what.text, NULL, error);
    case WHAT_SHAPES:
        return gather_list(gathering, what.text, error);
    default:
        return true;
    }
}

bool cases_gather(const Options *options, Cases *cases, Error *error) {
    *cases = (Cases){.plan.count = 0};
    for (size_t i = 0; i < options->what_count; i++) {
        const What *what = &options->whats[i];
        if (what->kind == WHAT_GPUS && !gather_cards(cases, what->text, NULL, error)) {
            return false;
        }
    }
    Gathering gathering = {&options->settings, cases, .cards_chosen = cases->cards.count > 0};
    for (size_t i = 0; i < options->what_count; i++) {
        if (!add_what(&gathering, options->whats[i], error)) {
            return false;
        }
    }
    if (!gather_models(&gathering, options, error) ||
        !gather_like(&gathering, options->like, error)) {
        return false;
    }
    if (cases->plan.count == 0) {
        return fail(error, "nothing to run: try --suite pascal, or see --help");
    }
    if (options->place == IN_PREDICT && cases->cards.count == 0 && !options->dry_run) {
        return fail(error, "no card to model: try --gpu p100,v100, or see predict --list");
    }
    return plan_merge_repeats(&cases->plan, error) &&
           layout_notice_add(&gathering.layouts, options->settings.layout, &cases->notes, error) &&
           (options->dry_run || operands_add_facts(cases, error));
}

void cases_free(Cases *cases) {
    plan_free(&cases->plan);
    gpus_free(&cases->cards);
    operands_free(cases->operands);
    facts_free(&cases->facts);
    notes_free(&cases->notes);
}

void cases_tell(const Cases *cases) {
    // A shard that was dealt no cases has nothing to explain.
    for (size_t i = 0; cases->plan.count > 0 && i < cases->notes.count; i++) {
        say("%s", cases->notes.lines[i]);
    }
}

bool cases_print(const Plan *plan) {
    bool has_operands = false;
    bool has_network = false;
    for (size_t i = 0; i < plan->count; i++) {
        has_operands |= plan->entries[i].subject.operands[0] != '\0';
        has_network |= plan->entries[i].subject.network[0] != '\0';
    }
    const char *names[11] = {"workload", "shape",  "label", "count",
                             "flops",    "inputs", "scale", "seed"};
    size_t count = 8;
    if (has_operands) {
        names[count++] = "operands";
    }
    if (has_network) {
        names[count++] = "network";
    }
    bool ok = csv_line_print(stdout, names, NULL);
    for (size_t i = 0; ok && i < plan->count; i++) {
        ok = csv_line_print(stdout, names, &(Row){.subject = plan->entries[i].subject});
    }
    return ok;
}
