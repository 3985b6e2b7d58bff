// Some idioms lose more digits on some inputs than on any sample, so their nodes are kept as soon
// as they come within the headroom of the tolerance:
// - An angle made from positions, whose error grows with the length of the input.
// - A difference between positions, which a half no longer tells apart in a longer input.
// - A variance taken as a difference of squares, whose error grows as the input gets flatter.
// - The root of a small variance with a smaller epsilon, which underflows on a fainter input.
// - The logarithm of a small value, likewise.
#ifndef NETWORK_ACCURACY_IDIOMS_H
#define NETWORK_ACCURACY_IDIOMS_H

#include "network/accuracy/study.h"

typedef struct {
    const Study *study;
    const Program *program;
    struct IdiomSlot *slots;
    bool has_logarithm;
} Idioms;

bool idioms_open(Idioms *idioms, const Study *study, const Program *program, Error *error);
void idioms_close(Idioms *idioms);

void idioms_note(const Idioms *idioms, const StepRun *run); // of each step, in fp32
void idioms_keep(const Idioms *idioms);                     // after the last sample

#endif
