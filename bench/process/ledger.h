// Where a run's wall time goes. The process has one ledger, and each moment is in one account.
#ifndef PROCESS_LEDGER_H
#define PROCESS_LEDGER_H

#include <stddef.h>

typedef enum {
    ACCOUNT_TIMING,
    ACCOUNT_PEAKS,
    ACCOUNT_PREDICTION,
    ACCOUNT_REPORT,
    // The rest is overhead.
    ACCOUNT_CHECKING,
    ACCOUNT_REFERENCE,
    ACCOUNT_PLANNING,
    ACCOUNT_NETWORK,
    ACCOUNT_WAITING,
    ACCOUNT_OTHER,
    ACCOUNT_COUNT,
    FIRST_OVERHEAD = ACCOUNT_CHECKING
} Account;

// Times are those of clock_seconds(), which all processes share. The ledger opens in ACCOUNT_OTHER.
void ledger_open(double at_s);
void ledger_enter(Account account, double at_s);

// Both go up to the last entry.
double ledger_total_s(void);
void ledger_describe(char *text, size_t size);

#endif
