#include "history/track.h"

static bool is_ok(const PastRow *past) {
    return past->row->result.outcome.status == STATUS_OK;
}

bool track_is_expected(const Track *track, size_t run_count) {
    return track->past_count > 0 && (track->past[track->past_count - 1].run + 1 == run_count ||
                                     2 * track->past_count > run_count);
}

bool track_was_ok(const Track *track) {
    size_t ok = 0;
    for (size_t i = 0; i < track->past_count; i++) {
        ok += is_ok(&track->past[i]);
    }
    return ok > 0 && (is_ok(&track->past[track->past_count - 1]) || 2 * ok > track->past_count);
}

const Row *track_last_good(const Track *track) {
    for (size_t i = track->past_count; i > 0; i--) {
        if (is_ok(&track->past[i - 1])) {
            return track->past[i - 1].row;
        }
    }
    return track->past_count > 0 ? track->past[track->past_count - 1].row : NULL;
}
