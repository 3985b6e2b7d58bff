// Plots of one measure along cases that differ in one number.
#include "reports/document/wording.h"
#include "reports/plots/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_CURVE_POINTS = 3,
    MOST_CURVES_OF_A_KIND = 4
};

typedef struct {
    const char *name, *title, *caption;
    Axis x, y;
    double (*take_x)(Shape *shape); // returns that number, and sets it to 1. NaN: not such a shape
    size_t y_offset;                // in Accuracy
} CurveKind;

static double take_k(Shape *shape) {
    if (shape->workload != WORKLOAD_GEMM) {
        return NAN;
    }
    const size_t k = shape->gemm.k;
    shape->gemm.k = 1;
    return (double)k;
}

static double take_condition(Shape *shape) {
    if (shape->workload != WORKLOAD_QR || shape->qr.condition == 0) {
        return NAN;
    }
    const double condition = shape->qr.condition;
    shape->qr.condition = 1;
    return condition;
}

static const CurveKind curve_kinds[] = {
    {"error-by-k",
     "GEMM error against k",
     "Each output is a sum of k products. Summing in fp16 adds a rounding at every step.",
     {"k", SCALE_POWERS_OF_2},
     {"relative error", SCALE_POWERS_OF_10},
     take_k,
     offsetof(Accuracy, error)},
    {"error-by-condition",
     "QR error",
     "How far the product of the factors is from the matrix. A small value does not make a "
     "solution accurate: that error can be larger by the condition number.",
     {"condition number", SCALE_POWERS_OF_10},
     {"|A - QR| / |A|", SCALE_POWERS_OF_10},
     take_condition,
     offsetof(Accuracy, error)},
    {"orthogonality-by-condition",
     "QR orthogonality",
     "How far Q is from orthogonal. Householder QR should keep this level at any condition number.",
     {"condition number", SCALE_POWERS_OF_10},
     {"loss of orthogonality", SCALE_POWERS_OF_10},
     take_condition,
     offsetof(Accuracy, orthogonality)},
};

static int order_families(const void *left, const void *right) {
    const int by_family =
        case_compare(&((const Entry *)left)->family, &((const Entry *)right)->family);
    return by_family != 0 ? by_family : order_entries(left, right);
}

// The earliest good row of a precision, from `impl` unless that is NULL.
static const Row *good_row(const CaseResults *results, Precision precision, const char *impl) {
    const Row *found = NULL;
    for (size_t i = 0; i < results->count; i++) {
        const Row *row = results->all[i].row;
        if (row->precision == precision && row->result.outcome.status == STATUS_OK &&
            (!impl || strcmp(row->impl, impl) == 0) && (!found || row < found)) {
            found = row;
        }
    }
    return found;
}

// A curve stays with one implementation, or a change in the order of sums would look like a trend.
static void trace(Pool *pool, Series *series, Precision precision, const CurveKind *kind,
                  const Entry *entries, size_t count) {
    const char *impl = NULL;
    bool emulated = false;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        const Row *row = good_row(entry->results, precision, impl);
        double y = NAN;
        if (row) {
            memcpy(&y, (const char *)&row->result.accuracy + kind->y_offset, sizeof y);
        }
        if (row && is_drawable(y)) {
            impl = row->impl;
            emulated |= row->result.arithmetic == ARITHMETIC_EMULATED;
            series->points[series->count++] =
                (Point){.x = entry->key, .y = y, .modelled = row->source == SOURCE_MODELLED};
        }
    }
    series->name = pool_text(pool, "%s (%s%s)", precisions[precision].name, impl ? impl : "",
                             emulated ? ", emulated" : "");
}

static const char *family_name(Pool *pool, const Problem *problem) {
    const Shape *shape = &problem->shape;
    if (shape->workload == WORKLOAD_QR) {
        return pool_text(pool, "%zu x %zu, %s", shape->qr.m, shape->qr.n,
                         operands_text(pool, problem));
    }
    const ShapeText text = shape_text(shape);
    return pool_text(pool, "%zu x %zu x k%s, %s", shape->gemm.m, shape->gemm.n,
                     strchrnul(text.text, ':'), operands_text(pool, problem));
}

static bool plot_curves(Maker *maker, const CurveKind *kind, size_t number, Entry *entries,
                        size_t count) {
    Pool *pool = maker->pool;
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++) {
        entries[distinct] = entries[i];
        distinct += entries[i].key != entries[distinct - 1].key;
    }
    if (distinct < LEAST_CURVE_POINTS) {
        return false;
    }
    Chart *chart = start_chart(maker, CHART_CURVES, pool_text(pool, "%s-%zu", kind->name, number),
                               kind->title);
    chart->detail = family_name(pool, &entries[0].family.problem);
    chart->caption = kind->caption;
    chart->x = kind->x;
    chart->y = kind->y;
    const size_t kept = thin_out(entries, distinct, MOST_POINTS);
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        trace(pool, &chart->series[precision], precision, kind, entries, kept);
    }
    return keep_chart(maker);
}

static void plot_families(Maker *maker, const CurveKind *kind) {
    Entry *entries = maker->entries;
    size_t count = 0;
    for (size_t i = 0; i < maker->device->case_count; i++) {
        const CaseResults *results = &maker->device->cases[i];
        Entry entry = {results, 0, case_of(results->subject->problem)};
        entry.key = kind->take_x(&entry.family.problem.shape);
        entries[count] = entry;
        count += is_drawable(entry.key) && !*results->subject->operands; // files make no series
    }
    qsort(entries, count, sizeof *entries, order_families);
    size_t drawn = 0;
    for (size_t start = 0, end = 1; start < count && drawn < MOST_CURVES_OF_A_KIND; end++) {
        if (end == count || case_compare(&entries[start].family, &entries[end].family) != 0) {
            drawn += plot_curves(maker, kind, drawn + 1, entries + start, end - start);
            start = end;
        }
    }
}

void plot_curves_of_device(Maker *maker) {
    for (size_t i = 0; i < COUNT_OF(curve_kinds); i++) {
        plot_families(maker, &curve_kinds[i]);
    }
}
