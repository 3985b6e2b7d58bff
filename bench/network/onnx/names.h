// A table from names to indices, in an arena. Start with {0}.
#ifndef NETWORK_ONNX_NAMES_H
#define NETWORK_ONNX_NAMES_H

#include "network/tensor.h"
#include "support/arena.h"

typedef struct {
    struct NameEntry *entries;
    size_t count, capacity;
} NameTable;

size_t names_find(const NameTable *table, const char *name); // NO_INDEX where it is not there

// Adds the name, which must outlive the table, or changes its index. A failure is the arena's.
bool names_set(NameTable *table, Arena *arena, const char *name, size_t index);

// Adds and returns `first` followed by `second`, with a number after them if that name is taken.
char *names_add_new(NameTable *table, Arena *arena, const char *first, const char *second,
                    size_t index);

#endif
