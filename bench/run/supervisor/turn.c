#include "run/supervisor/turn.h"

#include "core/backend_info.h"
#include "process/interrupt.h"
#include "process/ledger.h"
#include "run/supervisor/progress.h"
#include "support/clock.h"
#include "support/folder.h"
#include "support/locked_file.h"
#include "support/text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER_VARIABLE "FP16BENCH_LOCK_DIR"
#define USUAL_FOLDER "/tmp"
#define LOCK_NAME(hardware) "fp16bench-" hardware ".lock"
#define ANY_BUS_ID "*[0-9a-f][0-9a-f][0-9a-f][0-9a-f]-[0-9a-f][0-9a-f]-[0-9a-f][0-9a-f]-[0-7]"
#define RETRY_S 0.1
#define DEFAULT_WAIT_S 600.0

enum {
    MOST_LOCKS = 2,
    SIGNATURE_BYTES = 160
};

static int held[MOST_LOCKS]; // the lock files of the present turn
static size_t held_count;
static bool has_given_up;

// The lock file that was tried last, and what it shows of the process that holds it.
typedef struct {
    char path[PATH_MAX];
    char holder[SIGNATURE_BYTES];
    struct timespec touched;
} LockFile;

// The signature is only a courtesy. A second name may be someone's link to a file that matters.
static void sign(int descriptor) {
    const struct passwd *user = getpwuid(geteuid());
    struct stat status;
    char signature[SIGNATURE_BYTES] = "";
    text_format(signature, sizeof signature, "process %ld of user %s", (long)getpid(),
                user ? user->pw_name : text_whole(geteuid()).text);
    if (fstat(descriptor, &status) == 0 && status.st_nlink == 1) {
        (void)!pwrite(descriptor, signature, sizeof signature, 0);
    }
}

static void read_holder(int descriptor, LockFile *file) {
    struct stat status;
    if (pread(descriptor, file->holder, sizeof file->holder - 1, 0) <= 0) {
        text_copy(file->holder, sizeof file->holder, "another process");
    }
    if (fstat(descriptor, &status) == 0) {
        file->touched = status.st_mtim;
    }
}

static LockState lock(const char *folder, const char *hardware, LockFile *file) {
    char name[sizeof((DeviceInfo *)0)->name];
    text_copy(name, sizeof name, hardware);
    for (char *letter = name; *letter; letter++) {
        *letter = (char)(isalnum((unsigned char)*letter) ? tolower((unsigned char)*letter) : '-');
    }
    text_format(file->path, sizeof file->path, "%s/" LOCK_NAME("%s"), folder, name);
    const mode_t mask = umask(0); // it is for every user
    const LockState state = locked_file_open(file->path, 0666, &held[held_count]);
    (void)umask(mask);
    if (state == LOCK_BUSY) {
        read_holder(held[held_count], file);
    }
    held_count += state != LOCK_FAILED;
    return state;
}

static bool matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, 0) == 0;
}

// A card whose bus ID is unknown may be any card, since each back end has its own name for it. Both
// sides hold their own lock before they look at the other's, so at least one of them sees a clash.
static bool may_be_held_under_another_name(const char *folder, bool has_bus_id, LockFile *file) {
    const LockFile own = *file;
    DIR *listing = opendir(folder);
    bool is_held = false;
    for (const struct dirent *entry; listing && !is_held && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        // Closing any descriptor of our own file would release its lock.
        if (!matches(LOCK_NAME("*"), name) || matches(LOCK_NAME("host"), name) ||
            strcmp(name, file_base_name(own.path)) == 0 ||
            (has_bus_id && matches(LOCK_NAME(ANY_BUS_ID), name))) {
            continue;
        }
        struct flock query = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        const int other = openat(dirfd(listing), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
        is_held = other >= 0 && fcntl(other, F_GETLK, &query) == 0 && query.l_type != F_UNLCK;
        if (is_held) {
            text_format(file->path, sizeof file->path, "%s/%s", folder, name);
            read_holder(other, file);
        }
        if (other >= 0) {
            (void)close(other);
        }
    }
    if (listing) {
        (void)closedir(listing);
    }
    return is_held;
}

// A device's ID will not do: under CUDA_VISIBLE_DEVICES every job's card is cuda:0, and OpenCL has
// another number for it. What works in the host's memory competes with the processor too.
static LockState lock_device(const FoundDevice *device, const char *folder, LockFile *file) {
    const DeviceInfo *info = &device->info;
    const bool uses_host = backend_is_host(device->backend) || info->shares_host_memory;
    const bool has_bus_id = info->bus_id[0] != '\0';
    LockState state = uses_host ? lock(folder, "host", file) : LOCK_HELD;
    if (state != LOCK_HELD || (uses_host && !has_bus_id)) {
        return state;
    }
    state = lock(folder, has_bus_id ? info->bus_id : info->name, file);
    return state == LOCK_HELD && may_be_held_under_another_name(folder, has_bus_id, file)
               ? LOCK_BUSY
               : state;
}

bool turn_take(const FoundDevice *device) {
    const char *chosen = getenv(FOLDER_VARIABLE);
    const char *folder = chosen && chosen[0] ? chosen : USUAL_FOLDER;
    const double limit_s = device->timeouts.wait_s > 0 ? device->timeouts.wait_s : DEFAULT_WAIT_S;
    Error notice;
    (void)folder_make(folder, &notice); // if this fails, so does the opening
    double still_s = 0; // counted in retries, so that our own suspension is not held against it
    for (LockFile before = {.holder = ""}; !interrupt_signal();) {
        LockFile file = {.holder = ""};
        const LockState state = lock_device(device, folder, &file);
        if (state == LOCK_FAILED || state == LOCK_UNSUPPORTED) {
            error_set(&notice, STATUS_ERROR,
                      "cannot lock %s (%s), so other runs may disturb this one; set %s", file.path,
                      strerror(errno), FOLDER_VARIABLE);
            progress_warn(device, &notice);
            return true;
        }
        if (state == LOCK_HELD) {
            for (size_t i = 0; i < held_count; i++) {
                sign(held[i]);
            }
            return true;
        }
        turn_end();
        const bool is_new = strcmp(file.holder, before.holder) != 0;
        if (is_new) {
            error_set(&notice, STATUS_OK, "waiting for %s, which holds %s", file.holder, file.path);
            progress_warn(device, &notice);
        }
        const bool is_still = !is_new && file.touched.tv_sec == before.touched.tv_sec &&
                              file.touched.tv_nsec == before.touched.tv_nsec;
        still_s = is_still ? still_s + RETRY_S : 0;
        if (still_s >= limit_s) {
            error_set(&notice, STATUS_ERROR,
                      "gave up on %s, which has done nothing for %s (--max-wait); continue or end "
                      "it, then try again",
                      file.holder, text_seconds(limit_s).text);
            progress_warn(device, &notice);
            has_given_up = true;
            break;
        }
        before = file;
        ledger_enter(TIME_WAITING, clock_seconds());
        (void)interrupt_await(RETRY_S);
        ledger_enter(TIME_OTHER, clock_seconds());
    }
    return false;
}

void turn_show_life(void) {
    for (size_t i = 0; i < held_count; i++) {
        (void)futimens(held[i], NULL); // at worst, another run gives up on us
    }
}

void turn_end(void) {
    while (held_count > 0) {
        (void)close(held[--held_count]);
    }
}

bool turn_was_given_up(void) {
    return has_given_up;
}
