#include "backends/gpu/tuning_file.h"

#include "backends/gpu/cache.h"
#include "support/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HIGHEST_RATE 1e30 // a longer number would push the checksum out of the record

typedef struct {
    char text[256];
} TuningRecord;

// Two lines: the rate and the winner, and a checksum of them.
static TuningRecord record_of(const Tuned *tuned) {
    TuningRecord record;
    char name[128];
    choice_name(&(Choice){.family = tuned->family, .tile = tuned->tile}, name, sizeof name);
    text_format(record.text, sizeof record.text, "%.0f %s\n", ceil(tuned->rate), name);
    text_append(record.text, sizeof record.text, "%016" PRIx64 "\n", cache_hash(0, record.text));
    return record;
}

// A file is sound if one of the candidates would have written just that.
bool tuning_file_load(const char *name, const Ranking *ranking, Tuned *tuned) {
    size_t bytes;
    char *text = cache_read(name, &bytes);
    if (!text) {
        return false;
    }
    tuned->rate = strtod(text, NULL);
    tuned->is_complete = false;
    const bool is_plausible = tuned->rate > 0 && tuned->rate <= HIGHEST_RATE;
    for (size_t i = 0; is_plausible && i < ranking->count && !tuned->is_complete; i++) {
        tuned->family = ranking->choices[i].family;
        tuned->tile = ranking->choices[i].tile;
        const TuningRecord record = record_of(tuned);
        tuned->is_complete = bytes == strlen(record.text) && strcmp(text, record.text) == 0;
    }
    free(text);
    if (!tuned->is_complete) {
        cache_reject(name);
    }
    return tuned->is_complete;
}

void tuning_file_save(const char *name, const Tuned *tuned) {
    const TuningRecord record = record_of(tuned);
    (void)cache_write(name, record.text, strlen(record.text));
}
