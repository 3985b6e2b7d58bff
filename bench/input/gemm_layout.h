// How a user means GEMM sizes. Shapes themselves are always column-major.
#ifndef INPUT_GEMM_LAYOUT_H
#define INPUT_GEMM_LAYOUT_H

#include "core/shape.h"

typedef enum {
    LAYOUT_NONE,
    LAYOUT_COLUMN,
    LAYOUT_ROW,
    LAYOUT_COUNT
} GemmLayout;

extern const char *const gemm_layout_names[LAYOUT_COUNT];

// Takes "row", "col", "Row-Major", "CblasColMajor" and the like. Anything else is none.
GemmLayout gemm_layout_of(const char *text);

// The column-major product that moves the same bytes as a row-major one, and the other way round.
GemmShape gemm_transposed(GemmShape gemm);

#endif
