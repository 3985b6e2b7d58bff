#include "reports/plots/charts.h"

#include <stdlib.h>

enum {
    MOST_SIZE_CHARTS_OF_A_WORKLOAD = 16 // over all devices
};

Chart start_chart(const ChartBuilder *builder, ChartKind kind, const char *name,
                  const char *title) {
    Arena *arena = builder->document->arena;
    return (Chart){.kind = kind,
                   .modelled = builder->device->modelled,
                   .name = arena_text(arena, "%s%s", builder->document->prefix, name),
                   .title = title,
                   .subtitle = arena_text(arena, "%s, %s", builder->device->name,
                                          device_setting(arena, builder->device))};
}

bool keep_chart(const ChartBuilder *builder, const Chart *chart) {
    if (chart_count_series(chart) > 0) {
        document_add_chart(builder->document, chart);
    }
    return chart_count_series(chart) > 0;
}

const char *interval_caption(Arena *arena, const char *marks, ChartSources sources) {
    if (sources.measured && sources.modelled) {
        return arena_text(arena, "%s are intervals: 95%% where measured, and 90%% where modelled.",
                          marks);
    }
    return arena_text(arena,
                      sources.modelled ? "%s are the model's 90%% intervals."
                                       : "%s are 95%% intervals of the measurements.",
                      marks);
}

const char *device_interval_caption(const ChartBuilder *builder, const char *marks) {
    return interval_caption(builder->document->arena, marks,
                            with_device((ChartSources){false, false}, builder->device));
}

const char *sources_text(ChartSources sources, const char *mixed) {
    if (!sources.modelled) {
        return "measured";
    }
    return sources.measured ? mixed : "modelled, not measured";
}

int order_entries(const void *left, const void *right) {
    const ChartEntry *a = left;
    const ChartEntry *b = right;
    const int by_key = order_of(a->key, b->key);
    return by_key != 0 ? by_key : order_in_run(a->results->earliest, b->results->earliest);
}

size_t thin_out(ChartEntry *entries, size_t count, size_t most) {
    qsort(entries, count, sizeof *entries, order_entries);
    for (size_t i = 0; count > most && i < most; i++) {
        entries[i] = entries[i * (count - 1) / (most - 1)];
    }
    return min_size(count, most);
}

void add_device_charts(Document *document, const DeviceResults *device, size_t device_count) {
    const ChartBuilder builder = {
        document, device, arena_take(document->arena, device->case_count, sizeof(ChartEntry))};
    if (builder.entries) {
        plot_factors_of_device(&builder);
        plot_sizes_of_device(&builder, max_size(MOST_SIZE_CHARTS_OF_A_WORKLOAD / device_count, 1));
        plot_explanations_of_device(&builder);
        plot_cases_of_device(&builder);
        plot_curves_of_device(&builder);
    }
}
