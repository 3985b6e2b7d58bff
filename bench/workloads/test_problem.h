// An exercise is a set of operands, and a way to mark what a kernel makes of them.
//
// A workload's first exercises decide whether a kernel is correct, on operands chosen so that
// rounding cannot hide a fault. The last is the case itself, whose error is only data.
// Nothing here shares code with the kernels.
#ifndef WORKLOADS_TEST_PROBLEM_H
#define WORKLOADS_TEST_PROBLEM_H

#include "results/row.h"
#include "support/parallel_for.h"
#include "workloads/values.h"

enum {
    MOST_TEST_PROBLEMS = 3
};

typedef struct TestProblem TestProblem;

// What a kernel returned, widened to fp32.
typedef struct {
    Precision precision;
    void *context;
    bool (*read)(void *context, size_t output, size_t first, size_t count, float *values,
                 Error *error);
} KernelOutput;

typedef struct {
    // Sets the inputs, and works out as much of the right answer as serves every precision.
    bool (*pose)(TestProblem *test_problem, Error *error);
    // Fails with STATUS_WRONG or STATUS_OVERFLOW, or where the answer cannot be read.
    bool (*mark)(const TestProblem *test_problem, const KernelOutput *answer, Accuracy *accuracy,
                 Error *error);
} TestProblemKind;

struct TestProblem {
    const TestProblemKind *kind;
    Problem problem;
    bool inexact; // the kernel may round even on small integers
    Values inputs[MOST_OPERANDS];
    ParallelFor parallel;
    void *memory; // one block, which belongs to the kind
};

typedef struct {
    TestProblem test_problems[MOST_TEST_PROBLEMS];
    size_t count;
} TestSet;

// `inexact` is for Winograd and FFT kernels. Free the exam after a failure too.
bool test_set_pose(const Problem *problem, bool inexact, TestSet *test_set, Error *error);
bool test_set_pose_with(ParallelFor parallel, const Problem *problem, bool inexact,
                        TestSet *test_set, Error *error);
void test_set_free(TestSet *test_set);

// Gives an ok result that has no error the reason for that.
void test_set_explain(Result *result);

// The most host memory that posing and marking take.
size_t test_set_host_bytes(const Problem *problem);

// Roughly how long posing it, or loading and marking one exercise, can take.
double test_set_host_seconds(const Shape *shape);

#endif
