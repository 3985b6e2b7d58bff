// Everything that decides which rows a run has and how they are made, as text that two runs can
// be compared by: a line for the options, and one for each case and card.
#ifndef OUTPUT_PLAN_TEXT_H
#define OUTPUT_PLAN_TEXT_H

#include "cases/cases.h"

char *plan_text(const Cases *cases, Error *error); // for free()

// Fails with the first difference, whatever the order of the cases. It cuts both texts up.
bool plan_texts_agree(char *before, char *now, Error *error);

#endif
