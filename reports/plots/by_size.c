// Speedup against size, for each family of shapes.
#include "reports/analysis/families.h"
#include "reports/plots/charts.h"

enum {
    FIRST_DEVICE_SERIES = MOST_SERIES - MOST_CHART_DEVICES // their colours are not the precisions'
};

// Of a large family, members at even steps, with the first and the last.
static const FamilyMember *member_at(const SizeFamily *family, size_t step) {
    const size_t steps = min_size(family->count, MOST_POINTS);
    return &family->members[step * (family->count - 1) / max_size(steps - 1, 1)];
}

// The family's cases on a device, which may be another than the one that it was found on.
static void trace(Chart *chart, size_t series, const char *name, const SizeFamily *family,
                  const DeviceResults *device, Precision precision) {
    for (size_t step = 0; step < min_size(family->count, MOST_POINTS); step++) {
        const FamilyMember *member = member_at(family, step);
        const CaseResults *results = device_find_case(device, member->results->subject);
        const Speedup speedup = results ? case_speedup(results, precision) : speedup_of(NULL, NULL);
        if (is_drawable(speedup.ratio) && !result_is_useless(results, precision)) {
            chart_add_to_series(chart, series, name,
                                (ChartPoint){.x = member->size,
                                             .y = speedup.ratio,
                                             .low = speedup.low,
                                             .high = speedup.high,
                                             .modelled = device->modelled});
        }
    }
}

static void describe(Arena *arena, Chart *chart, const SizeFamily *family,
                     const DeviceResults *device) {
    const Case *first = family->members[0].results->subject;
    const Case *last = family->members[family->count - 1].results->subject;
    chart->detail = arena_text(arena, "%s to %s", case_in_brief(arena, device->usual, first),
                               case_shape(arena, device->usual, last));
    chart->x = (ChartAxis){family->size_name, SCALE_SIZES};
    chart->y = (ChartAxis){"speedup over the fastest fp32", SCALE_RATIO};
}

static const char *caption_with(Arena *arena, const char *intervals) {
    return arena_text(arena,
                      "Above 1x is faster than fp32. %s On the right are the values at that edge.",
                      intervals);
}

void plot_sizes_of_device(const ChartBuilder *builder, size_t most_of_a_workload) {
    Arena *arena = builder->document->arena;
    const FamilyList families = families_of(arena, builder->device, most_of_a_workload);
    for (size_t i = 0, number = 1; i < families.count; i++) {
        Chart chart =
            start_chart(builder, CHART_CURVES, arena_text(arena, "speedup-by-size-%zu", number),
                        "Speedup against size");
        describe(arena, &chart, &families.all[i], builder->device);
        chart.caption = caption_with(arena, device_interval_caption(builder, "Vertical lines"));
        for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
            trace(&chart, precision, precisions[precision].name, &families.all[i], builder->device,
                  precision);
        }
        number += keep_chart(builder, &chart);
    }
}

// The precision that does best on the family's largest case that the device has, net of its error.
static Precision best_precision(const SizeFamily *family, const DeviceResults *device) {
    Precision best = PRECISION_FP32;
    double best_merit = 0;
    for (size_t i = family->count; i > 0 && best == PRECISION_FP32; i--) {
        const CaseResults *results =
            device_find_case(device, family->members[i - 1].results->subject);
        for (Precision precision = 0; results && precision < PRECISION_COUNT; precision++) {
            const double merit =
                speedup_net_of_error(precision, case_speedup(results, precision).ratio);
            if (merit > best_merit && !result_is_useless(results, precision)) {
                best = precision;
                best_merit = merit;
            }
        }
    }
    return best;
}

static size_t count_members(const FamilyList *families) {
    size_t count = 0;
    for (size_t i = 0; i < families->count; i++) {
        count += families->all[i].count;
    }
    return count;
}

// The families are those of the device that has the most of their cases.
void plot_sizes_of_devices(Document *document, const DeviceResults *const *devices, size_t count) {
    Arena *arena = document->arena;
    FamilyList families = {.count = 0};
    for (size_t i = 0; i < count; i++) {
        const FamilyList own = families_of(arena, devices[i], MOST_FAMILIES_OF_A_WORKLOAD);
        families = count_members(&own) > count_members(&families) ? own : families;
    }
    for (size_t index = 0, number = 1; index < families.count; index++) {
        const SizeFamily *family = &families.all[index];
        Chart chart = {.kind = CHART_CURVES,
                       .name = arena_text(arena, "speedup-by-size-%zu", number),
                       .title = "Speedup against size, by device"};
        ChartSources sources = {false, false};
        for (size_t i = 0; i < count; i++) {
            const Precision precision = best_precision(family, devices[i]);
            trace(&chart, FIRST_DEVICE_SERIES + i,
                  arena_text(arena, "%s, %s", devices[i]->short_name, precisions[precision].name),
                  family, devices[i], precision);
            if (chart.series[FIRST_DEVICE_SERIES + i].count > 0) {
                sources = with_device(sources, devices[i]);
            }
        }
        describe(arena, &chart, family, devices[0]);
        chart.subtitle = sources_text(sources, "filled: measured; hollow and dashed: modelled");
        chart.caption =
            arena_text(arena, "Each device is in the precision that suits its largest size. %s",
                       caption_with(arena, interval_caption(arena, "Vertical lines", sources)));
        if (chart_count_series(&chart) > 1) {
            document_add_chart(document, &chart);
            number++;
        }
    }
}
