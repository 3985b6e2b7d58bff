#include "process/ledger.h"

#include "support/text.h"

#define LEAST_NAMED_S 0.05 // less would read as zero

static const char *const category_names[TIME_CATEGORY_COUNT] = {
    [TIME_TIMING] = "timing",
    [TIME_PEAKS] = "peak rates",
    [TIME_PREDICTION] = "prediction",
    [TIME_REPORT] = "report",
    [TIME_CHECKING] = "checking",
    [TIME_REFERENCE] = "reference",
    [TIME_PLANNING] = "planning",
    [TIME_NETWORK] = "running the network",
    [TIME_WAITING] = "waiting for a device",
    [TIME_OTHER] = "start-up and the rest",
};

typedef struct {
    double seconds[TIME_CATEGORY_COUNT];
    TimeCategory current;
    double since_s;
} Ledger;

static Ledger ledger;

void ledger_open(double at_s) {
    ledger = (Ledger){.current = TIME_OTHER, .since_s = at_s};
}

// A worker's message can be older than the last entry.
void ledger_enter(TimeCategory category, double at_s) {
    if (at_s > ledger.since_s) {
        ledger.seconds[ledger.current] += at_s - ledger.since_s;
        ledger.since_s = at_s;
    }
    ledger.current = category;
}

static double sum_from(TimeCategory first) {
    double seconds = 0;
    for (TimeCategory category = first; category < TIME_CATEGORY_COUNT; category++) {
        seconds += ledger.seconds[category];
    }
    return seconds;
}

double ledger_total_s(void) {
    return sum_from(TIME_TIMING);
}

void ledger_describe(char *text, size_t size) {
    const double overhead_s = sum_from(FIRST_OVERHEAD);
    const char *separator = ":";
    text_format(text, size, "%.1f s", ledger_total_s());
    for (TimeCategory category = 0; category < TIME_CATEGORY_COUNT; category++) {
        if (category == FIRST_OVERHEAD) {
            text_append(text, size, "; overhead %.1f s (%.0f%%)", overhead_s,
                        100 * overhead_s / ledger_total_s());
            separator = ":";
        }
        if (ledger.seconds[category] >= LEAST_NAMED_S) {
            text_append(text, size, "%s %s %.1f", separator, category_names[category],
                        ledger.seconds[category]);
            separator = ",";
        }
    }
}
