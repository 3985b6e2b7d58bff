// Finds the nodes to keep for their precision. Each round keeps those that take most blame for the
// worst trial's error at the least cost. Then those that make no difference go again.
#include "network/accuracy/study.h"

#include <math.h>
#include <stdlib.h>

#define LAYER_COST 1e3       // of all the layers, where any other node costs 1
#define LARGE_WEIGHTS 0.05   // a share of them that makes a node as costly as a layer
#define LEAST_DENT 0.2       // of the squared error, which cheap nodes must be able to take away
#define MOST_IN_A_ROUND 0.95 // of it. What is left may be far smaller, and lie elsewhere
#define SLACK 1.1            // that the error may grow by when nodes go again
#define PRUNING_S 5.0        // of estimated time, in each stage
#define LEAST_HALF_SHARE 0.01

enum {
    MOST_ROUNDS = 32,
    LEAST_PRUNING_TRIALS = 8
};

// Scores are in tolerances. Other inputs will give other errors, so each stage aims below 1.
typedef struct {
    TrialMeasure measure;
    double trigger, aim;
    double least_gain; // without which its nodes are not worth their casts
    bool keeps_layers;
} SearchStage;

static const SearchStage stages[] = {
    {MEASURE_OUTPUTS, 0.5, 0.4, 1.25, false},
    {MEASURE_PROBES, 0.5, 0.4, 1.5, false},
    {MEASURE_OUTPUTS, 0.7, 0.55, 1, true},
};

typedef struct {
    size_t node;
    NodeFinding finding;
    double figure;
} Addition;

typedef struct {
    Study *study;
    const SearchStage *stage;
    Addition *added; // in this stage, from the most useful
    size_t added_count;
    size_t witness;  // the trial that was worst last
    bool is_current; // the trials are all of the nodes that are kept now
} Search;

static double score_of(const Search *search, size_t trial) {
    return trial_score(search->study, trial, search->stage->measure);
}

static bool run_all(Search *search, Error *error) {
    Candidate candidate = {.program.flat = NULL};
    const bool ok =
        search->is_current || (candidate_open(&candidate, search->study, error) &&
                               trials_run_all(search->study, &candidate.program, error));
    candidate_close(&candidate);
    if (ok) {
        trials_count_ties(search->study);
    }
    search->is_current = ok;
    search->witness = trials_worst(search->study, search->stage->measure);
    return ok;
}

// Stops at the first trial that passes the bound, which becomes the witness.
static bool try_within(Search *search, double bound, Error *error) {
    Study *study = search->study;
    Candidate candidate;
    bool ok = candidate_open(&candidate, study, error) &&
              trial_run(study, &candidate.program, search->witness, error);
    bool holds = ok && score_of(search, search->witness) <= bound;
    for (size_t first = 0; ok && holds && first < study->trial_count; first += ACCUMULATION_COUNT) {
        ok = trials_run_sample(study, &candidate.program, trial_sample(first), error);
        for (size_t i = first; holds && i < first + ACCUMULATION_COUNT; i++) {
            holds = score_of(search, i) <= bound;
            search->witness = holds ? search->witness : i;
        }
    }
    candidate_close(&candidate);
    search->is_current = ok && holds;
    return ok;
}

// ---- Keeping more ----

static bool is_keepable(const Study *study, size_t node) {
    if (node == NO_INDEX || study->inspection->keep[node]) {
        return false;
    }
    const NodeRole role =
        study->is_as_it_stands ? ROLE_COMPUTES : study->converter.traits[node].role;
    return role == ROLE_COMPUTES || role == ROLE_MOVES;
}

// 0 where it would change nothing, or is beyond this stage.
static double cost_of(const Search *search, const Remedy *remedy) {
    double cost = 0;
    for (size_t i = 0; i < COUNT_OF(remedy->nodes); i++) {
        if (!is_keepable(search->study, remedy->nodes[i])) {
            continue;
        }
        const NodeProfile *profile = &search->study->profiles[remedy->nodes[i]];
        if (!search->stage->keeps_layers &&
            (profile->is_layer || profile->weights > LARGE_WEIGHTS)) {
            return 0;
        }
        cost += 1 + profile->is_layer + LAYER_COST * (profile->flops + profile->weights / 2);
    }
    return cost;
}

