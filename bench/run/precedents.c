#include "run/precedents.h"

#include "core/device_name.h"
#include "support/text.h"

#include <string.h>

CaseTracks baseline_tracks(BaselineCase baseline, const char *backend, const char *model,
                           const char *id, const char *implementation) {
    CaseTracks tracks = {{NULL}};
    for (size_t i = 0; i < baseline.count; i++) {
        const Row *row = baseline.items[i].latest;
        if (strcmp(row->backend, backend) == 0 && device_name_fits(model, row->device) &&
            strcmp(row->impl, implementation) == 0 &&
            (!tracks.of[row->precision] || strcmp(row->device_id, id) == 0)) {
            tracks.of[row->precision] = &baseline.items[i];
        }
    }
    return tracks;
}

Precedents precedents_of(const CaseTracks *tracks) {
    Precedents precedents = {0};
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (tracks->of[i]) {
            text_copy(precedents.algorithms[i], sizeof precedents.algorithms[i],
                      track_last_good(tracks->of[i])->result.algorithm);
        }
    }
    return precedents;
}
