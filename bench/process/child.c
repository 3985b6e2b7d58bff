#include "process/child.h"

#include "backends/gpu/crash.h"
#include "process/interrupt.h"
#include "support/clock.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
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

// In its own process group, so that Ctrl-C reaches the parent alone and is not taken for a crash.
// A library's chatter goes to standard error, away from the tables.
static _Noreturn void become_child(int socket, pid_t parent, ChildWork *work, void *context) {
    const char *wrapper = getenv("FP16BENCH_WORKER");
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        signal(SIGTTOU, SIG_IGN) != SIG_ERR && dup2(socket, CHILD_SOCKET) >= 0 &&
        fcntl(CHILD_SOCKET, F_SETFD, 0) == 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) {
        if (work) {
            Error error;
            parent_send_end(work(context, &error) ? NULL : &error);
            _exit(EXIT_SUCCESS);
        }
        execlp(wrapper && wrapper[0] ? wrapper : "/proc/self/exe", "fp16bench", WORKER_ARGUMENT,
               (char *)NULL);
    }
    _exit(EXEC_FAILED);
}

static bool start(Child *child, ChildWork *work, void *context, Error *error) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail(error, "cannot start a worker: %s", strerror(errno));
    }
    const pid_t parent = getpid();
    const pid_t pid = fork();
    if (pid == 0) {
        become_child(sockets[1], parent, work, context);
    }
    const int cause = errno;
    (void)close(sockets[1]);
    if (pid < 0) {
        (void)close(sockets[0]);
        return fail(error, "cannot start a worker: %s", strerror(cause));
    }
    child->pid = pid;
    child->socket = sockets[0];
    child->phase = (Phase){"starting", .category = TIME_OTHER};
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
    ledger_enter(TIME_OTHER, clock_seconds());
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
    const char *activity = child->phase.activity;
    // A scheduler signals every process of a job, and may reach the worker first. That is no crash.
    const bool was_told_to_end = end.si_status == SIGTERM || end.si_status == SIGKILL ||
                                 end.si_status == SIGINT || end.si_status == SIGHUP;
    if (end.si_code == CLD_KILLED && was_told_to_end && interrupt_await(OUR_SIGNAL_WAIT_S)) {
        return fail(error, "interrupted");
    }
    if (end.si_code == CLD_EXITED) {
        return fail_as(error, STATUS_CRASHED, "the worker exited with status %d while %s",
                       end.si_status, activity);
    }
    error_set(
        error, STATUS_CRASHED,
        end.si_status == SIGKILL
            ? "the worker died of signal %d (%s) while %s; the system may have run out of memory"
            : "the worker died of signal %d (%s) while %s",
        end.si_status, strsignal(end.si_status), activity);
    error->code = was_told_to_end ? REASON_KILLED : REASON_GENERAL;
    return false;
}

static bool await_packet(Child *child, Error *error) {
    const double limit_s = child->timeout_s > 0
                               ? child->timeout_s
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
        if (child->tick) {
            child->tick();
        }
        if (ready > 0) {
            return true;
        }
        waited_s += 1e-3 * tick_ms;
    }
    return fail_as(error, STATUS_TIMEOUT, "no answer for %s while %s; --timeout sets this limit",
                   text_seconds(limit_s).text, child->phase.activity);
}

bool child_send(Child *child, const void *request, size_t size, int descriptor, Error *error) {
    if (child->pid == 0 && !start(child, NULL, NULL, error)) {
        return false;
    }
    const PacketHeader header = {.kind = PACKET_BODY};
    return packet_send(child->socket, header, request, size, descriptor) ||
           explain_death(child, error);
}

bool child_await(Child *child, void *reply, size_t size, Error *error) {
    PacketHeader header;
    do {
        int unused = -1;
        if (!await_packet(child, error)) {
            (void)finish(child, 0);
            return false;
        }
        if (!packet_receive(child->socket, &header, reply, size, &unused)) {
            return explain_death(child, error);
        }
        if (header.kind == PACKET_PHASE) {
            child->phase = header.phase;
            ledger_enter(header.phase.category, header.sent_s);
        }
    } while (header.kind != PACKET_END);
    ledger_enter(TIME_OTHER, header.sent_s);
    if (header.outcome.status != STATUS_OK) {
        *error = header.outcome;
        child_stop(child);
    }
    return header.outcome.status == STATUS_OK;
}

bool child_call(ChildWork *work, void *context, double timeout_s, Error *error) {
    Child child = {.timeout_s = timeout_s};
    const bool done = start(&child, work, context, error) && child_await(&child, NULL, 0, error);
    child_stop(&child);
    return done;
}

void *child_share(size_t bytes, Error *error) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        error_set(error, STATUS_OUT_OF_MEMORY, "cannot share %s with a worker: %s",
                  text_bytes((double)bytes).text, strerror(errno));
        return NULL;
    }
    return memory;
}
