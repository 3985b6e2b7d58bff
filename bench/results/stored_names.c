#include "results/stored_names.h"

#include "core/device_name.h"

#include <stdlib.h>
#include <string.h>

bool row_is_of_opencl(const Row *row) {
    return strcmp(row->backend, "opencl") == 0;
}

static bool in_same_place(const Row *a, const Row *b) {
    return strcmp(a->host, b->host) == 0 && strcmp(a->device_id, b->device_id) == 0;
}

static bool on_same_device(const Row *a, const Row *b) {
    return strcmp(a->device, b->device) == 0 && in_same_place(a, b);
}

// The first row of each device whose name may end in a chip.
static size_t list_named(const RowList *list, const Row **named) {
    size_t count = 0;
    for (const Row *row = list->rows; row < list->rows + list->count; row++) {
        bool is_new = row_is_of_opencl(row) && strchr(row->device, '(');
        for (size_t i = count; is_new && i-- > 0;) {
            is_new = !on_same_device(named[i], row);
        }
        if (is_new) {
            named[count++] = row;
        }
    }
    return count;
}

static const char *name_with_chip(const Row *row, const Row *const *named, size_t count) {
    const bool has_number = strpbrk(row->device, "0123456789") != NULL;
    for (size_t i = 0; i < count; i++) {
        if (device_name_adds_chip(named[i]->device, row->device) &&
            (has_number || in_same_place(named[i], row))) {
            return named[i]->device;
        }
    }
    return row->device;
}

bool stored_names_add_chips(RowList *list, Error *error) {
    const Row **named = allocate(list->count + 1, sizeof(Row *), error);
    if (!named) {
        return false;
    }
    const size_t count = list_named(list, named);
    for (Row *row = list->rows; row < list->rows + list->count; row++) {
        if (row_is_of_opencl(row)) {
            row->device = name_with_chip(row, named, count);
        }
    }
    free(named);
    return true;
}