static int by_worth(const void *left, const void *right) {
    const Remedy *a = left;
    const Remedy *b = right;
    const int orders[] = {order_of(b->worth, a->worth),
                          order_of((double)a->nodes[0], (double)b->nodes[0]),
                          order_of((double)a->nodes[1], (double)b->nodes[1])};
    return first_order(orders, COUNT_OF(orders));
}

static void add(Search *search, Addition addition) {
    if (is_keepable(search->study, addition.node)) {
        search->study->inspection->keep[addition.node] = true;
        search->added[search->added_count++] = addition;
        search->is_current = false;
    }
}

// Errors from different places add up as their squares do.
static void choose(Search *search, const Remedies *remedies) {
    double available = 0;
    for (Remedy *remedy = remedies->all; remedy < remedies->all + remedies->count; remedy++) {
        const double cost = cost_of(search, remedy);
        remedy->share = cost > 0 ? remedy->share : 0;
        remedy->worth = cost > 0 ? remedy->share / cost : 0;
        available += remedy->share;
    }
    if (available == 0 || (available < LEAST_DENT && !search->stage->keeps_layers)) {
        return;
    }
    qsort(remedies->all, remedies->count, sizeof(Remedy), by_worth);
    const double left = search->stage->aim / SLACK / score_of(search, search->witness);
    double wanted = fmin(1 - left * left, MOST_IN_A_ROUND * available);
    for (size_t i = 0; i < remedies->count && wanted > 0; i++) {
        const Remedy *remedy = &remedies->all[i];
        for (size_t j = 0; j < COUNT_OF(remedy->nodes); j++) {
            add(search, (Addition){remedy->nodes[j], remedy->findings[j], remedy->figures[j]});
        }
        wanted -= remedy->share;
    }
}

static bool keep_most_blamed(Search *search, Error *error) {
    Candidate candidate;
    Remedies remedies = {NULL, 0};
    const bool ok = candidate_open(&candidate, search->study, error) &&
                    blame_trial(search->study, &candidate.program, search->witness,
                                search->stage->measure, &remedies, error);
    if (ok) {
        choose(search, &remedies);
    }
    free(remedies.all);
    candidate_close(&candidate);
    return ok;
}

// Where blame leads nowhere, all that computes is kept, and pruning finds what may go.
static bool grow_list(Search *search, Error *error) {
    const Study *study = search->study;
    bool ok = true;
    for (size_t round = 0; ok && round < MOST_ROUNDS; round++) {
        const size_t before = search->added_count;
        ok = keep_most_blamed(search, error);
        if (!ok || search->added_count == before) {
            break;
        }
        ok = try_within(search, search->stage->aim, error);
        if (search->is_current) {
            break;
        }
    }
    ok = ok && run_all(search, error);
    if (ok && search->stage->keeps_layers && score_of(search, search->witness) > 1) {
        for (size_t node = 0; node < study->flat->node_count; node++) {
            if (study->converter.traits[node].role == ROLE_COMPUTES) {
                add(search, (Addition){node, NODE_ROUNDS, NAN});
            }
        }
        ok = run_all(search, error);
    }
    return ok;
}

// ---- Keeping less ----

static void set_kept(Search *search, size_t first, size_t end, bool is_kept) {
    for (size_t i = first; i < end; i++) {
        search->study->inspection->keep[search->added[i].node] = is_kept;
    }
    search->is_current &= first == end;
}

// Tries to drop the last half, then quarters, and so on down to single nodes, while there is time.
static bool prune(Search *search, double bound, Error *error) {
    const Study *study = search->study;
    const double most =
        (double)study->trials_run + fmax(LEAST_PRUNING_TRIALS, PRUNING_S / study->trial_s);
    bool ok = true;
    for (size_t size = search->added_count; ok && size > 1;) {
        size = divide_up(size, 2);
        for (size_t end = search->added_count; ok && end > 0 && (double)study->trials_run < most;) {
            const size_t first = end - min_size(size, end);
            set_kept(search, first, end, false);
            ok = try_within(search, bound, error);
            if (search->is_current) {
                memmove(search->added + first, search->added + end,
                        (search->added_count - end) * sizeof(Addition));
                search->added_count -= end - first;
            } else {
                set_kept(search, first, end, true);
            }
            end = first;
        }
    }
    return ok;
}

// ---- The stages ----

