// What analysis.csv is told about a converted file.
#ifndef CASES_CONVERSION_FACTS_H
#define CASES_CONVERSION_FACTS_H

#include "network/convert/convert.h"
#include "results/facts.h"

// Adds to the conversion's record, which was begun last. `written` is the file as it was read back.
void conversion_add_counts(FactList *facts, const Converter *converter, const MixedModel *mixed,
                           const Network *written);

// A record for each operator that cannot be in half.
void conversion_add_unconverted(FactList *facts, const char *subject, const Converter *converter);

double network_file_bytes(const Network *network); // with its external data

#endif
