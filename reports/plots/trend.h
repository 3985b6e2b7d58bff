// Times over many nights, with a mark where they changed.
#ifndef REPORTS_PLOTS_TREND_H
#define REPORTS_PLOTS_TREND_H

#include "reports/gate/trend.h"
#include "reports/plots/chart.h"

// Each precision's geometric mean over those courses. The caller gives it its name and its words.
// NULL where the pool fails.
Chart *chart_of_trend(Arena *arena, const Trend *trend, const Course *courses, size_t count);

// The part of its script that sets both axes and the marks.
void chart_write_trend_axes(FILE *stream, const Chart *chart);

#endif
