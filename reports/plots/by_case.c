// Plots with a line for each case.
#include "reports/document/wording.h"
#include "reports/plots/builder.h"

#include <math.h>
#include <stdlib.h>

static int order_as_in_table(const void *left, const void *right) {
    const CaseResults *a = ((const ChartEntry *)left)->results;
    const CaseResults *b = ((const ChartEntry *)right)->results;
    return (a > b) - (a < b);
}

typedef Point Locate(const CaseResults *results, const Comparison *best);

static Point locate_speedup(const CaseResults *results, const Comparison *best) {
    (void)results;
    return (Point){.x = best->speedup.ratio, .low = best->speedup.low, .high = best->speedup.high};
}

static Point locate_error(const CaseResults *results, const Comparison *best) {
    (void)results;
    return (Point){.x = best->row->result.accuracy.error};
}

static bool has_baseline(const CaseResults *results, const Comparison *best) {
    return results->baseline && best->row != results->baseline;
}

static Point locate_memory(const CaseResults *results, const Comparison *best) {
    return (Point){.x = has_baseline(results, best) ? best->row->result.memory_bytes /
                                                          results->baseline->result.memory_bytes
                                                    : NAN};
}

static Point locate_energy(const CaseResults *results, const Comparison *best) {
    const bool counts = has_baseline(results, best) && row_time_counts(best->row);
    return (Point){.x = counts ? best->row->result.conditions.energy_j /
                                     results->baseline->result.conditions.energy_j
                               : NAN};
}

static Point point_of(const CaseResults *results, Precision precision, Locate *locate) {
    return case_result(results, precision) ? locate(results, results->best[precision])
                                           : (Point){.x = NAN};
}

// The cases that have a point; of too many, a selection across the whole range of values.
static size_t choose_cases(ChartBuilder *builder, Chart *chart, Locate *locate) {
    const DeviceResults *device = builder->device;
    size_t count = 0;
    for (size_t i = 0; i < device->case_count; i++) {
        double largest = NAN;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            largest = fmax(largest, point_of(&device->cases[i], precision, locate).x);
        }
        builder->entries[count] = (ChartEntry){.results = &device->cases[i], .key = largest};
        count += is_drawable(largest);
    }
    qsort(builder->entries, count, sizeof *builder->entries, order_entries);
    const size_t kept = thin_out(builder->entries, count, MOST_POINTS);
    qsort(builder->entries, kept, sizeof *builder->entries, order_as_in_table);
    if (kept < device->case_count) {
        chart->caption = arena_text(builder->arena, "%s This shows %zu of the %zu cases%s",
                                    chart->caption, kept, device->case_count,
                                    kept < count ? ", at even steps from the least to the greatest."
                                                 : "; the others have nothing to draw.");
    }
    return kept;
}

static void plot_by_case(ChartBuilder *builder, Chart *chart, Locate *locate) {
    bool emulated[PRECISION_COUNT] = {false};
    chart->category_count = choose_cases(builder, chart, locate);
    for (size_t i = 0; i < chart->category_count; i++) {
        const CaseResults *results = builder->entries[i].results;
        const Case *subject = results->subject;
        const char *kind = workloads[subject->problem.shape.workload]->name;
        chart->categories[i] =
            (Category){arena_text(builder->arena, "%s", subject->label),
                       arena_text(builder->arena, "%s %s", kind,
                                  case_shape(builder->arena, builder->device, subject))};
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            Series *series = &chart->series[precision];
            Point point = point_of(results, precision, locate);
            if (is_drawable(point.x)) {
                point.y = (double)i;
                point.modelled = chart->modelled;
                series->points[series->count++] = point;
                emulated[precision] |=
                    results->best[precision]->row->result.arithmetic == ARITHMETIC_EMULATED;
            }
        }
    }
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        chart->series[precision].name =
            arena_text(builder->arena, "%s%s", precisions[precision].name,
                       emulated[precision] ? " (emulated)" : "");
    }
    keep_chart(builder);
}

void plot_cases_of_device(ChartBuilder *builder) {
    static const struct {
        const char *name, *title;
        ChartAxis x;
        const char *caption;
        Locate *locate;
    } kinds[] = {
        {"speedup",
         "Speedup",
         {"speedup over the fastest fp32", SCALE_RATIO},
         "Right of the line is faster than fp32. A case whose interval crosses it shows no clear "
         "difference. Emulated rows have no speedup.",
         locate_speedup},
        {"error",
         "Error",
         {"relative error", SCALE_POWERS_OF_10},
         "The error of each precision's fastest correct implementation, against double precision. "
         "Left is better; an error of exactly 0 is not drawn.",
         locate_error},
        {"memory",
         "Memory",
         {"peak memory over fp32's", SCALE_RATIO},
         "Operands and workspace, without the driver's context. Half storage halves only the "
         "operands.",
         locate_memory},
        {"energy",
         "Energy",
         {"energy of a call over fp32's", SCALE_RATIO},
         "The whole device's energy, by its own sensors. Left is better.",
         locate_energy},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Chart *chart = start_chart(builder, CHART_DOTS, kinds[i].name, kinds[i].title);
        chart->x = kinds[i].x;
        chart->caption = kinds[i].caption;
        plot_by_case(builder, chart, kinds[i].locate);
    }
}
