#include "reports/plots/gnuplot.h"

#include "support/clock.h"
#include "support/host.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_PROCESSES = 8,
    EXIT_CANNOT_START = 126,
    EXIT_NOT_FOUND = 127
};

// Scripts name their files relative to the folder, so its name never reaches gnuplot.
static _Noreturn void exec_gnuplot(const char *folder, char *const *arguments, int messages) {
    const int nothing = open("/dev/null", O_RDWR);
    if (nothing < 0 || dup2(messages, STDERR_FILENO) < 0 || dup2(nothing, STDIN_FILENO) < 0 ||
        dup2(nothing, STDOUT_FILENO) < 0 || chdir(folder) != 0) {
        _exit(EXIT_CANNOT_START);
    }
    execvp(arguments[0], arguments);
    _exit(errno == ENOENT || errno == EACCES ? EXIT_NOT_FOUND : EXIT_CANNOT_START);
}

static bool wait_for(pid_t child, double limit_s, int *status, Error *error) {
    const double deadline = clock_seconds() + limit_s;
    while (clock_seconds() < deadline) {
        const pid_t ended = waitpid(child, status, WNOHANG);
        if (ended != 0) {
            return ended == child || fail(error, "lost track of gnuplot: %s", strerror(errno));
        }
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    kill(child, SIGKILL);
    while (waitpid(child, status, 0) < 0 && errno == EINTR) {
    }
    return fail_as(error, STATUS_TIMEOUT, "gnuplot took more than %g s", limit_s);
}

static bool check_exit(int status, int messages, Error *error) {
    if (WIFSIGNALED(status)) {
        return fail(error, "gnuplot was stopped (%s)", strsignal(WTERMSIG(status)));
    }
    if (WEXITSTATUS(status) == 0) {
        return true;
    }
    char said[8192];
    const ssize_t length = read(messages, said, sizeof said - 1);
    said[length > 0 ? length : 0] = '\0';
    // With a message, that status comes from the loader: gnuplot is there, but lacks a library.
    if (WEXITSTATUS(status) == EXIT_NOT_FOUND && length <= 0) {
        return fail_as(error, STATUS_UNSUPPORTED, "gnuplot was not found");
    }
    char *text = text_trim(said);
    char *last_line = strrchr(text, '\n');
    char cause[160];
    text_copy(cause, sizeof cause, text_trim(last_line ? last_line : text));
    return *cause ? fail(error, "gnuplot failed (%s)", cause)
                  : fail(error, "gnuplot failed (exit status %d)", WEXITSTATUS(status));
}

typedef struct {
    pid_t pid;
    int messages;
} GnuplotProcess;

// Takes every `step`th script. Starting gnuplot costs as much as a plot, so each draws many.
static bool start(const char *folder, const char *const *scripts, size_t count, size_t step,
                  GnuplotProcess *process, Error *error) {
    const char **arguments = allocate(count + 3, sizeof *arguments, error);
    // Neither end blocks: what gnuplot says beyond the pipe's capacity is dropped.
    int ends[2];
    if (!arguments || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
        free(arguments);
        return fail(error, "gnuplot could not start (%s)", strerror(errno));
    }
    arguments[0] = "gnuplot";
    arguments[1] = "--default-settings";
    for (size_t i = 0; i < count; i += step) {
        arguments[2 + i / step] = scripts[i];
    }
    *process = (GnuplotProcess){fork(), ends[0]};
    if (process->pid == 0) {
        exec_gnuplot(folder, (char *const *)arguments, ends[1]);
    }
    const bool started =
        process->pid > 0 || fail(error, "gnuplot could not start (%s)", strerror(errno));
    free(arguments);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
    }
    return started;
}

bool gnuplot_run(const char *folder, const char *const *scripts, size_t count, double limit_s,
                 Error *error) {
    const size_t wanted = min_size(min_size(host_processors(), MOST_PROCESSES), count);
    GnuplotProcess processes[MOST_PROCESSES];
    size_t started = 0;
    while (started < wanted &&
           start(folder, scripts + started, count - started, wanted, &processes[started], error)) {
        started++;
    }
    bool ok = started == wanted;
    for (size_t i = 0; i < started; i++) {
        int status = 0;
        ok &= wait_for(processes[i].pid, limit_s, &status, error) &&
              check_exit(status, processes[i].messages, error);
        close(processes[i].messages);
    }
    return ok;
}
