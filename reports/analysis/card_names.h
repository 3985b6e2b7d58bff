// The names by which people know devices: "P100 (Pascal)" for a "Tesla P100-PCIE-16GB".
#ifndef REPORTS_ANALYSIS_CARD_NAMES_H
#define REPORTS_ANALYSIS_CARD_NAMES_H

#include "predict/gpus.h"
#include "results/row.h"
#include "support/arena.h"

// As 10 * major + minor, or 0. A row that does not record it is looked up by name.
int card_capability_of(const GpuList *known, const Row *row);

bool card_is_turing_without_tensor_cores(const Row *row); // by its name

const char *card_architecture(int capability); // "" where it is unknown

// Without the maker, the brand, the board's form and the clock.
const char *card_nickname(Arena *arena, const Row *row);

#endif
