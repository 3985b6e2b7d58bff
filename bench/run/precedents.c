#include "run/precedents.h"

#include "core/text.h"

#include <string.h>

Precedents precedents_for(BaselineCase baseline, const char *backend, const char *model,
                          const char *id, const char *implementation) {
    Precedents precedents = {0};
    bool is_found[PRECISION_COUNT] = {false};
    for (size_t i = 0; i < baseline.count; i++) {
        const Row *row = baseline.items[i].row;
        if (strcmp(row->backend, backend) != 0 || strcmp(row->device, model) != 0 ||
            strcmp(row->impl, implementation) != 0 ||
            (is_found[row->precision] && strcmp(row->device_id, id) != 0)) {
            continue;
        }
        Precedent *precedent = &precedents.of[row->precision];
        text_copy(precedent->algorithm, sizeof precedent->algorithm, row->result.algorithm);
        precedent->fastest_s = baseline.items[i].fastest_s;
        is_found[row->precision] = true;
    }
    return precedents;
}
