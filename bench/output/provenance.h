// The facts of a run that every row carries, so that a reader can repeat it.
#ifndef OUTPUT_PROVENANCE_H
#define OUTPUT_PROVENANCE_H

#include "cases/cases.h"
#include "results/row.h"
#include "support/text.h"

typedef struct {
    char run_id[48];
    Word timestamp;
    char host[128];
    char system[256];
    char *command;
    Shard shard;
    const char *baseline;
    Question question;
} Provenance;

// The caller frees `command`, after a failure too.
bool provenance_take(const Cases *cases, Provenance *provenance, Error *error);

// Makes this a later part of an earlier run. The host and the system stay ours.
bool provenance_continue(Provenance *provenance, const char *run_id, const char *timestamp,
                         const char *command, Error *error);

void provenance_stamp(const Provenance *provenance, Row *row);

#endif
