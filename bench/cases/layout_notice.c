#include "cases/layout_notice.h"

void layout_apply(LayoutNotice *notice, GemmLayout of_file, GemmLayout option, Shape *shape) {
    const bool by_file = of_file != LAYOUT_NONE;
    const bool is_row = (by_file ? of_file : option) == LAYOUT_ROW;
    const Shape transposed = {WORKLOAD_GEMM, .gemm = gemm_transposed(shape->gemm)};
    LayoutExample *example = is_row ? &notice->row : &notice->column;
    if (!example->exists) {
        *example = (LayoutExample){true, by_file, shape_text(shape), shape_text(&transposed)};
    }
    *shape = is_row ? transposed : *shape;
}

bool layout_notice_add(const LayoutNotice *notice, GemmLayout option, Notes *notes, Error *error) {
    const LayoutExample *row = &notice->row;
    const LayoutExample *column = &notice->column;
    if (row->exists && column->exists) {
        return notes_add(notes, error,
                         "Some GEMM sizes are read as column-major, such as %s, and some as "
                         "row-major, such as %s, which runs as %s. A file's own layout comes "
                         "before --layout.",
                         column->written.text, row->written.text, row->transposed.text);
    }
    if (row->exists) {
        return notes_add(notes, error,
                         "GEMM sizes are read as row-major, as in PyTorch and NumPy: %s runs, and "
                         "is reported, as %s. If they are column-major, as in BLAS, give %s.",
                         row->written.text, row->transposed.text,
                         row->by_file ? "'column' as the layout in their file" : "--layout column");
    }
    if (column->exists) {
        return notes_add(notes, error,
                         "GEMM sizes are read as column-major, as in BLAS: %s runs as written. If "
                         "they are row-major, as in PyTorch and NumPy, give %s, and it runs as %s.",
                         column->written.text,
                         column->by_file ? "'row' as the layout in their file" : "--layout row",
                         column->transposed.text);
    }
    return option != LAYOUT_ROW ||
           notes_add(notes, error,
                     "--layout row changes nothing here: it applies only to GEMM sizes that you "
                     "typed or listed.");
}
