// Where a run's wall time goes. The process has one ledger, and each moment is in one category.
#ifndef PROCESS_LEDGER_H
#define PROCESS_LEDGER_H

#include <stddef.h>

typedef enum {
    TIME_TIMING,
    TIME_PEAKS,
    TIME_PREDICTION,
    TIME_REPORT,
    // The rest is overhead.
    TIME_CHECKING,
    TIME_REFERENCE,
    TIME_PLANNING,
    TIME_NETWORK,
    TIME_WAITING,
    TIME_OTHER,
    TIME_CATEGORY_COUNT,
    FIRST_OVERHEAD = TIME_CHECKING
} TimeCategory;

// Times are those of clock_seconds(), which all processes share. The ledger opens in TIME_OTHER.
void ledger_open(double at_s);
void ledger_enter(TimeCategory category, double at_s);

// Both go up to the last entry.
double ledger_total_s(void);
void ledger_describe(char *text, size_t size);

#endif
