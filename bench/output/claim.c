#include "output/claim.h"

#include "output/plan_text.h"
#include "reports/folder/ownership.h"
#include "results/facts_file.h"
#include "results/results_file.h"
#include "support/locked_file.h"
#include "support/whole_file.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The plan file has a line each for the run's ID, start and command; then the plan; then this.
static const char ending[] = "\nend\n";

// A run that was killed may leave any beginning of it, and a power cut may leave zeros.
static bool is_plan(const FileContents *file, const char *run_id) {
    if (!file->bytes) {
        return false;
    }
    if (file->bytes[0] == '\0') {
        return memcmp(file->bytes, file->bytes + 1, file->size) == 0;
    }
    const char *end = strstr(file->bytes, "\nend");
    end = end ? strchr(end + 1, '\n') : NULL;
    return fnmatch("+([0-9])T+([0-9])-+([0-9a-f])", run_id, FNM_EXTMATCH) == 0 &&
           (!end || end[1] == '\0');
}

// The plan must not be opened once it is locked, since closing it would give the lock up.
static bool check_run_files(Arena *arena, const char *folder, Error *error) {
    const FileContents plan = file_read(arena, folder, PLAN_FILE_NAME);
    const FileContents facts = file_read(arena, folder, FACTS_FILE_NAME);
    if (!arena_check(arena, error)) {
        return false;
    }
    const char *run_id =
        plan.bytes ? arena_text(arena, "%.*s", (int)strcspn(plan.bytes, "\n"), plan.bytes) : "";
    if (file_type(folder, PLAN_FILE_NAME) != FILE_ABSENT && !is_plan(&plan, run_id)) {
        return ownership_refuse(folder, PLAN_FILE_NAME, error);
    }
    return file_type(folder, FACTS_FILE_NAME) == FILE_ABSENT ||
           (facts.bytes && facts_file_is_of_run(facts.bytes, run_id)) ||
           ownership_refuse(folder, FACTS_FILE_NAME, error);
}

Exit claim_take(Claim *claim, const char *folder, Error *error) {
    Arena arena = {0};
    const bool is_ours = check_run_files(&arena, folder, error);
    arena_free(&arena);
    if (!is_ours) {
        return EXIT_USAGE;
    }
    text_format(claim->path, sizeof claim->path, "%s/" PLAN_FILE_NAME, folder);
    const LockState state = locked_file_open(claim->path, 0666, &claim->descriptor);
    if (state == LOCK_FAILED) {
        error_set(error, STATUS_ERROR, "cannot write %s: %s", claim->path, strerror(errno));
        return EXIT_FAILED;
    }
    if (state == LOCK_BUSY) {
        (void)close(claim->descriptor);
        error_set(error, STATUS_ERROR, "another run is writing to %s; choose another --out",
                  folder);
        return EXIT_USAGE;
    }
    if (state == LOCK_UNSUPPORTED) {
        say("fp16bench: the file system of %s has no locks; see that no other run resumes there",
            folder);
    }
    claim->held = true;
    return EXIT_DONE;
}

bool claim_read_plan(const Claim *claim, char *plan, Provenance *provenance, bool *found,
                     Error *error) {
    char *text = whole_file_read(claim->descriptor);
    if (!text) {
        return fail(error, "cannot read %s: %s", claim->path, strerror(errno));
    }
    char *last = text + strlen(text) - min_size(strlen(text), strlen(ending));
    char *rest = strcmp(last, ending) == 0 ? text : NULL;
    *last = '\0';
    const char *run_id = strsep(&rest, "\n");
    const char *timestamp = strsep(&rest, "\n");
    const char *command = strsep(&rest, "\n");
    *found = rest != NULL;
    const bool ok = !*found || (plan_texts_agree(rest, plan, error) &&
                                provenance_continue(provenance, run_id, timestamp, command, error));
    free(text);
    return ok;
}

bool claim_write_plan(const Claim *claim, const char *plan, const Provenance *provenance,
                      Error *error) {
    const int file = claim->descriptor;
    if (ftruncate(file, 0) != 0 ||
        dprintf(file, "%s\n%s\n%s\n%s%s", provenance->run_id, provenance->timestamp.text,
                provenance->command, plan, ending) < 0 ||
        (fsync(file) != 0 && errno != EINVAL)) {
        return fail(error, "cannot write %s: %s", claim->path, strerror(errno));
    }
    return true;
}

void claim_release(Claim *claim, bool removes_plan) {
    if (!claim->held) {
        return;
    }
    if (removes_plan || lseek(claim->descriptor, 0, SEEK_END) == 0) {
        (void)unlink(claim->path);
    }
    (void)close(claim->descriptor);
    claim->held = false;
}
