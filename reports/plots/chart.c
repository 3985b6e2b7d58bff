#include "reports/analysis/profile.h"
#include "reports/document/wording.h"
#include "reports/plots/builder.h"

#include <string.h>

enum {
    MOST_IN_SUMMARY = 20, // lines of a plot
    MOST_ACROSS = 30
};

Chart *start_chart(ChartBuilder *builder, ChartKind kind, const char *name, const char *title) {
    Arena *arena = builder->arena;
    builder->draft = (Chart){
        .kind = kind,
        .modelled = builder->device->modelled,
        .name = arena_text(arena, "%s%s", builder->prefix, name),
        .title = arena_text(arena, "%s (%s)", title, device_setting(arena, builder->device)),
        .subtitle = builder->device->name};
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        builder->draft.series[precision].name = precisions[precision].name;
    }
    return &builder->draft;
}

bool keep_chart(ChartBuilder *builder) {
    size_t points = 0;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        points += builder->draft.series[precision].count;
    }
    Chart *kept = points > 0 ? arena_take(builder->arena, 1, sizeof *kept) : NULL;
    if (kept) {
        *kept = builder->draft;
        *builder->end = kept;
        builder->end = &kept->next;
    }
    return kept != NULL;
}

int order_entries(const void *left, const void *right) {
    const ChartEntry *a = left;
    const ChartEntry *b = right;
    const int by_key = order_of(a->key, b->key);
    return by_key != 0 ? by_key : order_in_run(a->results->earliest, b->results->earliest);
}

size_t thin_out(ChartEntry *entries, size_t count, size_t most) {
    for (size_t i = 0; count > most && i < most; i++) {
        entries[i] = entries[i * (count - 1) / (most - 1)];
    }
    return min_size(count, most);
}

Chart *charts_of_device(Arena *arena, const DeviceResults *device, const char *prefix) {
    Chart *first = NULL;
    ChartBuilder builder = {.arena = arena,
                            .device = device,
                            .prefix = prefix,
                            .entries = arena_take(arena, device->case_count, sizeof(ChartEntry)),
                            .end = &first};
    if (builder.entries) {
        plot_causes_of_device(&builder);
        plot_cases_of_device(&builder);
        plot_curves_of_device(&builder);
    }
    return first;
}

// On the line that is about to be added. False where there is no speedup.
static bool add_dot(Chart *chart, Precision precision, Speedup speedup,
                    const DeviceResults *device) {
    Series *series = &chart->series[precision];
    series->name = precisions[precision].name;
    if (is_drawable(speedup.ratio)) {
        series->points[series->count++] = (Point){.x = speedup.ratio,
                                                  .y = (double)chart->category_count,
                                                  .low = speedup.low,
                                                  .high = speedup.high,
                                                  .modelled = device->modelled};
    }
    return is_drawable(speedup.ratio);
}

// Adds none where no precision has a speedup under that limit.
static void add_summary_line(Arena *arena, Chart *chart, const DeviceResults *device, Bound bound) {
    bool any = false;
    for (Precision precision = 0; precision < PRECISION_COUNT; precision++) {
        const Gain *gain = &device->profile->of[precision].gains[bound];
        any |= add_dot(chart, precision, gain->speedup, device);
    }
    if (any) {
        chart->categories[chart->category_count++] =
            (Category){"", arena_text(arena, "%.*s, %s", (int)strcspn(bound_names[bound], "-"),
                                      bound_names[bound], source_names[device->earliest->source])};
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

static void tell_sources(Chart *chart, size_t devices, size_t modelled) {
    chart->modelled = modelled == devices;
    chart->subtitle = modelled == 0 ? "measured" : "filled: measured; hollow and dashed: modelled";
    if (chart->modelled) {
        chart->subtitle = "modelled, not measured";
    }
}

// A line for each device with a speedup on the case; none unless there are two.
static void add_shared_case(Arena *arena, Chart *chart, const Study *study, size_t devices,
                            const CaseResults *shared) {
    const Chart before = *chart;
    for (const DeviceResults *device = study->devices; device < study->devices + devices;
         device++) {
        const CaseResults *results = device_find_case(device, shared->subject);
        bool any = false;
        for (Precision precision = 0; results && precision < PRECISION_COUNT; precision++) {
            any |= add_dot(chart, precision, case_speedup(results, precision), device);
        }
        if (any) {
            chart->categories[chart->category_count++] = (Category){
                without_brands(arena, device->name), source_names[device->earliest->source]};
        }
    }
    if (chart->category_count < before.category_count + 2) {
        *chart = before;
    } else {
        chart->headings[before.category_count] = case_name(arena, study->devices, shared->subject);
    }
}

Chart *chart_across_devices(Arena *arena, const Study *study) {
    const size_t devices = min_size(study->device_count, MOST_IN_SUMMARY / 2);
    const DeviceResults *last = &study->devices[devices - 1];
    const size_t cases = min_size(last->case_count, MOST_ACROSS / devices);
    Chart *chart = arena_take(arena, 1, sizeof *chart);
    if (!chart) {
        return NULL;
    }
    *chart = (Chart){.kind = CHART_DOTS,
                     .name = "speedup-by-device",
                     .title = "Speedup by case and device",
                     .x = {"speedup over the device's fastest fp32", SCALE_RATIO},
                     .caption = "Cases that the devices share, taken at even steps. Each device's "
                                "own plots have the rest."};
    size_t modelled = 0;
    for (size_t i = 0; i < devices; i++) {
        modelled += study->devices[i].modelled;
    }
    for (size_t i = 0; i < cases; i++) {
        add_shared_case(arena, chart, study, devices,
                        &last->cases[(2 * i + 1) * last->case_count / (2 * cases)]);
    }
    tell_sources(chart, devices, modelled);
    return chart->category_count > 0 ? chart : NULL;
}

Chart *chart_of_study(Arena *arena, const Study *study) {
    Chart *chart = arena_take(arena, 1, sizeof *chart);
    if (!chart) {
        return NULL;
    }
    *chart = (Chart){.kind = CHART_DOTS,
                     .narrow = true,
                     .name = "summary",
                     .title = "Speedup over the fastest fp32",
                     .x = {"speedup", SCALE_RATIO}};
    size_t shown = 0;
    size_t modelled = 0;
    for (; shown < study->device_count && chart->category_count + 2 <= MOST_IN_SUMMARY; shown++) {
        const DeviceResults *device = &study->devices[shown];
        const size_t before = chart->category_count;
        for (Bound bound = 0;
             bound < BOUND_COUNT && (bound < BOUND_LAUNCH || chart->category_count == before);
             bound++) {
            add_summary_line(arena, chart, device, bound);
        }
        if (chart->category_count == before) {
            chart->categories[chart->category_count++] = (Category){"", "no speedup"};
        }
        chart->headings[before] = without_brands(arena, device->name);
        modelled += device->modelled;
    }
    tell_sources(chart, shown, modelled);
    chart->caption = arena_text(
        arena, "Each device's largest case under each limit, with intervals.%s",
        shown < study->device_count ? arena_text(arena, " This shows the first %zu of %zu devices.",
                                                 shown, study->device_count)
                                    : "");
    return chart;
}
