#include "backends/gpu/crash.h"

#include "backends/gpu/cache.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Word marker_of(pid_t worker) {
    Word name;
    text_format(name.text, sizeof name.text, "building-%ld", (long)worker);
    return name;
}

static Word record_of(uint64_t build) {
    Word name;
    text_format(name.text, sizeof name.text, "crashed-%016" PRIx64, build);
    return name;
}

bool crash_begin_build(uint64_t build, Error *error) {
    char path[PATH_MAX];
    if (cache_path(record_of(build).text, path) && access(path, F_OK) == 0) {
        return fail(error, "the compiler has crashed on this kernel; to try again, delete %s",
                    path);
    }
    char text[32];
    text_format(text, sizeof text, "%016" PRIx64 "\n", build);
    (void)cache_write(marker_of(getpid()).text, text, strlen(text)); // it has said why
    return true;
}

static void remove_marker(pid_t worker) {
    char path[PATH_MAX];
    if (cache_path(marker_of(worker).text, path)) {
        (void)unlink(path);
    }
}

void crash_end_build(void) {
    remove_marker(getpid());
}

// Some compilers exit when they meet what they cannot translate.
static bool ended_by_its_own_fault(const siginfo_t *end) {
    if (end->si_code == CLD_EXITED) {
        return end->si_status != EXIT_SUCCESS;
    }
    const int cause = end->si_status;
    return cause == SIGSEGV || cause == SIGABRT || cause == SIGBUS || cause == SIGILL ||
           cause == SIGFPE || cause == SIGTRAP;
}

void crash_settle(pid_t worker, const siginfo_t *end) {
    if (!cache_may_have(marker_of(worker).text)) {
        return;
    }
    size_t bytes;
    char *text = ended_by_its_own_fault(end) ? cache_read(marker_of(worker).text, &bytes) : NULL;
    if (text) {
        (void)cache_write(record_of(strtoull(text, NULL, 16)).text, text, bytes);
    }
    free(text);
    remove_marker(worker);
}
