// A shape that a table spreads over columns: m, n, k, or n, c, h, w, k, r, s, and the rest.
#ifndef INPUT_SHAPE_COLUMNS_H
#define INPUT_SHAPE_COLUMNS_H

#include "core/shape_text.h"

typedef enum {
    SIZE_M,
    SIZE_N,
    SIZE_K,
    SIZE_BATCH,
    SIZE_TRANSPOSE_A,
    SIZE_TRANSPOSE_B,
    SIZE_TRANSPOSES,
    SIZE_C,
    SIZE_H,
    SIZE_W,
    SIZE_KERNEL, // each column for both axes is followed by those for one
    SIZE_R,
    SIZE_S,
    SIZE_STRIDE,
    SIZE_STRIDE_H,
    SIZE_STRIDE_W,
    SIZE_PAD,
    SIZE_PAD_H,
    SIZE_PAD_W,
    SIZE_DILATION,
    SIZE_DILATION_H,
    SIZE_DILATION_W,
    SIZE_GROUPS,
    SIZE_CONDITION,
    SIZE_COLUMNS
} SizeColumn;

typedef struct {
    const char *name;
    const char *aliases; // as HeaderRules has them
    unsigned workloads;  // a bit for each that it applies to
} SizeColumnName;

extern const SizeColumnName size_columns[SIZE_COLUMNS];

// Could a table with these columns describe a shape?
bool size_columns_suffice(const bool *present);

// Does the name of an unknown column suggest that it would change the shapes?
bool size_column_suspected(const char *name);

// In these, cells[i] belongs to size_columns[i], and is trimmed, or NULL where it is absent.
bool size_columns_given(char *const *cells);
bool size_columns_workload(char *const *cells, Workload *workload, Error *error);
bool size_columns_spell(char *const *cells, Workload workload, ShapeText *shape, Error *error);

#endif
