#include "run/turn.h"

#include "core/clock.h"
#include "core/folder.h"
#include "core/locked_file.h"
#include "core/text.h"
#include "run/interrupt.h"
#include "run/ledger.h"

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

typedef struct {
    char text[160];
} Phrase;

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

Turn turn_take(const Found *device, Warn warn, void *context) {
    const char *chosen = getenv(FOLDER_VARIABLE);
    const char *folder = chosen && chosen[0] ? chosen : USUAL_FOLDER;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/fp16bench-%s.lock", folder,
                silicon_of(&device->assignment.device).text);
    Error notice;
    (void)folder_make(folder, &notice); // if this fails, so does the opening
    Phrase awaited = {""};
    Turn turn;
    LockState state;
    while ((state = open_for_every_user(path, &turn.descriptor)) == LOCK_BUSY) {
        const Phrase holder = read_signature(turn.descriptor);
        turn_end(turn);
        if (warn && strcmp(holder.text, awaited.text) != 0) {
            error_set(&notice, STATUS_OK, "waiting for %s, which holds %s", holder.text, path);
            warn(context, device, &notice);
        }
        awaited = holder;
        ledger_enter(ACCOUNT_WAITING, clock_seconds());
        if (interrupt_await(RETRY_S)) {
            return (Turn){-1};
        }
        ledger_enter(ACCOUNT_OTHER, clock_seconds());
    }
    if (state == LOCK_HELD) {
        sign(turn.descriptor);
    } else if (warn) {
        error_set(&notice, STATUS_ERROR,
                  "cannot lock %s (%s), so other runs may disturb this one; set " FOLDER_VARIABLE,
                  path, strerror(errno));
        warn(context, device, &notice);
    }
    return turn;
}

void turn_end(Turn turn) {
    if (turn.descriptor >= 0) {
        (void)close(turn.descriptor);
    }
}
