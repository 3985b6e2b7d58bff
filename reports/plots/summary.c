// The charts that set the devices side by side.
#include "reports/plots/charts.h"

enum {
    MOST_IN_SUMMARY = 20, // lines of a plot
    MOST_ACROSS = 30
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

// Adds none where no precision has a speedup under that limit.
static void add_summary_line(Arena *arena, Chart *chart, const DeviceResults *device, Bound bound) {
    static const char *const limits[BOUND_COUNT] = {"compute", "bandwidth", "launch",
                                                    "unclassified"};
    bool any = false;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const BoundGain *gain = &device->profile->of[precision].gains[bound];
        any |= add_dot(chart, precision, gain->speedup, device);
    }
    if (any) {
        chart->categories[chart->category_count++] = (ChartCategory){
            "", arena_text(arena, "%s, %s", limits[bound], source_names[device->earliest->source])};
    }
}

static const char *without_brands(Arena *arena, const char *name) {
    static const char *const brands[] = {"(R)", "(TM)", "NVIDIA ", "GeForce ", "Intel ", "AMD "};
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        for (const char *at; (at = strstr(name, brands[i]));) {
            name = arena_text(arena, "%.*s%s", (int)(at - name), name, at + strlen(brands[i]));
        }
    }
    return name;
}

static void set_sources(Chart *chart, const Analysis *analysis, size_t devices) {
    const size_t modelled = count_modelled(analysis->devices, devices);
    const char *mixed =
        modelled == 0 ? "measured" : "filled: measured; hollow and dashed: modelled";
    chart->modelled = modelled == devices;
    chart->subtitle = chart->modelled ? "modelled, not measured" : mixed;
}

// A line for each device with a speedup on the case; none unless there are two.
static void add_shared_case(Arena *arena, Chart *chart, const Analysis *analysis, size_t devices,
                            const CaseResults *shared) {
    const Chart before = *chart;
    for (const DeviceResults *device = analysis->devices; device < analysis->devices + devices;
         device++) {
        const CaseResults *results = device_find_case(device, shared->subject);
        bool any = false;
        for (Precision precision = 0; results && precision < PRECISION_COUNT; precision++) {
            any |= add_dot(chart, precision, case_speedup(results, precision), device);
        }
        if (any) {
            chart->categories[chart->category_count++] = (ChartCategory){
                without_brands(arena, device->name), source_names[device->earliest->source]};
        }
    }
    if (chart->category_count < before.category_count + 2) {
        *chart = before;
    } else {
        chart->headings[before.category_count] =
            case_name(arena, analysis->devices->usual, shared->subject);
    }
}

static void add_chart_by_case(Document *document, const Analysis *analysis) {
    const size_t devices = min_size(analysis->device_count, MOST_IN_SUMMARY / 2);
    if (devices < 2) {
        return;
    }
    const DeviceResults *last = &analysis->devices[devices - 1];
    const size_t cases = min_size(last->case_count, MOST_ACROSS / devices);
    Chart chart = {.kind = CHART_DOTS,
                   .name = "speedup-by-device",
                   .title = "Speedup by case and device",
                   .x = {"speedup over the device's fastest fp32", SCALE_RATIO},
                   .caption = "Cases that the devices share, taken at even steps. Each device's "
                              "own plots have the rest."};
    for (size_t i = 0; i < cases; i++) {
        add_shared_case(document->arena, &chart, analysis, devices,
                        &last->cases[(2 * i + 1) * last->case_count / (2 * cases)]);
    }
    set_sources(&chart, analysis, devices);
    if (chart.category_count > 0) {
        document_add_chart(document, &chart);
    }
}

void add_summary_charts(Document *document, const Analysis *analysis) {
    Arena *arena = document->arena;
    Chart chart = {.kind = CHART_DOTS,
                   .narrow = true,
                   .name = "summary",
                   .title = "Speedup over the fastest fp32",
                   .caption = "Each device's largest case under each limit, with intervals.",
                   .x = {"speedup", SCALE_RATIO}};
    size_t shown = 0;
    for (; shown < analysis->device_count && chart.category_count + 2 <= MOST_IN_SUMMARY; shown++) {
        const DeviceResults *device = &analysis->devices[shown];
        const size_t before = chart.category_count;
        for (Bound bound = 0;
             bound < BOUND_COUNT && (bound < BOUND_LAUNCH || chart.category_count == before);
             bound++) {
            add_summary_line(arena, &chart, device, bound);
        }
        if (chart.category_count == before) {
            chart.categories[chart.category_count++] = (ChartCategory){"", "no speedup"};
        }
        chart.headings[before] = without_brands(arena, device->name);
    }
    set_sources(&chart, analysis, shown);
    if (shown < analysis->device_count) {
        chart.caption = arena_text(arena, "%s This shows the first %zu of %zu devices.",
                                   chart.caption, shown, analysis->device_count);
    }
    document_add_chart(document, &chart);
    add_chart_by_case(document, analysis);
}
