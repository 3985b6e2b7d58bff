// fp16bench selftest: the checks that precede every timing, on shapes that invite mistakes.
#include "backends/cpu/cpu.h"
#include "backends/cpu/isa.h"
#include "backends/registry.h"
#include "cases/cases.h"
#include "cli/command.h"
#include "core/shape.h"
#include "process/interrupt.h"
#include "run/supervisor/supervisor.h"
#include "selftest/tiles.h"
#include "support/clock.h"
#include "support/text.h"
#include "support/version.h"

#include <stdlib.h>
#include <string.h>

// By then the GPUs' tiles have to make way for the rest, so that it all takes under a minute.
#define TILES_UNTIL_S 50.0

enum {
    MOST_REFUSALS = 4 * PRECISION_COUNT // the probe has no more to say
};

// Ragged edges, every transposition, sums too long for a half to count, and every kind of filter.
static const What awkward[] = {
    {WHAT_GEMM, "1x1x1"},
    {WHAT_GEMM, "128x64x32"},
    {WHAT_GEMM, "131x67x259"},
    {WHAT_GEMM, "67x131x35:tn"},
    {WHAT_GEMM, "33x17x2051:nt"},
    {WHAT_GEMM, "19x23x29:tt:b5"},
    {WHAT_GEMM, "517x1x263"},
    {WHAT_GEMM, "263x3x517:tn"},
    {WHAT_GEMM, "1x259x131"},
    {WHAT_CONV, "n=2,c=16,h=9,w=11,k=40,r=3,s=3,pad=1"},
    {WHAT_CONV, "n=1,c=3,h=23,w=19,k=17,r=7,s=5,stride=2,pad=3x2"},
    {WHAT_CONV, "n=3,c=35,h=7,w=5,k=67,r=1,s=1"},
    {WHAT_CONV, "n=2,c=12,h=13,w=10,k=18,r=3,s=2,stride=1x3,pad=2x0x1x3,dilation=2x3,groups=3"},
    {WHAT_CONV, "n=2,c=21,h=11,w=9,k=21,r=3,s=3,stride=2,pad=1,groups=21"},
    {WHAT_QR, "1x1"},
    {WHAT_QR, "163x163"},
    {WHAT_QR, "517x37"},
    {WHAT_QR, "41x150"},
};

typedef struct {
    Error error;
    size_t count;
} Refusal;

typedef struct {
    size_t passed, failed;
    PrecisionSet precisions;         // in which something passed
    Refusal refusals[MOST_REFUSALS]; // by the probe
    size_t refusal_count;
    Error against_fp32; // why a workload that it has was unsupported even in fp32, if one was
} Score;

typedef struct {
    Score total;
    Score part; // of the present implementation
    const ImplInfo *impl;
    TileBudget tiles;
} Selftest;

static void end_part(Selftest *test) {
    if (test->impl) {
        const char *library = test->impl->opened.library;
        Score *part = &test->part;
        if (part->passed + part->failed == 0 && part->against_fp32.status != STATUS_OK &&
            !interrupt_signal()) {
            part->failed++;
            print("  FAILED %s is installed, but ran nothing: %s\n", test->impl->name,
                  part->against_fp32.message);
        }
        print("  %s: %zu passed, %zu failed", test->impl->name, test->part.passed,
              test->part.failed);
        for (size_t i = 0, told = 0; i < PRECISION_COUNT; i++) {
            if (precision_in(test->part.precisions, i)) {
                print("%s%s", told++ ? " " : ", in ", precisions[i].name);
            }
        }
        print("%s%s\n", library[0] ? "; " : "", library);
        for (size_t i = 0; i < part->refusal_count; i++) {
            print("    %zu refused: %s\n", part->refusals[i].count,
                  part->refusals[i].error.message);
        }
    }
    test->total.passed += test->part.passed;
    test->total.failed += test->part.failed;
    test->part = (Score){0};
    test->impl = NULL;
}

static void on_begin(void *context, const FoundDevice *device, const ImplInfo *impl,
                     const PlanEntry *entry) {
    Selftest *test = context;
    const DeviceInfo *info = &device->assignment.device;
    (void)entry;
    if (impl == test->impl) {
        return;
    }
    const bool same_device = test->impl >= device->impls && test->impl < impl;
    end_part(test);
    if (!same_device) {
        print("%s  %s; %s; %s\n", device->id, info->name, info->description, info->driver_version);
    }
    test->impl = impl;
}

static void count_refusal(Score *part, const Error *error) {
    size_t i = 0;
    while (i < part->refusal_count &&
           strcmp(part->refusals[i].error.message, error->message) != 0) {
        i++;
    }
    if (i < MOST_REFUSALS) {
        part->refusals[i].error = *error;
        part->refusals[i].count++;
        part->refusal_count = max_size(part->refusal_count, i + 1);
    }
}

static bool has_workload(const ImplInfo *impl, Workload workload) {
    const Assignment *assignment = &impl->assignment;
    return backends[assignment->backend]
               ->implementations[assignment->implementation]
               ->routines[workload] != NULL;
}

static bool on_row(void *context, Row *row) {
    Selftest *test = context;
    Score *part = &test->part;
    const Error *outcome = &row->result.outcome;
    const Shape *shape = &row->subject.problem.shape;
    if (outcome->status == STATUS_OK) {
        part->passed++;
        part->precisions |= 1U << row->precision;
    } else if (outcome->status == STATUS_UNSUPPORTED) {
        if (outcome->code == REASON_OTHER_ARITHMETIC) {
            count_refusal(part, outcome);
        }
        if (row->precision == PRECISION_FP32 && has_workload(test->impl, shape->workload)) {
            part->against_fp32 = *outcome;
        }
    } else {
        part->failed++;
        print("  FAILED %s %s %s %s: %s: %s\n", row->impl, workloads[shape->workload]->name,
              shape_text(shape).text, precisions[row->precision].name,
              status_names[outcome->status], outcome->message);
    }
    return true;
}

