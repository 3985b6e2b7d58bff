// The one table of options. It serves the command line, suite files, shape lists and the help.
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "core/shard.h"
#include "input/gemm_layout.h"
#include "run/plan.h"
#include "run/selection.h"
#include "run/supervisor/device.h"

enum {
    MOST_OPTIONS = 64
};

// What may differ from case to case. They come in layers: the defaults, a suite, one of its
// sections, and on top the command line.
typedef struct {
    Inputs inputs;
    double scale;
    uint64_t seed;
    RunSettings run;
    GemmLayout layout; // here alone, a file's word comes before the command line's
    uint64_t given;    // bit i: this layer sets option i
} CaseSettings;

typedef enum {
    WHAT_NOTHING,
    WHAT_GEMM,
    WHAT_CONV,
    WHAT_QR,
    WHAT_SUITE,
    WHAT_SHAPES,
    WHAT_MODEL,
    WHAT_BATCH,
    WHAT_DIM,
    WHAT_SAMPLE,
    WHAT_LIKE,
    WHAT_GPUS,
    WHAT_RESULTS
} WhatKind;

static inline bool what_is_shape(WhatKind kind) {
    return kind >= WHAT_GEMM && kind <= WHAT_QR;
}

static inline Workload what_workload(WhatKind shape) {
    return (Workload)(WORKLOAD_GEMM + (shape - WHAT_GEMM));
}

// Something to read: cases, cards or results.
typedef struct {
    WhatKind kind;
    const char *text;
} What;

// Where an option may stand.
typedef enum {
    IN_RUN = 1 << 0,
    IN_SELFTEST = 1 << 1,
    IN_DEVICES = 1 << 2,
    IN_SUITES = 1 << 3,
    IN_PREDICT = 1 << 4,
    IN_REPORT = 1 << 5,
    IN_SUITE_FILE = 1 << 6,
    IN_COMPARE = 1 << 7,
} Place;

// Whether the command takes results with no option before them.
static inline bool place_takes_files(Place place) {
    return place == IN_REPORT || place == IN_COMPARE;
}

typedef struct Like Like;

typedef struct {
    CaseSettings settings;
    Place place;
    What *whats;
    size_t what_count;
    Like *like; // the baseline that --like names, once it is read
    Selection selection;
    bool threads_are_like; // no --threads was typed, so the selection has the baseline's
    const char *isa;
    Timeouts timeouts;
    double threshold; // as a factor; 0: the default
    const char *out;
    Shard shard;
    bool resume;
    unsigned workloads, sources; // a bit for each that a report takes; 0: all
    bool no_report, no_predict, no_error, list, dry_run, help, version, digest, man, completion;
    char *const *arguments; // the whole command line, ended by NULL
} Options;

typedef struct Option Option;

struct Option {
    const char *heading; // set on the first of each group in the help
    const char *name;
    const char *argument; // NULL: it is a switch
    const char *help;
    unsigned places;
    WhatKind what;
    bool (*parse)(const Option *option, const char *text, Options *options, Error *error);
    size_t offset, size; // of its value in Options
};

extern const Option option_table[];
extern const size_t option_count;

// `name` has no dashes in front. The error for an unknown one names the nearest.
const Option *option_find(const char *name, Place place, Error *error);

// `text` must outlive the options.
bool option_apply(const Option *option, const char *text, Options *options, Error *error);

// `arguments` follow the command's name, and end with NULL.
bool options_parse(char *const *arguments, Place place, Options *options, Error *error);
void options_free(Options *options);

CaseSettings settings_default(void);
CaseSettings settings_unlimited(void); // what users list themselves runs however long it takes

PlanEntry settings_entry(const CaseSettings *settings, const Shape *shape); // with no texts

// `under`, with whatever `over` gives in place of its own.
CaseSettings settings_overlay(CaseSettings under, const CaseSettings *over);

#endif
