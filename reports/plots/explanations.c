// Plots that explain: the factors, the roofline, and error against speed.
#include "reports/analysis/profile.h"
#include "reports/document/wording.h"
#include "reports/plots/builder.h"

#include <stdlib.h>

enum {
    MOST_ARROWS = 10
};

static void add_bar(Chart *chart, Precision precision, Category category, double from, double to) {
    Series *series = &chart->series[precision];
    series->points[series->count++] = (Point){.x = to,
                                              .y = (double)chart->category_count,
                                              .low = fmin(from, to),
                                              .high = fmax(from, to),
                                              .modelled = chart->modelled};
    chart->categories[chart->category_count++] = category;
}

// The whole speedup, then its factors, each starting where the one before it ends.
static void add_waterfall(Arena *arena, Chart *chart, Precision precision, Bound bound,
                          Split split) {
    static const Factor steps[] = {FACTOR_BYTES, FACTOR_ARITHMETIC, FACTOR_REMAINDER};
    const char *const names[] = {
        "fewer bytes",
        precision == PRECISION_FP16_ACC32 ? "arithmetic" : arithmetic_name(precision), "remainder"};
    add_bar(chart, precision,
            (Category){arena_text(arena, "%s, %s %s", precisions[precision].name,
                                  bound_names[bound], word_ratio(split.ratio).text),
                       ""},
            1, split.ratio);
    double reached = 1;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const double factor = split.factors[steps[i]];
        add_bar(chart, precision,
                (Category){"", arena_text(arena, "%s %s", names[i], word_ratio(factor).text)},
                reached, reached * factor);
        reached *= factor;
    }
}

static void plot_factors(ChartBuilder *builder) {
    Chart *chart = start_chart(builder, CHART_BARS, "factors", "Causes of the speedup");
    chart->x = (ChartAxis){"speedup over the fastest fp32", SCALE_RATIO};
    chart->caption = "The speedup of the largest case under each limit, and below it the three "
                     "factors that multiply to it.";
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        for (Bound bound = 0; bound < BOUND_LAUNCH; bound++) {
            const Split split = builder->device->profile->of[precision].gains[bound].split;
            if (is_drawable(split.factors[FACTOR_REMAINDER])) {
                add_waterfall(builder->arena, chart, precision, bound, split);
            }
        }
    }
    keep_chart(builder);
}

static Point on_roofline(const Row *row) {
    return (Point){.x = shape_flops(&row->subject.problem.shape) / row_bytes(row),
                   .y = row_gflops(row),
                   .modelled = row->source == SOURCE_MODELLED};
}

// The cases that have a speedup in the precision, spread over the range of `key`.
static size_t choose(ChartBuilder *builder, Precision precision,
                     double (*key)(const CaseResults *, Precision), size_t most) {
    size_t count = 0;
    for (const CaseResults *results = builder->device->cases;
         results < builder->device->cases + builder->device->case_count; results++) {
        if (is_drawable(case_speedup(results, precision).ratio)) {
            builder->entries[count] =
                (ChartEntry){.results = results, .key = key(results, precision)};
            count += is_drawable(builder->entries[count].key);
        }
    }
    qsort(builder->entries, count, sizeof *builder->entries, order_entries);
    return thin_out(builder->entries, count, most);
}

static double intensity(const CaseResults *results, Precision precision) {
    const bool has_roofs =
        results->bound != BOUND_UNKNOWN && results->best[precision]->row->peak_gflops > 0;
    return has_roofs ? on_roofline(results->baseline).x : NAN;
}

static void plot_roofline(ChartBuilder *builder) {
    const Precision precision = profile_subject(builder->device->profile);
    Chart *chart = start_chart(builder, CHART_ROOFLINE, "roofline", "Roofline");
    Series *wide = &chart->series[PRECISION_FP32];
    Series *half = &chart->series[precision];
    chart->x = (ChartAxis){"FLOP per byte", SCALE_POWERS_OF_10};
    chart->y = (ChartAxis){"GFLOP/s", SCALE_POWERS_OF_10};
    chart->caption =
        "Each arrow is a case going from fp32 to half precision. Half the bytes move "
        "it right, which helps under the sloping "
        "bandwidth ceiling; under the flat one, only faster arithmetic does. Caches, and "
        "algorithms such as Winograd's that save arithmetic, can take a point above its ceiling.";
    const size_t count = choose(builder, precision, intensity, MOST_ARROWS);
    for (size_t i = 0; i < count; i++) {
        const Row *baseline = builder->entries[i].results->baseline;
        const Row *row = builder->entries[i].results->best[precision]->row;
        const Point from = wide->points[wide->count++] = on_roofline(baseline);
        Point *to = &half->points[half->count++];
        *to = on_roofline(row);
        to->from_x = from.x;
        to->from_y = from.y;
        chart->gbps = baseline->peak_gbps;
        wide->roof = baseline->peak_gflops;
        half->roof = baseline->peak_gflops * arithmetic_gain(row, baseline);
    }
    keep_chart(builder);
}

static double error_of(const CaseResults *results, Precision precision) {
    return results->best[precision]->row->result.accuracy.error;
}

static void plot_error_against_speed(ChartBuilder *builder) {
    Chart *chart = start_chart(builder, CHART_SCATTER, "error-by-speed", "Error against speed");
    Series *wide = &chart->series[PRECISION_FP32];
    chart->x = (ChartAxis){"speedup over the fastest fp32", SCALE_RATIO};
    chart->y = (ChartAxis){"relative error", SCALE_POWERS_OF_10};
    chart->caption =
        "A marker for each case and precision, up to 40 of each. Lower right is better.";
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        Series *series = &chart->series[precision];
        const size_t count = choose(builder, precision, error_of, MOST_POINTS);
        const bool first = wide->count == 0;
        for (size_t i = 0; i < count; i++) {
            const CaseResults *results = builder->entries[i].results;
            const double base = results->baseline->result.accuracy.error;
            series->points[series->count++] = (Point){.x = case_speedup(results, precision).ratio,
                                                      .y = builder->entries[i].key,
                                                      .modelled = chart->modelled};
            if (first && is_drawable(base)) {
                wide->points[wide->count++] =
                    (Point){.x = 1, .y = base, .modelled = chart->modelled};
            }
        }
    }
    keep_chart(builder);
}

void plot_causes_of_device(ChartBuilder *builder) {
    plot_factors(builder);
    plot_roofline(builder);
    plot_error_against_speed(builder);
}
