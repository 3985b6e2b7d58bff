#include "network/accuracy/study.h"

#include <stdlib.h>

static bool is_carrier(const Study *study, const Candidate *candidate, size_t node) {
    const NodeReport *report = &study->inspection->nodes[node];
    return study->converter.traits[node].role == ROLE_MOVES && !candidate->mixed.is_half[node] &&
           report->makes_only_reals && !report->is_unreached;
}

bool keep_carriers(const Study *study, const Candidate *candidate, Error *error) {
    const Program *program = &candidate->program;
    Inspection *inspection = study->inspection;
    bool *is_read = allocate(program->slot_count, sizeof *is_read, error); // by a kept node
    if (!is_read) {
        return false;
    }
    for (size_t at = program->step_count; at-- > 0;) {
        const Step *step = &program->steps[at];
        if (step->kind != STEP_NODE || step->index == NO_INDEX) {
            continue;
        }
        bool *keep = &inspection->keep[step->index];
        for (size_t i = 0; !*keep && i < step->output_count; i++) {
            if (step->outputs[i] != NO_SLOT && is_read[step->outputs[i]] &&
                is_carrier(study, candidate, step->index)) {
                *keep = true;
                inspection->nodes[step->index].finding = NODE_CARRIES;
            }
        }
        for (size_t i = 0; i < step->input_count; i++) {
            is_read[step->inputs[i]] |= *keep;
        }
    }
    free(is_read);
    return true;
}