static void on_warning(void *context, const FoundDevice *device, const Error *warning) {
    (void)context;
    say("fp16bench: %s: %s", device->id, warning->message);
}

static void compare_tensor_cores(Selftest *test, const FoundDevice *device, PrecisionSet wanted,
                                 const Timeouts *timeouts) {
    const ImplInfo *builtin = &device->impls[0];
    if (device->impl_count == 0 || builtin->assignment.implementation != 0) {
        return;
    }
    for (size_t i = 0; i < PRECISION_COUNT && !interrupt_signal(); i++) {
        if (!precisions[i].needs_tensor_cores || !precision_in(wanted, i) ||
            builtin->opened.capabilities[i].arithmetic == ARITHMETIC_NONE) {
            continue;
        }
        const Request request = {.kind = REQUEST_TENSOR_TRIAL, .precision = (Precision)i};
        Child child = {.timeouts = timeouts};
        SessionInfo opened;
        Error error;
        const bool agrees = assignment_open(&child, &builtin->assignment, &opened, &error) &&
                            child_ask(&child, &request, NULL, NULL, &error);
        child_stop(&child);
        // No capture from a card backs some of the emulation's rules, so the card may be right.
        if (!agrees && error.status == STATUS_WRONG) {
            print("%s %s differs from the emulation, which affects only predictions; please "
                  "report: %s\n",
                  device->id, precisions[i].name, error.message);
            continue;
        }
        const bool failed = !agrees && error.status != STATUS_UNSUPPORTED;
        test->total.passed += agrees;
        test->total.failed += failed;
        print("%s%s %s against the emulation: %s\n", failed ? "FAILED " : "", device->id,
              precisions[i].name, agrees ? "equal, bit for bit" : error.message);
    }
}

// False where something that was asked for is missing.
static bool test_selection(const Options *options, const Plan *plan, Selftest *test,
                           bool *has_cpu) {
    const Timeouts timeouts = {.timeout_s = options->timeout_s, .wait_s = options->wait_s};
    const Observer observer = {
        .context = test, .begin = on_begin, .row = on_row, .warn = on_warning};
    bool covered = false;
    Inventory *inventory = survey(options, &covered);
    if (!inventory) {
        test->total.failed++;
        return false;
    }
    (void)supervisor_run(plan, inventory, &timeouts, &observer); // only an interrupt ends it early
    end_part(test);
    for (size_t i = 0; i < inventory->device_count; i++) {
        compare_tensor_cores(test, &inventory->devices[i], plan->entries[0].method.precisions,
                             &timeouts);
    }
    const TileScore tiles =
        selftest_tiles(inventory, plan->entries[0].method.precisions, test->tiles, &timeouts);
    test->total.passed += tiles.passed;
    test->total.failed += tiles.failed;
    *has_cpu = inventory->device_count > 0 && inventory->devices[0].backend == cpu_backend.name;
    if (covered && inventory->unusable.status != STATUS_OK) {
        print("NOT TESTED: %s\n", inventory->unusable.message);
    }
    free(inventory);
    return covered;
}

// --isa can choose any of them, so each is one of this machine's kernels.
static void test_lower_sets(const Options *options, const Plan *plan, Selftest *test) {
    const Names *wanted = &options->selection.implementations;
    Options lower = *options;
    lower.selection = (Selection){.backends = {{"cpu"}, 1},
                                  .implementations = {{"builtin"}, 1},
                                  .threads = options->selection.threads};
    CpuIsa best = CPU_ISA_PORTABLE;
    Error error;
    if (options->isa || (wanted->count > 0 && !names_contain(wanted, "builtin")) ||
        !cpu_isa_choose(&best, &error)) {
        return;
    }
    for (size_t isa = best; isa-- > 0 && !interrupt_signal();) {
        bool has_cpu = false;
        if (cpu_isa_available(isa) && (setenv(CPU_ISA_VARIABLE, cpu_isa_names[isa], 1) != 0 ||
                                       !test_selection(&lower, plan, test, &has_cpu))) {
            test->total.failed++;
        }
    }
}

Exit command_selftest(const Options *options) {
    Options with_shapes = *options;
    with_shapes.whats = (What *)awkward;
    with_shapes.what_count = COUNT_OF(awkward);
    Cases cases;
    Plan *plan = &cases.plan;
    Error error;
    Selftest test = {.tiles = {.deadline_s = clock_seconds() + TILES_UNTIL_S}};
    if (!tile_budget_read(&test.tiles, &error)) {
        complain(&error);
        return EXIT_USAGE;
    }
    if (!cases_gather(&with_shapes, &cases, &error)) {
        complain(&error);
        cases_free(&cases);
        return EXIT_FAILED;
    }
    for (size_t i = 0; i < plan->count; i++) {
        plan->entries[i].method.check_only = true;
    }
    bool has_cpu = false;
    print("fp16bench %s selftest\n", version_text());
    const bool covered = test_selection(options, plan, &test, &has_cpu);
    if (has_cpu) {
        test_lower_sets(options, plan, &test);
    }
    print("%zu passed, %zu failed\n", test.total.passed, test.total.failed);
    cases_free(&cases);
    return verdict(test.total.failed > 0, !covered || test.total.passed == 0);
}
