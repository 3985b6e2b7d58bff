#include "cases/gathering.h"

#include "cases/operand_cases.h"
#include "core/shape.h"
#include "support/text.h"

#include <math.h>
#include <string.h>

PlanEntry gather_entry(const Gathering *gathering, const Shape *shape, const CaseSettings *under) {
    const CaseSettings settings = settings_overlay(*under, gathering->command_line);
    return settings_entry(&settings, shape);
}

static void apply_layout(Gathering *gathering, GemmLayout of_file, Shape *shape) {
    const bool by_file = of_file != LAYOUT_UNSTATED;
    const bool is_row = (by_file ? of_file : gathering->command_line->layout) == LAYOUT_ROW;
    layout_notice_see(&gathering->layouts,
                      &(LayoutExample){*shape, is_row ? LAYOUT_ROW : LAYOUT_COLUMN, by_file});
    if (is_row) {
        shape->gemm = gemm_transposed(shape->gemm);
    }
}

bool gather_typed(Gathering *gathering, const TypedCase *typed, const CaseSettings *under,
                  PlanEntry *entry, Error *error) {
    if (strlen(typed->label) > MOST_LABEL_BYTES) {
        return fail(error, "a label may have at most %d bytes", MOST_LABEL_BYTES);
    }
    if (typed_names_files(typed)) {
        return gather_operands(gathering, typed, under, entry, error);
    }
    Shape shape;
    if (!shape_parse(typed->workload, typed->shape, &shape, error)) {
        return false;
    }
    if (typed->by_user && shape.workload == WORKLOAD_GEMM) {
        apply_layout(gathering, under->layout, &shape);
    }
    *entry = gather_entry(gathering, &shape, under);
    entry->subject.label = typed->label;
    return true;
}

bool gather_cards(Cases *cases, const char *list, const Suite *suite, Error *error) {
    for (bool more = true; more; list++) {
        char name[PATH_MAX];
        char path[PATH_MAX];
        const size_t length = gpus_is_file(list) ? strlen(list) : strcspn(list, ",");
        text_format(name, sizeof name, "%.*s", (int)length, list);
        const char *trimmed = text_trim(name);
        suite_path_beside(suite, trimmed, path);
        if (!gpus_choose(strchr(trimmed, '.') && gpus_is_file(path) ? path : trimmed, &cases->cards,
                         &cases->notes, error)) {
            return false;
        }
        list += length;
        more = *list == ',';
    }
    return true;
}
