// Plots with a line for each case.
#include "reports/plots/charts.h"

#include <stdlib.h>

enum {
    MOST_CASES = 24, // in one plot, so that it fits a page
    MOST_PARTS = 2
};

static int order_as_in_table(const void *left, const void *right) {
    const CaseResults *a = ((const ChartEntry *)left)->results;
    const CaseResults *b = ((const ChartEntry *)right)->results;
    return (a > b) - (a < b);
}

// The cases that have a point; of too many, one plot's worth from the whole range of values.
static size_t choose_cases(const ChartBuilder *builder, Chart *chart, CaseMetric metric) {
    const DeviceResults *device = builder->device;
    size_t count = 0;
    for (size_t i = 0; i < device->case_count; i++) {
        double largest = NAN;
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            largest = fmax(largest, case_metric(&device->cases[i], precision, metric));
        }
        builder->entries[count] = (ChartEntry){.results = &device->cases[i], .key = largest};
        count += is_drawable(largest);
    }
    const size_t kept =
        thin_out(builder->entries, count, count > MOST_PARTS * MOST_CASES ? MOST_CASES : count);
    qsort(builder->entries, kept, sizeof *builder->entries, order_as_in_table);
    if (kept < device->case_count) {
        chart->caption = arena_text(
            builder->document->arena,
            kept < count ? "%s This shows %zu of the %zu cases, at even steps from the least to "
                           "the greatest."
                         : "%s This shows %zu of the %zu cases; the others have nothing to draw.",
            chart->caption, kept, device->case_count);
    }
    return kept;
}

static void add_case(Arena *arena, Chart *chart, const CaseResults *results, CaseMetric metric) {
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        ChartPoint point = {.x = case_metric(results, precision, metric),
                            .y = (double)chart->category_count};
        if (!is_drawable(point.x)) {
            continue;
        }
        if (metric == METRIC_SPEEDUP) {
            point.low = case_speedup(results, precision).low;
            point.high = case_speedup(results, precision).high;
        }
        if (results->best[precision]->result.arithmetic == ARITHMETIC_EMULATED) {
            chart->series[precision].name =
                arena_text(arena, "%s (emulated)", precisions[precision].name);
        }
        chart_add_point(chart, precision, point);
    }
}

static void add_cases(const ChartBuilder *builder, Chart *chart, CaseMetric metric, size_t first,
                      size_t end) {
    Arena *arena = builder->document->arena;
    for (size_t i = first; i < end; i++) {
        const Case *subject = builder->entries[i].results->subject;
        add_case(arena, chart, builder->entries[i].results, metric);
        chart->categories[chart->category_count++] = (ChartCategory){
            arena_text(arena, "%s", subject->label),
            arena_text(arena, "%s %s", workloads[subject->problem.shape.workload]->name,
                       case_shape(arena, builder->device->usual, subject))};
    }
}

static void plot_in_parts(const ChartBuilder *builder, Chart *empty, CaseMetric metric) {
    Arena *arena = builder->document->arena;
    const size_t count = choose_cases(builder, empty, metric);
    const size_t parts = divide_up(count, MOST_CASES);
    for (size_t part = 0; part < parts; part++) {
        Chart chart = *empty;
        if (parts > 1) {
            chart.title = arena_text(arena, "%s, part %zu of %zu", chart.title, part + 1, parts);
        }
        if (part > 0) {
            chart.name = arena_text(arena, "%s-%zu", chart.name, part + 1);
        }
        add_cases(builder, &chart, metric, part * count / parts, (part + 1) * count / parts);
        keep_chart(builder, &chart);
    }
}

void plot_cases_of_device(const ChartBuilder *builder) {
    static const struct {
        const char *name, *title;
        ChartAxis x;
        const char *caption;
        CaseMetric metric;
    } kinds[] = {
        {"speedup",
         "Speedup",
         {"speedup over the fastest fp32", SCALE_RATIO},
         "Right of 1x is faster than fp32. A case whose interval crosses 1x shows no clear "
         "difference. Emulated rows have no speedup.",
         METRIC_SPEEDUP},
        {"error",
         "Error",
         {"relative error", SCALE_POWERS_OF_10},
         "The error of each precision's fastest correct implementation, against double precision. "
         "Left is better; an error of exactly 0 is not drawn.",
         METRIC_ERROR},
        {"memory",
         "Memory",
         {"peak memory over fp32's", SCALE_RATIO},
         "Operands and workspace, without the driver's context. A narrower format shrinks only the "
         "operands.",
         METRIC_MEMORY_SHARE},
        {"energy",
         "Energy",
         {"energy of a call over fp32's", SCALE_RATIO},
         "The whole device's energy, by its own sensors. Left is better.",
         METRIC_ENERGY_SHARE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Chart chart = start_chart(builder, CHART_DOTS, kinds[i].name, kinds[i].title);
        chart.x = kinds[i].x;
        chart.caption = kinds[i].caption;
        if (kinds[i].metric == METRIC_SPEEDUP) {
            chart.caption = join_texts(builder->document->arena, chart.caption, " ",
                                       device_interval_caption(builder, "Lines"));
        }
        plot_in_parts(builder, &chart, kinds[i].metric);
    }
}
