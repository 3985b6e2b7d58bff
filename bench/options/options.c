#include "options/options.h"

#include "options/option_values.h"
#include "support/parse.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define AT(member) .offset = offsetof(Options, member), .size = sizeof(((Options *)0)->member)

enum {
    WITH_CASES = IN_RUN | IN_PREDICT,
    PER_CASE = WITH_CASES | IN_SUITE_FILE,
    TIMING = IN_RUN | IN_SUITE_FILE,
    ON_DEVICES = IN_RUN | IN_SELFTEST | IN_DEVICES,
    ANY_COMMAND = ON_DEVICES | IN_SUITES | IN_PREDICT | IN_REPORT | IN_COMPARE
};

// clang-format off
const Option option_table[] = {
    {"What to run (each may be repeated)",
     "suite", "NAME|FILE", "a built-in suite, or an INI file of your own",
     PER_CASE, .parse = value_what, .what = WHAT_SUITE},
    {NULL, "gemm", "SHAPE", "MxNxK[:tn][:b32], as in BLAS; or files, A.npy,B.npy[:tn]",
     PER_CASE, .parse = value_what, .what = WHAT_GEMM},
    {NULL, "conv", "SHAPE", "n=8,c=64,h=56,w=56,k=64,r=3,s=3 or x.npy,w.npy [,stride=,pad=,dilation=,groups=]",
     PER_CASE, .parse = value_what, .what = WHAT_CONV},
    {NULL, "qr", "SHAPE", "MxN[:cond=1e4]; or a file: .npy, .mtx or .csv",
     PER_CASE, .parse = value_what, .what = WHAT_QR},
    {NULL, "shapes", "FILE", "cases as --dry-run prints them; - is standard input",
     WITH_CASES, .parse = value_what, .what = WHAT_SHAPES},
    {NULL, "layout", "row|column", "how your GEMM sizes are meant: as in PyTorch, or as in BLAS (default)",
     PER_CASE, .parse = value_layout, AT(settings.layout)},
    {NULL, "like", "FILE|DIR", "the cases and tuned kernels of earlier runs, for `compare`",
     IN_RUN, .parse = value_what, .what = WHAT_LIKE},
    {NULL, "model", "FILE", "the convolutions and products of an ONNX or TFLite network",
     WITH_CASES, .parse = value_what, .what = WHAT_MODEL},
    {NULL, "batch", "N", "the network's batch (default: the file's own, or else 1)",
     WITH_CASES, .parse = value_what, .what = WHAT_BATCH},
    {NULL, "dim", "NAME=N", "an open dimension of the network; also INPUT:AXIS=N and INPUT=AxBxC",
     WITH_CASES, .parse = value_what, .what = WHAT_DIM},
    {NULL, "sample", "[NAME=]FILE", "a real input of the network, as .npy, to check its accuracy",
     WITH_CASES, .parse = value_what, .what = WHAT_SAMPLE},

    {"Cards that are not here (modelled)",
     "gpu", "NAME|FILE,...", "such as p100,gtx1080,v100 (default: those that the suite names)",
     PER_CASE, .parse = value_what, .what = WHAT_GPUS},
    {NULL, "list", NULL, "list the known cards",
     IN_PREDICT, .parse = value_switch, AT(list)},
    {NULL, "no-error", NULL, "model only the time, and skip the emulation",
     WITH_CASES, .parse = value_switch, AT(no_error)},
    {NULL, "no-predict", NULL, "model no card",
     IN_RUN, .parse = value_switch, AT(no_predict)},

    {"Where (by default, everywhere)",
     "backend", "NAME,...", "cpu, opencl or cuda",
     ON_DEVICES | IN_REPORT, .parse = value_backends, AT(selection.backends)},
    {NULL, "device", "ID,...", "such as cpu:0, from `fp16bench devices`; in a report, names too",
     ON_DEVICES | IN_REPORT, .parse = value_devices, AT(selection.devices)},
    {NULL, "impl", "NAME,...", "builtin for our kernels, or a library's name",
     ON_DEVICES | IN_REPORT, .parse = value_implementations, AT(selection.implementations)},
    {NULL, "threads", "N", "on the CPU (default: every processor that may be used)",
     ON_DEVICES, .parse = value_threads, AT(selection.threads)},
    {NULL, "isa", "NAME", "portable, avx2, avx512, avx512-fp16, neon or neon-fp16 (default: best)",
     ON_DEVICES, .parse = value_isa, AT(isa)},
    {NULL, "source", "NAME,...", "measured or modelled",
     IN_REPORT, .parse = value_sources, AT(sources)},
    {NULL, "workload", "NAME,...", "gemm, conv or qr",
     IN_REPORT, .parse = value_workloads, AT(workloads)},

    {"How",
     "precision", "NAME,...", "some of the precisions below (default: all)",
     PER_CASE | IN_SELFTEST | IN_REPORT, .parse = value_precisions, AT(settings.run.precisions)},
    {NULL, "inputs", "KIND", "uniform in [-1,1] (default), positive in [0,1], or normal",
     PER_CASE, .parse = value_inputs, AT(settings.inputs)},
    {NULL, "scale", "X", "multiplies every operand (default 1)",
     PER_CASE, .parse = value_scale, AT(settings.scale)},
    {NULL, "seed", "N", "of the operands (default 1)",
     PER_CASE | IN_SELFTEST, .parse = value_seed, AT(settings.seed)},
    {NULL, "cache", "warm|cold", "cold evicts the operands before every call (default warm)",
     PER_CASE, .parse = value_cache, AT(settings.run.cache)},
    {NULL, "min-time", "S", "the least time spent on a row's samples (default 0.1)",
     TIMING, .parse = value_seconds, AT(settings.run.rule.min_s)},
    {NULL, "max-time", "S", "the greatest, where they do not settle (default 1)",
     TIMING, .parse = value_seconds, AT(settings.run.rule.max_s)},
    {NULL, "max-case-time", "S", "skip a suite's rows that would take longer (default 5; inf: none)",
     TIMING, .parse = value_limit, AT(settings.run.max_case_s)},
    {NULL, "timeout", "S", "for each step of a worker (default: 60, and more for large cases)",
     ON_DEVICES | IN_PREDICT, .parse = value_limit, AT(timeouts.phase_s)},
    {NULL, "max-wait", "S", "for a stopped run that holds a device (default 600; inf: no limit)",
     IN_RUN | IN_SELFTEST, .parse = value_limit, AT(timeouts.wait_s)},

    {"The gate",
     "threshold", "PERCENT", "the least slowdown that fails, if beyond the noise (default 10)",
     IN_COMPARE, .parse = value_percent, AT(threshold)},

    {"Output",
     "out", "DIR", "for the files (default results/DATE-TIME; compare then writes none)",
     WITH_CASES | IN_REPORT | IN_COMPARE, .parse = value_folder, AT(out)},
    {NULL, "resume", NULL, "go on with the run in --out, or begin it if there is none",
     WITH_CASES, .parse = value_switch, AT(resume)},
    {NULL, "shard", "I/N", "take only the Ith of N shares of the cases, of about equal cost",
     WITH_CASES, .parse = value_shard, AT(shard)},
    {NULL, "no-report", NULL, "write only the CSV files",
     WITH_CASES, .parse = value_switch, AT(no_report)},
    {NULL, "dry-run", NULL, "print the cases as CSV, and run nothing",
     WITH_CASES, .parse = value_switch, AT(dry_run)},
    {NULL, "help", NULL, "print this",
     ANY_COMMAND, .parse = value_switch, AT(help)},
    {NULL, "version", NULL, "print the version",
     ANY_COMMAND, .parse = value_switch, AT(version)},
    {NULL, "digest", NULL, "print a hash of this build; with --dry-run, of what would run",
     ANY_COMMAND, .parse = value_switch, AT(digest)},
    {NULL, "man", NULL, "print the manual page, for `man -l -`",
     ANY_COMMAND, .parse = value_switch, AT(man)},
    {NULL, "completion", NULL, "print a script that makes bash complete commands and options",
     ANY_COMMAND, .parse = value_switch, AT(completion)},
};
// clang-format on

