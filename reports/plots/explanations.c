// Plots that explain: the factors, the roofline, and error against speed.
#include "reports/plots/charts.h"

enum {
    MOST_ARROWS = 10
};

static void add_bar(Chart *chart, Precision precision, ChartCategory category, double from,
                    double to) {
    chart_add_point(chart, precision,
                    (ChartPoint){.x = to,
                                 .y = (double)chart->category_count,
                                 .low = fmin(from, to),
                                 .high = fmax(from, to)});
    chart->categories[chart->category_count++] = category;
}

// The whole speedup, then its factors, each starting where the one before it ends.
static void add_waterfall(Arena *arena, Chart *chart, Precision precision, Bound bound,
                          SpeedupSplit split) {
    static const SplitFactor steps[] = {FACTOR_BYTES, FACTOR_ARITHMETIC, FACTOR_REMAINDER};
    const char *const names[] = {"fewer bytes", arithmetic_name(arena, precision), "remainder"};
    add_bar(chart, precision,
            (ChartCategory){arena_text(arena, "%s, %s %s", precisions[precision].name,
                                       bound_names[bound], word_ratio(split.ratio).text),
                            ""},
            1, split.ratio);
    double reached = 1;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const double factor = split.factors[steps[i]];
        add_bar(chart, precision,
                (ChartCategory){"", arena_text(arena, "%s %s", names[i], word_ratio(factor).text)},
                reached, reached * factor);
        reached *= factor;
    }
}

static void plot_factors(const ChartBuilder *builder) {
    Chart chart = start_chart(builder, CHART_BARS, "factors", "Causes of the speedup");
    chart.x = (ChartAxis){"speedup over the fastest fp32", SCALE_RATIO};
    chart.caption = "The speedup of the largest case under each limit, and below it the three "
                    "factors that multiply to it.";
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        for (Bound bound = 0; bound < BOUND_LAUNCH; bound++) {
            const SpeedupSplit split = builder->device->profile->of[precision].gains[bound].split;
            if (is_drawable(split.factors[FACTOR_REMAINDER])) {
                add_waterfall(builder->document->arena, &chart, precision, bound, split);
            }
        }
    }
    keep_chart(builder, &chart);
}

static ChartPoint on_roofline(const Row *row) {
    return (ChartPoint){.x = shape_flops(&row->subject.problem.shape) / row_bytes(row),
                        .y = row_gflops(row)};
}

// The cases that have a speedup in the precision, spread over the range of `key`.
static size_t choose(const ChartBuilder *builder, Precision precision,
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
    return thin_out(builder->entries, count, most);
}

static double intensity(const CaseResults *results, Precision precision) {
    const bool has_roofs =
        results->bound != BOUND_UNKNOWN && results->best[precision]->peak_gflops > 0;
    return has_roofs ? on_roofline(results->baseline).x : NAN;
}

static void plot_roofline(const ChartBuilder *builder) {
    const Precision precision = builder->device->profile->featured;
    Chart chart = start_chart(builder, CHART_ROOFLINE, "roofline", "Roofline");
    chart.x = (ChartAxis){"FLOP per byte", SCALE_POWERS_OF_10};
    chart.y = (ChartAxis){"GFLOP/s", SCALE_POWERS_OF_10};
    chart.caption = arena_text(
        builder->document->arena,
        "Each arrow is a case going from fp32 to %s. Fewer bytes move it right, which helps under "
        "the sloping bandwidth peak; under the flat one, only faster arithmetic does. Caches, and "
        "algorithms such as Winograd's that save arithmetic, can take a point above its peak.",
        precisions[precision].name);
    const size_t count = choose(builder, precision, intensity, MOST_ARROWS);
    for (size_t i = 0; i < count; i++) {
        const Row *baseline = builder->entries[i].results->baseline;
        const Row *row = builder->entries[i].results->best[precision];
        const ChartPoint from = on_roofline(baseline);
        ChartPoint to = on_roofline(row);
        to.from_x = from.x;
        to.from_y = from.y;
        chart_add_point(&chart, PRECISION_FP32, from);
        chart_add_point(&chart, precision, to);
        chart.gbps = baseline->peak_gbps;
        chart.series[PRECISION_FP32].roof = baseline->peak_gflops;
        chart.series[precision].roof = baseline->peak_gflops * arithmetic_gain(row, baseline);
    }
    keep_chart(builder, &chart);
}

static double error_of(const CaseResults *results, Precision precision) {
    return results->best[precision]->result.accuracy.error;
}

static void plot_error_against_speed(const ChartBuilder *builder) {
    Chart chart = start_chart(builder, CHART_SCATTER, "error-by-speed", "Error against speed");
    chart.x = (ChartAxis){"speedup over the fastest fp32", SCALE_RATIO};
    chart.y = (ChartAxis){"relative error", SCALE_POWERS_OF_10};
    chart.caption =
        "A marker for each case and precision, up to 40 of each. Lower right is better.";
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const size_t count = choose(builder, precision, error_of, MOST_POINTS);
        const bool first = chart.series[PRECISION_FP32].count == 0;
        for (size_t i = 0; i < count; i++) {
            const CaseResults *results = builder->entries[i].results;
            const double base = results->baseline->result.accuracy.error;
            chart_add_point(&chart, precision,
                            (ChartPoint){.x = case_speedup(results, precision).ratio,
                                         .y = builder->entries[i].key});
            if (first && is_drawable(base)) {
                chart_add_point(&chart, PRECISION_FP32, (ChartPoint){.x = 1, .y = base});
            }
        }
    }
    keep_chart(builder, &chart);
}

void plot_causes_of_device(const ChartBuilder *builder) {
    plot_factors(builder);
    plot_roofline(builder);
    plot_error_against_speed(builder);
}
