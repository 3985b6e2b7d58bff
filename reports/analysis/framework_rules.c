#include "reports/analysis/framework_rules.h"

#include "input/table.h"
#include "support/embedded.h"
#include "support/parse.h"
#include "support/text.h"

#define RULES_FILE "configs/frameworks.csv"

const char *const framework_names[FRAMEWORK_COUNT] = {"pytorch", "tensorflow", "tensorrt", "mxnet"};
const char *const framework_titles[FRAMEWORK_COUNT] = {"PyTorch", "TensorFlow", "TensorRT",
                                                       "MXNet"};

static const char *const kind_names[CARD_KIND_COUNT] = {"no-half", "slow-half", "fast-half",
                                                        "gtx16", "tensor"};
static const char *const kernels_names[KERNELS_COUNT] = {"default", "timed", "own"};

enum {
    CELL_FRAMEWORK,
    CELL_WORKLOADS,
    CELL_CARDS,
    CELL_PRECISION,
    CELL_KERNELS,
    CELL_SWITCH,
    CELL_SWITCHED,
    CELL_TF32_OFF,
    CELL_UNCONFIRMED,
    CELL_COUNT
};

static const char *const columns[CELL_COUNT] = {"framework",        "workloads", "cards",
                                                "precision",        "kernels",   "switch",
                                                "switch_precision", "tf32_off",  "unconfirmed"};

typedef struct {
    FrameworkRule rule;
    bool exists;
} RuleSlot;

static RuleSlot slots[FRAMEWORK_COUNT][WORKLOAD_COUNT][CARD_KIND_COUNT];

static bool read_rule(char *const *cells, FrameworkRule *rule, Error *error) {
    size_t kernels = 0;
    if (!precision_parse(cells[CELL_PRECISION], &rule->precision, error) ||
        !text_choose(cells[CELL_KERNELS], "kernels", kernels_names, KERNELS_COUNT, &kernels,
                     error)) {
        return false;
    }
    rule->kernels = (KernelChoice)kernels;
    text_copy(rule->setting, sizeof rule->setting, cells[CELL_SWITCH]);
    text_copy(rule->tf32_off, sizeof rule->tf32_off, cells[CELL_TF32_OFF]);
    text_copy(rule->unconfirmed, sizeof rule->unconfirmed, cells[CELL_UNCONFIRMED]);
    return !*rule->setting || precision_parse(cells[CELL_SWITCHED], &rule->switched, error);
}

static bool take_row(void *context, char *const *cells, Error *error) {
    (void)context;
    size_t framework = 0;
    RuleSlot slot = {.exists = true};
    if (!text_choose(cells[CELL_FRAMEWORK], "framework", framework_names, FRAMEWORK_COUNT,
                     &framework, error) ||
        !read_rule(cells, &slot.rule, error)) {
        return false;
    }
    for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
        for (CardKind kind = 0; kind < CARD_KIND_COUNT; kind++) {
            if (text_has_word(cells[CELL_WORKLOADS], workloads[workload]->name) &&
                text_has_word(cells[CELL_CARDS], kind_names[kind])) {
                slots[framework][workload][kind] = slot;
            }
        }
    }
    return true;
}

const FrameworkRule *framework_rule(Framework framework, Workload workload, CardKind kind,
                                    Error *error) {
    static const TableReader reader = {.names = columns,
                                       .count = CELL_COUNT,
                                       .required = CELL_COUNT,
                                       .take_row = take_row,
                                       .kind = "a table of frameworks"};
    static bool ready;
    if (!ready) {
        Error failure;
        ready = table_read(RULES_FILE, embedded_text(RULES_FILE), &reader, &failure);
        if (!ready) {
            *error = failure;
            return NULL;
        }
    }
    const RuleSlot *slot = &slots[framework][workload][kind];
    return slot->exists ? &slot->rule : NULL;
}
