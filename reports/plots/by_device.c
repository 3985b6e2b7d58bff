// The charts that set the devices side by side.
#include "reports/plots/charts.h"

enum {
    MOST_LINES = 20 // of the plot by case, with its headings
};

// On the line that is about to be added. False where there is no speedup.
static bool add_dot(Chart *chart, Precision precision, Speedup speedup,
                    const DeviceResults *device) {
    if (is_drawable(speedup.ratio)) {
        chart_add_point(chart, precision,
                        (ChartPoint){.x = speedup.ratio,
                                     .y = (double)chart->category_count,
                                     .low = speedup.low,
                                     .high = speedup.high,
                                     .modelled = device->modelled});
    }
    return is_drawable(speedup.ratio);
}

static bool has_speedup(const CaseResults *results) {
    bool found = false;
    for (Precision precision = 0; results && precision < PRECISION_COUNT; precision++) {
        found |= is_drawable(case_speedup(results, precision).ratio);
    }
    return found;
}

typedef struct {
    const DeviceResults *const *all;
    size_t count;
} ChartDevices;

// The cases of one device on which it and another have a speedup. `shared` has room for them all.
static size_t find_shared_cases(ChartDevices devices, const DeviceResults *device,
                                const Case **shared) {
    size_t count = 0;
    for (const CaseResults *results = device->cases; results < device->cases + device->case_count;
         results++) {
        size_t sharers = 0;
        for (size_t i = 0; i < devices.count && sharers < 2; i++) {
            sharers += has_speedup(device_find_case(devices.all[i], results->subject));
        }
        shared[count] = results->subject;
        count += sharers == 2;
    }
    return count;
}

// A line for each device with a speedup on the case.
static void add_shared_case(Arena *arena, Chart *chart, ChartDevices devices, const Case *shared,
                            ChartSources *sources) {
    chart->headings[chart->category_count] = case_name(arena, devices.all[0]->usual, shared);
    for (size_t i = 0; i < devices.count; i++) {
        const DeviceResults *device = devices.all[i];
        const CaseResults *results = device_find_case(device, shared);
        bool any = false;
        for (Precision precision = 0; results && precision < PRECISION_COUNT; precision++) {
            any |= add_dot(chart, precision, case_speedup(results, precision), device);
        }
        if (any) {
            chart->categories[chart->category_count++] =
                (ChartCategory){device->short_name, source_names[device->earliest->source]};
            *sources = with_device(*sources, device);
        }
    }
}

static void plot_by_case(Document *document, ChartDevices devices) {
    Arena *arena = document->arena;
    const Case **shared = NULL;
    size_t count = 0;
    for (size_t i = 0; i < devices.count && count == 0; i++) {
        shared = arena_take(arena, devices.all[i]->case_count, sizeof(Case *));
        count = shared ? find_shared_cases(devices, devices.all[i], shared) : 0;
    }
    Chart chart = {.kind = CHART_DOTS,
                   .name = "speedup-by-device",
                   .title = "Speedup by case and device",
                   .x = {"speedup over the device's fastest fp32", SCALE_RATIO}};
    ChartSources sources = {false, false};
    const size_t shown = min_size(count, (MOST_LINES + devices.count / 2) / (devices.count + 1));
    for (size_t i = 0; i < shown; i++) {
        add_shared_case(arena, &chart, devices, shared[(2 * i + 1) * count / (2 * shown)],
                        &sources);
    }
    chart.subtitle = sources_text(sources, "filled: measured; hollow and dashed: modelled");
    chart.caption = arena_text(
        arena, "This shows %zu of the %s that the devices share, at even steps. %s", shown,
        word_count(count, "case").text, interval_caption(arena, "Lines", sources));
    if (shown > 0) {
        document_add_chart(document, &chart);
    }
}

void add_comparison_charts(Document *document, const Opening *opening) {
    const ChartDevices devices = {opening->order,
                                  min_size(opening->device_count, MOST_CHART_DEVICES)};
    if (devices.count > 1) {
        plot_sizes_of_devices(document, devices.all, devices.count);
        plot_by_case(document, devices);
    }
}
