#include "reports/plots/charts.h"

#include <stdlib.h>

Chart start_chart(const ChartBuilder *builder, ChartKind kind, const char *name,
                  const char *title) {
    Arena *arena = builder->document->arena;
    return (Chart){.kind = kind,
                   .modelled = builder->device->modelled,
                   .name = arena_text(arena, "%s%s", builder->document->prefix, name),
                   .title =
                       arena_text(arena, "%s (%s)", title, device_setting(arena, builder->device)),
                   .subtitle = builder->device->name};
}

bool keep_chart(const ChartBuilder *builder, const Chart *chart) {
    if (chart_count_series(chart) > 0) {
        document_add_chart(builder->document, chart);
    }
    return chart_count_series(chart) > 0;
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

void add_device_charts(Document *document, const DeviceResults *device) {
    const ChartBuilder builder = {
        document, device, arena_take(document->arena, device->case_count, sizeof(ChartEntry))};
    if (builder.entries) {
        plot_causes_of_device(&builder);
        plot_cases_of_device(&builder);
        plot_curves_of_device(&builder);
    }
}
