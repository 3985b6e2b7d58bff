#include "run/supervisor/turn.h"

#include "process/interrupt.h"
#include "process/ledger.h"
#include "support/clock.h"
#include "support/folder.h"
#include "support/locked_file.h"
#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_VARIABLE "FP16BENCH_LOCK_DIR"
#define USUAL_FOLDER "/tmp"
#define RETRY_S 0.1
#define DEFAULT_WAIT_S 600.0

typedef struct {
    char text[160];
} Phrase;

static int held = -1; // the lock file of the present turn
static bool has_given_up;

// An ID will not do: under CUDA_VISIBLE_DEVICES every job's card is cuda:0, and OpenCL has another
// number for it. What works in the host's memory competes with the processor, and is one with it.
static Phrase silicon_of(const DeviceInfo *info) {
    Phrase name = {"host"};
    if (info->shares_host_memory) {
        return name;
    }
    text_copy(name.text, sizeof name.text, info->bus_id[0] ? info->bus_id : info->name);
    for (char *letter = name.text; *letter; letter++) {
        *letter = (char)(isalnum((unsigned char)*letter) ? tolower((unsigned char)*letter) : '-');
    }
    return name;
}

static LockState open_for_every_user(const char *path, int *descriptor) {
    const mode_t mask = umask(0);
    const LockState state = locked_file_open(path, 0666, descriptor);
    (void)umask(mask);
    return state;
}

// The signature is only a courtesy. A second name may be someone's link to a file that matters.
static void sign(int descriptor) {
    const struct passwd *user = getpwuid(geteuid());
    struct stat status;
    Phrase us = {""};
    text_format(us.text, sizeof us.text, "process %ld of user %s", (long)getpid(),
                user ? user->pw_name : text_real(geteuid()).text);
    if (fstat(descriptor, &status) == 0 && status.st_nlink == 1) {
        (void)!pwrite(descriptor, us.text, sizeof us.text, 0);
    }
}

static Phrase read_signature(int descriptor) {
    Phrase holder = {""};
    if (pread(descriptor, holder.text, sizeof holder.text - 1, 0) <= 0) {
        return (Phrase){"another process"};
    }
    return holder;
}

// What one who waits has seen of the holder.
typedef struct {
    Phrase holder;
    struct timespec touched;
    double still_s; // counted in retries, so that our own suspension is not held against it
} Watch;

// True where the holder is another than before.
static bool look_at_holder(Watch *watch, int descriptor) {
    const Phrase holder = read_signature(descriptor);
    const bool is_new = strcmp(holder.text, watch->holder.text) != 0;
    struct stat status;
    const struct timespec touched =
        fstat(descriptor, &status) == 0 ? status.st_mtim : watch->touched;
    const bool is_still = !is_new && touched.tv_sec == watch->touched.tv_sec &&
                          touched.tv_nsec == watch->touched.tv_nsec;
    *watch = (Watch){holder, touched, is_still ? watch->still_s + RETRY_S : 0};
    return is_new;
}

Turn turn_take(const FoundDevice *device, const Timeouts *timeouts, Warn warn, void *context) {
    const char *chosen = getenv(FOLDER_VARIABLE);
    const char *folder = chosen && chosen[0] ? chosen : USUAL_FOLDER;
    const double limit_s = timeouts->wait_s > 0 ? timeouts->wait_s : DEFAULT_WAIT_S;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/fp16bench-%s.lock", folder,
                silicon_of(&device->assignment.device).text);
    Error notice;
    (void)folder_make(folder, &notice); // if this fails, so does the opening
    Watch watch = {.still_s = 0};
    LockState state;
    while ((state = open_for_every_user(path, &held)) == LOCK_BUSY) {
        if (look_at_holder(&watch, held)) {
            error_set(&notice, STATUS_OK, "waiting for %s, which holds %s", watch.holder.text,
                      path);
            warn(context, device, &notice);
        }
        turn_end();
        if (watch.still_s >= limit_s) {
            error_set(&notice, STATUS_ERROR,
                      "gave up on %s, which has done nothing for %s (--max-wait); continue or end "
                      "it, then try again",
                      watch.holder.text, text_seconds(limit_s).text);
            warn(context, device, &notice);
            has_given_up = true;
            return TURN_GIVEN_UP;
        }
        ledger_enter(ACCOUNT_WAITING, clock_seconds());
        if (interrupt_await(RETRY_S)) {
            return TURN_INTERRUPTED;
        }
        ledger_enter(ACCOUNT_OTHER, clock_seconds());
    }
    if (state == LOCK_HELD) {
        sign(held);
        return TURN_OURS;
    }
    error_set(&notice, STATUS_ERROR,
              "cannot lock %s (%s), so other runs may disturb this one; set " FOLDER_VARIABLE, path,
              strerror(errno));
    warn(context, device, &notice);
    turn_end();
    return TURN_OURS;
}

void turn_show_life(void) {
    if (held >= 0) {
        (void)futimens(held, NULL); // at worst, another run gives up on us
    }
}

void turn_end(void) {
    if (held >= 0) {
        (void)close(held);
    }
    held = -1;
}

bool turn_was_given_up(void) {
    return has_given_up;
}
