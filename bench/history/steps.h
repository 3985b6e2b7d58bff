// Where a series moves to another level and stays there. The gate and the trend share this.
#ifndef HISTORY_STEPS_H
#define HISTORY_STEPS_H

#include <stdbool.h>
#include <stddef.h>

// No noise is taken to be this large, so that a doubling always shows.
#define MOST_NOISE 1.8

enum {
    RECENT_RUNS = 10,
    LONGEST_SERIES = 40
};

// Positive values, the earliest first.
typedef struct {
    double values[LONGEST_SERIES];
    size_t count;
} RunSeries;

typedef struct {
    bool starts_level[LONGEST_SERIES];
    bool is_outlier[LONGEST_SERIES]; // unlike its neighbours and all other recent runs
    size_t latest;                   // where the latest level starts; 0 where there is no step
} SeriesSteps;

// Values within the factor `alike` of each other are of one level. At a step, all the runs that
// follow, two at least, lie on one side of the runs before. A series that goes back and forth has
// none: that is its noise.
SeriesSteps steps_find(const RunSeries *series, double alike);

#endif
