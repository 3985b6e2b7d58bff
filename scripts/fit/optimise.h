// Fits one architecture's constants, and its cards' clocks, by running the product's own model.
#ifndef SCRIPTS_FIT_OPTIMISE_H
#define SCRIPTS_FIT_OPTIMISE_H

#include "scripts/fit/published.h"

// What the fit must not see. SIZE_MAX leaves nothing out.
typedef struct {
    size_t fold, card;
} LeftOut;

bool optimise(const PublishedTimes *published, Architecture architecture, LeftOut left_out,
              ModelConstants *constants, Error *error);

#endif
