// A shape that a table spreads over columns: m, n, k, or n, c, h, w, k, r, s, and the rest.
#ifndef INPUT_SHAPE_COLUMNS_H
#define INPUT_SHAPE_COLUMNS_H

#include "core/shape.h"
#include "input/gemm_layout.h"

typedef enum {
    SIZE_M,
    SIZE_N,
    SIZE_K,
    SIZE_BATCH,
    SIZE_TRANSPOSE_A,
    SIZE_TRANSPOSE_B,
    SIZE_TRANSPOSES,
    SIZE_LAYOUT_A, // how each matrix is stored; D, where there is one, is the output
    SIZE_LAYOUT_B,
    SIZE_LAYOUT_C,
    SIZE_LAYOUT_D,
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
    SIZE_PADS, // ONNX's name, and so its order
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

// Has it no default?
bool size_column_is_needed(SizeColumn column);

// In these, cells[i] belongs to size_columns[i], and is trimmed, or NULL where it is absent.
bool size_columns_given(char *const *cells);
bool size_columns_use_defaults(char *const *cells); // for the padding or the stride
GemmLayout size_columns_layout(char *const *cells); // the output's, where matrices have theirs
bool size_columns_workload(char *const *cells, Workload *workload, Error *error);
bool size_columns_spell(char *const *cells, Workload workload, ShapeText *shape, Error *error);

#endif
