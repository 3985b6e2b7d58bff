// What a report has besides its rows.
#ifndef REPORTS_DOCUMENT_PREFACE_H
#define REPORTS_DOCUMENT_PREFACE_H

#include "results/facts.h"

// Each may be NULL or empty.
typedef struct {
    const char *notice;   // a warning, such as why a GPU went unused
    const char *filtered; // how its rows were chosen from more
    const FactList *facts;
} Preface;

#endif