const size_t option_count = COUNT_OF(option_table);

_Static_assert(COUNT_OF(option_table) <= MOST_OPTIONS,
               "CaseSettings.given has a bit for each option");

CaseSettings settings_default(void) {
    return (CaseSettings){.inputs = INPUTS_UNIFORM,
                          .scale = 1,
                          .seed = 1,
                          .run = {.precisions = precisions_default(),
                                  .cache = CACHE_WARM,
                                  .rule = {.min_s = 0.1, .max_s = 1},
                                  .max_case_s = 5}};
}

CaseSettings settings_unlimited(void) {
    CaseSettings settings = settings_default();
    settings.run.max_case_s = INFINITY;
    return settings;
}

PlanEntry settings_entry(const CaseSettings *settings, const Shape *shape) {
    Problem problem = {*shape, settings->inputs, settings->scale, .seed = settings->seed};
    if (shape->workload == WORKLOAD_QR && shape->qr.condition > 0) {
        problem.inputs = INPUTS_UNIFORM; // it plays no part, so it must not make another case
    }
    return (PlanEntry){.subject = case_of(problem), .settings = settings->run};
}

static bool gives(const CaseSettings *settings, size_t offset) {
    for (size_t i = 0; i < option_count; i++) {
        if (option_table[i].offset == offset && (settings->given >> i & 1U)) {
            return true;
        }
    }
    return false;
}

static bool gives_min_time(const CaseSettings *settings) {
    return gives(settings, offsetof(Options, settings.run.rule.min_s));
}

static bool gives_max_time(const CaseSettings *settings) {
    return gives(settings, offsetof(Options, settings.run.rule.max_s));
}

_Static_assert(offsetof(Options, settings) == 0, "so an option's offset serves CaseSettings too");

