// Plots that explain: the roofline, and error against speed.
#include "reports/plots/charts.h"

enum {
    MOST_ARROWS = 10
};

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
    Arena *arena = builder->document->arena;
    const Precision precision = builder->device->profile->featured;
    Chart chart = start_chart(builder, CHART_ROOFLINE, "roofline", "Roofline");
    chart.x = (ChartAxis){"FLOP per byte", SCALE_POWERS_OF_10};
    chart.y = (ChartAxis){"GFLOP/s", SCALE_POWERS_OF_10};
    const char *shapes = "";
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
        shapes = join_texts(arena, shapes, ", ",
                            case_in_brief(arena, builder->device->usual, &row->subject));
    }
    for (Precision each = 0; each < PRECISION_COUNT; each++) {
        chart.series[each].name = arena_text(arena, "%s, peak %s GFLOP/s", precisions[each].name,
                                             word_figure(chart.series[each].roof).text);
    }
    chart.detail = arena_text(arena, "Peak bandwidth %s GB/s", word_figure(chart.gbps).text);
    chart.caption = arena_text(
        arena,
        "Each arrow is a case going from fp32 to %s. Fewer bytes move it right, which helps under "
        "the sloping bandwidth peak; under the flat one, only faster arithmetic does. Caches, and "
        "algorithms such as Winograd's that save arithmetic, can take a point above its peak. "
        "From left to right, the arrows start at %s.",
        precisions[precision].name, shapes);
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

void plot_explanations_of_device(const ChartBuilder *builder) {
    plot_roofline(builder);
    plot_error_against_speed(builder);
}
