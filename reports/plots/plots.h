// Puts charts in the document, and then draws them all into plots/.
#ifndef REPORTS_PLOTS_PLOTS_H
#define REPORTS_PLOTS_PLOTS_H

#include "reports/analysis/comparison.h"
#include "reports/document/document.h"
#include "reports/folder/draft.h"

typedef struct {
    struct Chart *first, *last; // in the order of the document's figures
    size_t count;
} Plotter;

void plots_add(Plotter *plotter, Document *document, struct Chart *charts); // a list
void add_summary_plot(Plotter *plotter, Document *document, const Study *study);
void add_device_plots(Plotter *plotter, Document *document, const DeviceResults *device);

// Into a report's draft. False only where a file could not be written. Figures that gnuplot does
// not draw give way to a note, and `warning` says why and how to get them.
bool plots_draw(Draft *draft, const Plotter *plotter, Document *document, Error *warning,
                Error *error);

#endif
