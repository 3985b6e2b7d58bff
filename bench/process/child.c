#include "process/child.h"

#include "backends/gpu/crash.h"
#include "process/interrupt.h"
#include "process/ledger.h"
#include "run/supervisor/turn.h"
#include "support/clock.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT_S 60.0
#define TIMEOUT_PER_EXPECTED 10.0
#define EXIT_WAIT_S 5.0
#define OUR_SIGNAL_WAIT_S 1.0

enum {
    TICK_MS = 250,
    EXEC_FAILED = 127
};

static const struct {
    const char *name;
    Account account;
} steps[STEP_COUNT] = {
    [STEP_STARTING] = {"starting", ACCOUNT_OTHER},
    [STEP_LISTING] = {"listing the devices", ACCOUNT_OTHER},
    [STEP_OPENING] = {"opening the device and its library", ACCOUNT_OTHER},
    [STEP_PEAKS] = {"measuring the ceilings", ACCOUNT_PEAKS},
    [STEP_PLANNING] = {"planning the kernel", ACCOUNT_PLANNING},
    [STEP_PROBING] = {"timing a smaller shape", ACCOUNT_PLANNING},
    [STEP_REFERENCE] = {"setting up the operands", ACCOUNT_REFERENCE},
    [STEP_CHECKING] = {"checking the kernel", ACCOUNT_CHECKING},
    [STEP_TIMING] = {"timing the kernel", ACCOUNT_TIMING},
    [STEP_CLOSING] = {"freeing memory", ACCOUNT_OTHER},
    [STEP_INFERRING] = {"running the network", ACCOUNT_NETWORK},
};

// In its own process group, so that Ctrl-C reaches the supervisor alone and is not taken for a
// crash. A library's chatter goes to standard error, away from the tables.
static _Noreturn void become_worker(const Child *child, int socket, pid_t supervisor) {
    const char *wrapper = getenv("FP16BENCH_WORKER");
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor &&
        signal(SIGTTOU, SIG_IGN) != SIG_ERR && dup2(socket, WORKER_SOCKET) >= 0 &&
        fcntl(WORKER_SOCKET, F_SETFD, 0) == 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) {
        if (child->serve) {
            child->serve(child->serve_context);
            _exit(EXIT_SUCCESS);
        }
        execlp(wrapper && wrapper[0] ? wrapper : "/proc/self/exe", "fp16bench", WORKER_ARGUMENT,
               (char *)NULL);
    }
    _exit(EXEC_FAILED);
}

static bool start(Child *child, Error *error) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail(error, "cannot start a worker: %s", strerror(errno));
    }
    const pid_t supervisor = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        become_worker(child, sockets[1], supervisor);
    }
    const int cause = errno;
    (void)close(sockets[1]);
    if (pid < 0) {
        (void)close(sockets[0]);
        return fail(error, "cannot start a worker: %s", strerror(cause));
    }
    child->pid = pid;
    child->socket = sockets[0];
    child->phase = (Phase){.step = STEP_STARTING};
    return true;
}

// Does not collect it, so that its process group cannot pass to a stranger before we kill that.
static bool await_exit(pid_t pid, double limit_s, siginfo_t *end) {
    const double deadline = clock_seconds() + limit_s;
    do {
        end->si_pid = 0;
        if (waitid(P_PID, (id_t)pid, end, WEXITED | WNOHANG | WNOWAIT) != 0 || end->si_pid != 0) {
            break;
        }
    } while (clock_seconds() < deadline && (poll(NULL, 0, 1) == 0 || errno == EINTR));
    return end->si_pid != 0;
}

// A process stuck inside a driver may outlast SIGKILL. It is left behind, and the run goes on.
static siginfo_t finish(Child *child, double grace_s) {
    siginfo_t end = {.si_pid = 0};
    ledger_enter(ACCOUNT_OTHER, clock_seconds());
    (void)close(child->socket);
    (void)await_exit(child->pid, grace_s, &end);
    (void)kill(-child->pid, SIGKILL);
    (void)kill(child->pid, SIGKILL);
    if (await_exit(child->pid, EXIT_WAIT_S, &end)) {
        crash_settle(child->pid, &end);
        (void)waitpid(child->pid, NULL, 0);
    }
    child->pid = 0;
    return end;
}

