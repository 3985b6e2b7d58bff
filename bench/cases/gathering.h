// What the sources of cases share: the command line, suites, shape lists and the rest.
#ifndef CASES_GATHERING_H
#define CASES_GATHERING_H

#include "cases/cases.h"
#include "cases/layout_notice.h"
#include "input/suite.h"

enum {
    MOST_LABEL_BYTES = 1000
};

typedef struct {
    const CaseSettings *command_line;
    Cases *cases;
    bool cards_chosen; // on the command line, which overrides the suites' choice
    size_t includes;
    LayoutNotice layouts;
} Gathering;

// A case as the user wrote it.
typedef struct {
    Workload workload;
    const char *shape;
    const char *label;
    const char *operands; // a list's cell, or NULL
    const Suite *suite;   // that names it, or NULL
    const char *list;     // the path of the table that names it, or NULL
    bool by_user;         // so its sizes may be row-major; those that we wrote never are
} TypedCase;

// An entry with no texts, under those settings. The command line has the last word on each.
PlanEntry gather_entry(const Gathering *gathering, const Shape *shape, const CaseSettings *under);

// The same from the user's words. The entry borrows them until plan_add copies them.
bool gather_typed(Gathering *gathering, const TypedCase *typed, const CaseSettings *under,
                  PlanEntry *entry, Error *error);

// A list, unless the whole is a file's name. In a suite, files are looked for beside it.
bool gather_cards(Cases *cases, const char *list, const Suite *suite, Error *error);

// `includer` is NULL on the command line.
bool gather_suite(Gathering *gathering, const char *name, const Suite *includer, Error *error);

bool gather_list(Gathering *gathering, const char *path, Error *error);

#endif
