// What a worker is asked to measure, and how it tells what it is doing.
#ifndef RUN_TASK_H
#define RUN_TASK_H

#include "results/row.h"
#include "run/sampler.h"

typedef struct {
    PrecisionSet precisions;
    Cache cache;
    StopRule rule;
    double max_case_s; // a precision that would take longer is skipped; INFINITY: never
    bool check_only;   // no timing
} RunSettings;

// The algorithm that a baseline ran in each precision, or "".
typedef struct {
    char algorithms[PRECISION_COUNT][sizeof((Result *)0)->algorithm];
} Precedents;

typedef struct {
    Problem problem;
    RunSettings method;
    Precedents precedents;
} Task;

typedef enum {
    STEP_STARTING,
    STEP_LISTING,
    STEP_OPENING,
    STEP_PEAKS,
    STEP_PLANNING,
    STEP_PROBING,
    STEP_REFERENCE,
    STEP_CHECKING,
    STEP_TIMING,
    STEP_CLOSING,
    STEP_INFERRING,
    STEP_COUNT
} WorkerStep;

// The supervisor gives each phase a deadline, and blames a death on the last one.
typedef struct {
    WorkerStep step;
    Precision precision;
    double expected_s;
} Phase;

typedef struct {
    void *context;
    void (*phase)(void *context, Phase phase);
    void (*result)(void *context, Precision precision, const Result *result);
} Listener;

#endif
