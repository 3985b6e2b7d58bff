#include "process/ledger.h"

#include "support/text.h"

#define LEAST_NAMED_S 0.05 // less would read as zero

static const char *const account_names[ACCOUNT_COUNT] = {
    [ACCOUNT_TIMING] = "timing",
    [ACCOUNT_PEAKS] = "ceilings",
    [ACCOUNT_PREDICTION] = "prediction",
    [ACCOUNT_REPORT] = "report",
    [ACCOUNT_CHECKING] = "checking",
    [ACCOUNT_REFERENCE] = "reference",
    [ACCOUNT_PLANNING] = "planning",
    [ACCOUNT_NETWORK] = "running the network",
    [ACCOUNT_WAITING] = "waiting for a device",
    [ACCOUNT_OTHER] = "start-up and the rest",
};

typedef struct {
    double seconds[ACCOUNT_COUNT];
    Account current;
    double since_s;
} Ledger;

static Ledger ledger;

void ledger_open(double at_s) {
    ledger = (Ledger){.current = ACCOUNT_OTHER, .since_s = at_s};
}

// A worker's news can be older than the last entry.
void ledger_enter(Account account, double at_s) {
    if (at_s > ledger.since_s) {
        ledger.seconds[ledger.current] += at_s - ledger.since_s;
        ledger.since_s = at_s;
    }
    ledger.current = account;
}

static double sum_from(Account first) {
    double seconds = 0;
    for (Account account = first; account < ACCOUNT_COUNT; account++) {
        seconds += ledger.seconds[account];
    }
    return seconds;
}

double ledger_total_s(void) {
    return sum_from(ACCOUNT_TIMING);
}

void ledger_describe(char *text, size_t size) {
    const double overhead_s = sum_from(FIRST_OVERHEAD);
    const char *separator = ":";
    text_format(text, size, "%.1f s", ledger_total_s());
    for (Account account = 0; account < ACCOUNT_COUNT; account++) {
        if (account == FIRST_OVERHEAD) {
            text_append(text, size, "; overhead %.1f s (%.0f%%)", overhead_s,
                        100 * overhead_s / ledger_total_s());
            separator = ":";
        }
        if (ledger.seconds[account] >= LEAST_NAMED_S) {
            text_append(text, size, "%s %s %.1f", separator, account_names[account],
                        ledger.seconds[account]);
            separator = ",";
        }
    }
}
