// What `selftest --full` leaves of a card: a block for an issue, and an archive that is safe to
// publish.
#ifndef SELFTEST_CARD_RECORD_H
#define SELFTEST_CARD_RECORD_H

#include "predict/gpus.h"
#include "run/supervisor/device.h"

// One command, run in the scratch folder. It leaves NAME.txt there, and any rows under NAME/.
typedef struct {
    const char *name, *title;
    bool is_quoted; // in the block, even if it passed
    Error outcome;
    double seconds;
} CardPart;

typedef struct {
    const FoundDevice *card;
    const GpuSpec *datasheet; // or NULL
    const char *scratch;
    const CardPart *parts;
    size_t part_count;
} CardRecord;

// Prints the block, and writes the archive into `folder`, under a new name that it announces.
bool card_record_write(const CardRecord *record, const char *folder, Error *error);

#endif
