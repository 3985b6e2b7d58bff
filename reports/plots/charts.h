// The charts of a report, and what their builders share.
#ifndef REPORTS_PLOTS_CHARTS_H
#define REPORTS_PLOTS_CHARTS_H

#include "reports/document/document.h"
#include "reports/document/wording.h"

void add_summary_charts(Document *document, const Analysis *analysis);
void add_device_charts(Document *document, const DeviceResults *device);

typedef struct {
    const CaseResults *results;
    double key;
    Case family; // the case without what varies along a curve
} ChartEntry;

typedef struct {
    Document *document;
    const DeviceResults *device;
    ChartEntry *entries; // room for every case
} ChartBuilder;

Chart start_chart(const ChartBuilder *builder, ChartKind kind, const char *name, const char *title);
bool keep_chart(const ChartBuilder *builder, const Chart *chart); // if it has a point

int order_entries(const void *left, const void *right); // by key

// Sorts by key, and keeps `most` entries at even steps, with the first and the last.
size_t thin_out(ChartEntry *entries, size_t count, size_t most);

void plot_cases_of_device(const ChartBuilder *builder);
void plot_causes_of_device(const ChartBuilder *builder);
void plot_curves_of_device(const ChartBuilder *builder);

#endif