CaseSettings settings_overlay(CaseSettings under, const CaseSettings *over) {
    for (size_t i = 0; i < option_count; i++) {
        const Option *option = &option_table[i];
        if ((over->given >> i & 1U) && option->offset < sizeof under) {
            memcpy((char *)&under + option->offset, (const char *)over + option->offset,
                   option->size);
        }
    }
    // The one of the two times that is given pushes the other along.
    StopRule *rule = &under.run.rule;
    if (rule->min_s > rule->max_s) {
        *rule = gives_min_time(over) ? (StopRule){rule->min_s, rule->min_s}
                                     : (StopRule){rule->max_s, rule->max_s};
    }
    return under;
}

// In any case, and with _ for -.
static bool same_name(const char *typed, const char *name) {
    for (; *name; typed++, name++) {
        if (strncasecmp(typed, name, 1) != 0 && !(*typed == '_' && *name == '-')) {
            return false;
        }
    }
    return *typed == '\0';
}

const Option *option_find(const char *name, Place place, Error *error) {
    const bool in_file = place == IN_SUITE_FILE;
    const char *dashes = in_file ? "" : "--";
    const char *names[COUNT_OF(option_table)];
    size_t count = 0;
    for (const Option *option = option_table; option < option_table + option_count; option++) {
        if (same_name(name, option->name)) {
            error_set(error, STATUS_ERROR, "%s%s does not apply %s", dashes, option->name,
                      in_file ? "in a suite; give it on the command line" : "to this command");
            return option->places & place ? option : NULL;
        }
        if (option->places & place) {
            names[count++] = option->name;
        }
    }
    error_set(error, STATUS_ERROR, "unknown %s '%s%.60s'; the nearest is '%s%s'",
              in_file ? "setting" : "option", dashes, name, dashes,
              text_nearest(name, names, count));
    return NULL;
}

bool option_apply(const Option *option, const char *text, Options *options, Error *error) {
    CaseSettings *settings = &options->settings;
    if (option->argument && text[0] == '\0') {
        return fail(error, "%s needs a value: %s", option->name, option->argument);
    }
    if (!option->parse(option, text, options, error)) {
        return false;
    }
    settings->given |= (uint64_t)1 << (option - option_table);
    const StopRule rule = settings->run.rule;
    if (rule.min_s > rule.max_s && gives_min_time(settings) && gives_max_time(settings)) {
        return fail(error, "min-time %g is more than max-time %g", rule.min_s, rule.max_s);
    }
    return true;
}

static const Option *find_argument(const char *argument, Place place, Error *error) {
    char name[64];
    const size_t dashes = strspn(argument, "-");
    text_format(name, sizeof name, "%.*s", (int)strcspn(argument + dashes, "="), argument + dashes);
    if (dashes == 0 || name[0] == '\0') {
        error_set(error, STATUS_ERROR, "unexpected '%.60s'; a value has to follow its option",
                  argument);
        return NULL;
    }
    return option_find(strcmp(argument, "-h") == 0 ? "help" : name, place, error);
}

// "-" is standard input, and "-1" a number.
static bool looks_like_option(const char *argument) {
    return argument[0] == '-' && (argument[1] == '-' || isalpha((unsigned char)argument[1]));
}

// Leaves `arguments` at the last one that it took.
static bool take_option(char *const **arguments, Options *options, Error *error) {
    const char *typed = (*arguments)[0];
    const char *next = (*arguments)[1];
    const Option *option = find_argument(typed, options->place, error);
    if (!option) {
        return false;
    }
    const char *equals = strchr(typed, '=');
    const char *text = equals ? equals + 1 : "";
    if (equals && !option->argument) {
        return fail(error, "--%s takes no value", option->name);
    }
    if (!equals && option->argument && next && !looks_like_option(next)) {
        text = *++*arguments;
    }
    if (option_apply(option, text, options, error)) {
        return true;
    }
    // A message that starts with the option's name needs only the dashes.
    const bool named = strncmp(error->message, option->name, strlen(option->name)) == 0;
    return fail(error, "--%s%s%s", named ? "" : option->name, named ? "" : ": ", error->message);
}

static bool take_file(const char *argument, Options *options, Error *error) {
    static const Option results_file = {.what = WHAT_RESULTS};
    if (!place_takes_files(options->place)) {
        return fail(error, "unexpected '%.60s'; -- ends the options", argument);
    }
    return value_what(&results_file, argument, options, error);
}

bool options_parse(char *const *arguments, Place place, Options *options, Error *error) {
    bool ok = true;
    options->place = place;
    for (; ok && *arguments && strcmp(*arguments, "--") != 0; arguments++) {
        const bool is_file =
            place_takes_files(place) && (**arguments != '-' || (*arguments)[1] == '\0');
        ok = is_file ? take_file(*arguments, options, error)
                     : take_option(&arguments, options, error);
    }
    for (; ok && *arguments && arguments[1]; arguments++) {
        ok = take_file(arguments[1], options, error);
    }
    return ok;
}

void options_free(Options *options) {
    free(options->whats);
    options->whats = NULL;
    options->what_count = 0;
}
