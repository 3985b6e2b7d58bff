#include "cases/operand_cases.h"

#include "cases/operand_facts.h"
#include "support/home.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct LoadedOperands {
    struct LoadedOperands *next;
    OperandSpec spec;
    OperandFiles files;
    char text[MOST_OPERANDS * sizeof(HashedName) + sizeof(Word)]; // for the `operands` column
} LoadedOperands;

static bool has_cell(const TypedCase *typed) {
    return typed->operands && typed->operands[strspn(typed->operands, " ")];
}

bool typed_names_files(const TypedCase *typed) {
    return has_cell(typed) || operand_spec_names_files(typed->shape);
}

// In a row, the shape holds what the files cannot tell.
static void take_settings(const Shape *shape, OperandSpec *spec) {
    if (shape->workload == WORKLOAD_GEMM) {
        text_format(spec->settings.text, sizeof spec->settings.text, ":%c%c",
                    shape->gemm.transpose_a ? 't' : 'n', shape->gemm.transpose_b ? 't' : 'n');
    } else if (shape->workload == WORKLOAD_CONV) {
        text_copy(spec->settings.text, sizeof spec->settings.text,
                  strstr(shape_text(shape).text, ",stride="));
    }
}

// A suite's files are beside it. A list's are where it says, or else beside it. Only a hash
// can vouch for a file that has the name but not the folder.
static void locate(const TypedCase *typed, NamedFile *file) {
    char beside[PATH_MAX];
    const char *home = getenv("HOME");
    if (home && home_length(home) > 0 &&
        strncmp(file->path, "~/", 2) == 0) { // a shell leaves it alone after a comma
        text_format(beside, sizeof beside, "%.*s%s", (int)home_length(home), home, file->path + 1);
        text_copy(file->path, sizeof file->path, beside);
    }
    if (typed->suite) {
        suite_path_beside(typed->suite, file->path, beside);
        text_copy(file->path, sizeof file->path, beside);
    }
    const char *slash = typed->list ? strrchr(typed->list, '/') : NULL;
    const char *const names[] = {file->path, file_base_name(file->path)};
    const size_t tries = file->hash[0] ? COUNT_OF(names) : 1;
    for (size_t i = 0; typed->list && i < tries && access(file->path, F_OK) != 0; i++) {
        text_format(beside, sizeof beside, "%.*s%s", slash ? (int)(slash + 1 - typed->list) : 0,
                    typed->list, names[i]);
        if (access(beside, F_OK) == 0) {
            text_copy(file->path, sizeof file->path, beside);
        }
    }
}

static bool same_spec(const OperandSpec *a, const OperandSpec *b) {
    bool same = a->workload == b->workload && a->layout == b->layout &&
                strcmp(a->settings.text, b->settings.text) == 0;
    for (size_t i = 0; same && i < a->count; i++) {
        same = strcmp(a->files[i].path, b->files[i].path) == 0 &&
               strcmp(a->files[i].hash, b->files[i].hash) == 0;
    }
    return same;
}

static const LoadedOperands *load(Cases *cases, const OperandSpec *spec, Error *error) {
    for (const LoadedOperands *known = cases->operands; known; known = known->next) {
        if (same_spec(&known->spec, spec)) {
            return known;
        }
    }
    LoadedOperands *loaded = allocate(1, sizeof *loaded, error);
    if (!loaded || !operand_files_load(spec, &loaded->files, &cases->notes, error)) {
        free(loaded);
        return NULL;
    }
    for (size_t i = 0; i < spec->count; i++) {
        text_append(loaded->text, sizeof loaded->text, "%s%s", i > 0 ? "," : "",
                    loaded->files.files[i].name.text);
    }
    if (spec->layout > 0) {
        text_append(loaded->text, sizeof loaded->text, ",layout=%s",
                    conv_layouts[spec->layout].name);
    }
    loaded->spec = *spec;
    loaded->next = cases->operands;
    cases->operands = loaded;
    return loaded;
}

bool gather_operands(Gathering *gathering, const TypedCase *typed, const CaseSettings *under,
                     PlanEntry *entry, Error *error) {
    const bool has_shape = has_cell(typed) && typed->shape[strspn(typed->shape, " ")];
    OperandSpec spec;
    Shape stated;
    if (!operand_spec_parse(typed->workload, has_cell(typed) ? typed->operands : typed->shape,
                            &spec, error) ||
        (has_shape && !shape_parse(typed->workload, typed->shape, &stated, error))) {
        return false;
    }
    if (has_shape && !spec.settings.text[0]) {
        take_settings(&stated, &spec);
    }
    for (size_t i = 0; i < spec.count; i++) {
        locate(typed, &spec.files[i]);
    }
    const LoadedOperands *loaded = load(gathering->cases, &spec, error);
    if (!loaded) {
        return false;
    }
    if (has_shape && shape_compare(&stated, &loaded->files.shape) != 0) {
        return fail(error, "the shape is %s, and its operands' files have %s",
                    shape_text(&stated).text, shape_text(&loaded->files.shape).text);
    }
    *entry = gather_entry(gathering, &loaded->files.shape, under);
    entry->subject.label = typed->label;
    entry->subject.operands = loaded->text;
    Problem *problem = &entry->subject.problem;
    problem->inputs = INPUTS_FILES;
    for (size_t i = 0; i < spec.count; i++) {
        problem->stored[i] = loaded->files.files[i].stored;
    }
    return operand_files_fit(&loaded->files, problem->scale, error);
}

bool operands_add_facts(Cases *cases, Error *error) {
    const Plan *plan = &cases->plan;
    for (size_t i = 0; cases->operands && i < plan->count; i++) {
        const Case *subject = &plan->entries[i].subject;
        const Stored *stored = subject->problem.stored;
        for (const LoadedOperands *loaded = cases->operands; loaded && stored->count > 0;
             loaded = loaded->next) {
            if (loaded->files.files[0].stored.first == stored->first &&
                !operand_facts_add(&cases->facts, subject, &loaded->files, error)) {
                return false;
            }
        }
    }
    return facts_check(&cases->facts, error);
}

void operands_free(LoadedOperands *loaded) {
    while (loaded) {
        LoadedOperands *next = loaded->next;
        free(loaded);
        loaded = next;
    }
}
