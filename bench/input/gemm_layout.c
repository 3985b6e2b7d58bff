#include "input/gemm_layout.h"

#include "input/cells.h"
#include "support/text.h"

const char *const gemm_layout_names[LAYOUT_COUNT] = {"", "column", "row"};

// "C" is missing on purpose: it is column-major to BLAS's testers, and row-major to NumPy.
GemmLayout gemm_layout_of(const char *text) {
    const ColumnName key = column_key(text);
    if (text_is_among(key.text, "row rowmajor cblasrowmajor")) {
        return LAYOUT_ROW;
    }
    return text_is_among(key.text, "column col columnmajor colmajor cblascolmajor") ? LAYOUT_COLUMN
                                                                                    : LAYOUT_NONE;
}

// A row-major matrix is its own transpose in column-major order, and (AB)^T = B^T A^T.
GemmShape gemm_transposed(GemmShape gemm) {
    return (GemmShape){.m = gemm.n,
                       .n = gemm.m,
                       .k = gemm.k,
                       .batch = gemm.batch,
                       .transpose_a = gemm.transpose_b,
                       .transpose_b = gemm.transpose_a};
}
