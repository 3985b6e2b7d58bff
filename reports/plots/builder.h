// What the makers of a device's charts share.
#ifndef REPORTS_PLOTS_BUILDER_H
#define REPORTS_PLOTS_BUILDER_H

#include "reports/plots/chart.h"

typedef struct {
    const CaseResults *results;
    double key;
    Case family; // the case without what varies along a curve
} ChartEntry;

typedef struct {
    Arena *arena;
    const DeviceResults *device;
    const char *prefix;
    ChartEntry *entries; // room for every case
    Chart draft;
    Chart **end; // of the list of those that are kept
} ChartBuilder;

Chart *start_chart(ChartBuilder *builder, ChartKind kind, const char *name, const char *title);
bool keep_chart(ChartBuilder *builder); // if the draft has a point

int order_entries(const void *left, const void *right); // by key

// Keeps `most` entries at even steps, with the first and the last.
size_t thin_out(ChartEntry *entries, size_t count, size_t most);

void plot_cases_of_device(ChartBuilder *builder);
void plot_causes_of_device(ChartBuilder *builder);
void plot_curves_of_device(ChartBuilder *builder);

#endif