void child_stop(Child *child) {
    if (child->pid != 0) {
        (void)finish(child, interrupt_signal() ? 0 : EXIT_WAIT_S);
    }
}

static bool explain_death(Child *child, Error *error) {
    const siginfo_t end = finish(child, EXIT_WAIT_S);
    const char *step = steps[child->phase.step].name;
    // A scheduler signals every process of a job, and may reach the worker first. That is no crash.
    const bool was_told_to_end = end.si_status == SIGTERM || end.si_status == SIGKILL ||
                                 end.si_status == SIGINT || end.si_status == SIGHUP;
    if (end.si_code == CLD_KILLED && was_told_to_end && interrupt_await(OUR_SIGNAL_WAIT_S)) {
        return fail(error, "interrupted");
    }
    if (end.si_code == CLD_EXITED) {
        return fail_as(error, STATUS_CRASHED, "the worker exited with status %d while %s",
                       end.si_status, step);
    }
    error_set(error, STATUS_CRASHED, "the worker died of signal %d (%s) while %s%s", end.si_status,
              strsignal(end.si_status), step,
              end.si_status == SIGKILL ? "; the system may have run out of memory" : "");
    error->code = was_told_to_end ? REASON_KILLED : REASON_GENERAL;
    return false;
}

static bool await_reply(Child *child, Error *error) {
    const Timeouts *timeouts = child->timeouts;
    const double limit_s = timeouts->timeout_s > 0
                               ? timeouts->timeout_s
                               : DEFAULT_TIMEOUT_S + TIMEOUT_PER_EXPECTED * child->phase.expected_s;
    // Counted in ticks, so that time spent suspended (Ctrl-Z, a closed lid) is not held against it.
    for (double waited_s = 0; waited_s < limit_s;) {
        struct pollfd watched = {.fd = child->socket, .events = POLLIN};
        const int tick_ms = (int)fmin(TICK_MS, ceil(1e3 * (limit_s - waited_s)));
        const int ready = poll(&watched, 1, tick_ms);
        if (interrupt_signal()) {
            return fail(error, "interrupted");
        }
        if (ready < 0 && errno != EINTR) {
            return fail(error, "cannot wait for the worker: %s", strerror(errno));
        }
        turn_show_life();
        if (timeouts->tick) {
            timeouts->tick(timeouts->context);
        }
        if (ready > 0) {
            return true;
        }
        waited_s += 1e-3 * tick_ms;
    }
    return fail_as(error, STATUS_TIMEOUT, "no answer for %s while %s; --timeout sets this limit",
                   text_seconds(limit_s).text, steps[child->phase.step].name);
}

bool child_ask(Child *child, const Request *request, ReplyHandler handle, void *context,
               Error *error) {
    if (child->pid == 0 && !start(child, error)) {
        return false;
    }
    if (!request_send(child->socket, request)) {
        return explain_death(child, error);
    }
    Reply reply;
    do {
        if (!await_reply(child, error)) {
            (void)finish(child, 0);
            return false;
        }
        if (!packet_receive(child->socket, &reply, sizeof reply)) {
            return explain_death(child, error);
        }
        const double sent_s = reply.sent_s > 0 ? reply.sent_s : clock_seconds();
        if (reply.kind == REPLY_PHASE) {
            child->phase = reply.phase;
            ledger_enter(steps[reply.phase.step].account, sent_s);
        } else if (reply.kind == REPLY_END) {
            ledger_enter(ACCOUNT_OTHER, sent_s);
        } else {
            handle(context, &reply);
        }
    } while (reply.kind != REPLY_END);

    if (reply.outcome.status != STATUS_OK) {
        *error = reply.outcome;
        child_stop(child);
        return false;
    }
    return true;
}