static void note_findings(const Search *search) {
    for (const Addition *addition = search->added; addition < search->added + search->added_count;
         addition++) {
        NodeReport *report = &search->study->inspection->nodes[addition->node];
        report->finding = addition->finding;
        report->figure = addition->figure;
    }
}

// Where the layers are kept for a range alone, the nodes between them may still gain.
static void measure_share(const Study *study, const bool *is_half, bool are_layers_kept) {
    Inspection *inspection = study->inspection;
    double share = 0;
    double whole = 0;
    bool computes = false;
    for (size_t i = 0; i < study->flat->node_count; i++) {
        share += is_half[i] ? study->profiles[i].flops : 0;
        whole += study->profiles[i].flops;
        computes |= is_half[i] && study->converter.traits[i].role == ROLE_COMPUTES;
    }
    inspection->half_share = whole > 0 ? fmin(1, share / whole) : NAN;
    inspection->is_worthless =
        !computes || (are_layers_kept && inspection->half_share < LEAST_HALF_SHARE);
}

static bool weigh_list(const Search *search, bool lists_carriers, Error *error) {
    const Study *study = search->study;
    Candidate candidate;
    bool ok = candidate_open(&candidate, study, error);
    if (ok) {
        measure_share(study, candidate.mixed.is_half,
                      search->stage->keeps_layers && search->added_count > 0);
        ok = !lists_carriers || keep_carriers(study, &candidate, error);
    }
    candidate_close(&candidate);
    return ok;
}

static bool run_stage(Search *search, Error *error) {
    const SearchStage *stage = search->stage;
    search->added_count = 0;
    if (!run_all(search, error)) {
        return false;
    }
    const double start = score_of(search, search->witness);
    if (start <= stage->trigger) {
        return true;
    }
    if (!grow_list(search, error)) {
        return false;
    }
    const double reached = score_of(search, search->witness);
    const bool gains = reached * stage->least_gain < start;
    const double bound = fmax(stage->aim, fmin(SLACK * reached, reached > 1 ? INFINITY : 1));
    if (gains && (!prune(search, fmin(bound, start / stage->least_gain), error) ||
                  !weigh_list(search, false, error))) {
        return false;
    }
    // A margin is not worth the whole conversion.
    if (!gains || (search->study->inspection->is_worthless &&
                   (start <= 1 || stage->measure == MEASURE_PROBES))) {
        set_kept(search, 0, search->added_count, false);
        search->added_count = 0;
    }
    note_findings(search);
    return true;
}

// No sample vouches for these, and they cost no time on the samples.
static void keep_untried(Search *search) {
    const Study *study = search->study;
    for (size_t node = 0; node < study->flat->node_count; node++) {
        if (study->inspection->nodes[node].is_unreached) {
            add(search, (Addition){node, NODE_UNREACHED, NAN});
        } else if (study->converter.traits[node].computes_sizes &&
                   study->converter.traits[node].role == ROLE_COMPUTES) {
            add(search, (Addition){node, NODE_COMPUTES_SIZES, NAN});
        }
    }
    note_findings(search);
}

// A file that has halves already is not converted again, so its list only names the causes.
static bool name_causes(Search *search, Error *error) {
    search->stage = &stages[COUNT_OF(stages) - 1];
    search->witness = trials_worst(search->study, MEASURE_OUTPUTS);
    const bool is_due =
        search->study->inspection->at_risk == 0 && score_of(search, search->witness) > 1;
    const bool ok = !is_due || keep_most_blamed(search, error);
    note_findings(search);
    return ok;
}

static bool run_stages(Search *search, Error *error) {
    if (search->study->request->is_for_file) {
        keep_untried(search);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(stages); i++) {
        search->stage = &stages[i];
        ok = run_stage(search, error);
    }
    ok = ok && run_all(search, error) && weigh_list(search, true, error);
    if (ok) {
        trials_report(search->study, CONVERSION_KEPT);
    }
    return ok;
}

bool search_keep_list(Study *study, Error *error) {
    Search search = {study, .added = allocate(study->flat->node_count, sizeof(Addition), error),
                     .is_current = !study->inspection->is_mixed && study->inspection->at_risk == 0};
    const bool ok = search.added && (study->is_as_it_stands ? name_causes(&search, error)
                                                            : run_stages(&search, error));
    free(search.added);
    return ok;
}
