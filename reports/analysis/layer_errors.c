#include "reports/analysis/layer_errors.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_real(const Row *row) {
    return layer_operands_sample(row->subject.operands) != NULL;
}

bool layer_row_is_bad(const Row *row) {
    return row->result.outcome.status != STATUS_OK ||
           row->result.accuracy.error > ACCURACY_TOLERANCE;
}

const char *layer_row_other_sample(const Row *row, const FactRecord *head) {
    const char *sample = layer_operands_sample(row->subject.operands);
    const char *own = record_text(head, ACCURACY_SAMPLE);
    return sample && *sample && *own && operands_compare(sample, own) != 0 ? sample : NULL;
}

// Below zero where the row has no result.
static double badness(const Row *row) {
    if (!row) {
        return -1;
    }
    const Status status = row->result.outcome.status;
    if (status_is_failure(status) || status == STATUS_OVERFLOW) {
        return status == STATUS_OVERFLOW ? DBL_MAX : INFINITY;
    }
    return status == STATUS_OK ? fmax(-1, row->result.accuracy.error) : -1;
}

static double worst_of(const LayerError *layer) {
    double worst = -1;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        worst = fmax(worst, badness(layer->worst[precision]));
    }
    return worst;
}

static int by_label_with_real_first(const Row *a, const Row *b) {
    const int orders[] = {strcmp(a->subject.label, b->subject.label),
                          order_of(is_real(b), is_real(a)), order_in_run(a, b)};
    return first_order(orders, COUNT_OF(orders));
}

static int worst_first(const void *left, const void *right) {
    const LayerError *a = left;
    const LayerError *b = right;
    const int order = order_of(worst_of(b), worst_of(a));
    return order != 0 ? order : strcmp(a->subject->label, b->subject->label);
}

static void add_row(LayerErrors *errors, const Row *row) {
    if (errors->count == 0 ||
        strcmp(errors->all[errors->count - 1].subject->label, row->subject.label) != 0) {
        errors->all[errors->count++] = (LayerError){&row->subject, is_real(row), {NULL}};
    }
    LayerError *layer = &errors->all[errors->count - 1];
    // A kernel that failed matters on any operands.
    if ((layer->is_real == is_real(row) || status_is_failure(row->result.outcome.status)) &&
        badness(row) > badness(layer->worst[row->precision])) {
        layer->worst[row->precision] = row;
    }
}

// A run looks for Inf in every output, but a prediction emulates only some of a large layer's.
// One that found an overflow has seen enough.
static bool saw_every_output(const Row *row) {
    return row->source != SOURCE_MODELLED || row->result.outcome.status == STATUS_OVERFLOW ||
           row->result.accuracy.checked >=
               (double)shape_operands(&row->subject.problem.shape).outputs[0];
}

static void count_layer(LayerErrors *errors, const LayerError *layer) {
    bool is_sampled = false;
    bool is_summed = false;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Row *row = layer->worst[precision];
        if (row) {
            errors->counts[precision]++;
            errors->any_is_bad |= layer_row_is_bad(row);
            errors->worst[precision] =
                badness(row) > badness(errors->worst[precision]) ? row : errors->worst[precision];
            is_sampled |= !saw_every_output(row);
            is_summed |= precisions[precision].accumulator == FORMAT_FP16 && saw_every_output(row);
        }
    }
    errors->generated += !layer->is_real;
    errors->sampled += is_sampled;
    errors->summed_in_fp16 += layer->is_real && is_summed;
}

LayerErrors layer_errors_of(Arena *arena, const Analysis *analysis, const char *network,
                            const FactRecord *head, Source source) {
    const Row **rows = arena_take(arena, analysis->layer_check_count, sizeof(Row *));
    LayerErrors errors = {.all =
                              arena_take(arena, analysis->layer_check_count, sizeof(LayerError))};
    if (!rows || !errors.all) {
        return errors;
    }
    size_t count = 0;
    for (size_t i = 0; i < analysis->layer_check_count; i++) {
        const Row *row = analysis->layer_checks[i];
        if (row->source == source && badness(row) >= 0 &&
            subjects_are_one_file(row->subject.network, network) &&
            (!layer_row_other_sample(row, head) || layer_row_is_bad(row))) {
            rows[count++] = row;
        }
    }
    rows_sort(rows, count, by_label_with_real_first);
    for (size_t i = 0; i < count; i++) {
        add_row(&errors, rows[i]);
    }
    qsort(errors.all, errors.count, sizeof *errors.all, worst_first);
    for (size_t i = 0; i < errors.count; i++) {
        count_layer(&errors, &errors.all[i]);
    }
    return errors;
}
