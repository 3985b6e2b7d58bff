// Results as strangers may see them: hosts are numbered, and no text names a user or a folder.
// Rows that were different cases, devices or hosts stay so.
#ifndef REPORTS_PUBLISH_PUBLISH_H
#define REPORTS_PUBLISH_PUBLISH_H

#include "reports/document/preface.h"
#include "results/row.h"
#include "support/arena.h"

// Copies, in the same order. They live in the arena and borrow from the originals. NULL where
// memory ran out.
const Row *publish_rows(Arena *arena, const Row *rows, size_t count);

// Changes the rows themselves, since a report may be of more than fit in memory twice. Their texts
// and the preface then live in the arena. False where memory ran out.
bool publish_report(Arena *arena, Row *rows, size_t count, Preface *preface);

// A message that has nothing to do with rows.
const char *publish_message(Arena *arena, const char *message);

#endif
