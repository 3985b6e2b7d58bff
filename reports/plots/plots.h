// Draws a document's charts into plots/.
#ifndef REPORTS_PLOTS_PLOTS_H
#define REPORTS_PLOTS_PLOTS_H

#include "reports/document/document.h"
#include "reports/folder/draft.h"

// Into the draft of a report. False only where a file could not be written. Figures
// that gnuplot does not draw give way to a note, and `warning` says why and how to get them.
bool plots_draw(Draft *draft, Document *document, Error *warning, Error *error);

#endif
