#include "process/interrupt.h"

#include "support/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    GRACE_S = 3,
    NAP_MS = 10,
    SIGNAL_EXIT = 128
};

static volatile sig_atomic_t received;

static void note(int signal_number) {
    if (received == 0) {
        received = signal_number;
        alarm(GRACE_S);
    }
}

// A row goes out in one write, so none is torn; and the kernel kills the worker.
static void give_up(int signal_number) {
    _exit(SIGNAL_EXIT + (received ? received : signal_number));
}

bool interrupt_watch(Error *error) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(signals); i++) {
        struct sigaction before;
        ok = sigaction(signals[i], NULL, &before) == 0;
        const bool under_nohup = ok && signals[i] == SIGHUP && before.sa_handler == SIG_IGN;
        ok = ok && (under_nohup || sigaction(signals[i], &action, NULL) == 0);
    }
    // A reader that goes away, as `head` does, must not cost the run its results.
    ok = ok && signal(SIGPIPE, SIG_IGN) != SIG_ERR && signal(SIGALRM, give_up) != SIG_ERR;
    return ok || fail(error, "cannot handle signals: %s", strerror(errno));
}

int interrupt_signal(void) {
    return received;
}

bool interrupt_await(double seconds) {
    const double deadline = clock_seconds() + seconds;
    while (received == 0 && clock_seconds() < deadline) {
        (void)poll(NULL, 0, NAP_MS);
    }
    return received != 0;
}
