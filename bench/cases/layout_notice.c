#include "cases/layout_notice.h"

#include "core/shape.h"

void layout_notice_see(LayoutNotice *notice, const LayoutExample *example) {
    if (notice->first.layout == LAYOUT_UNSTATED) {
        notice->first = *example;
    } else if (notice->other.layout == LAYOUT_UNSTATED && example->layout != notice->first.layout) {
        notice->other = *example;
    }
}

static ShapeText transposed_text(const LayoutExample *example) {
    Shape shape = example->written;
    shape.gemm = gemm_transposed(shape.gemm);
    return shape_text(&shape);
}

static bool add_both(const LayoutExample *column, const LayoutExample *row, Notes *notes,
                     Error *error) {
    return notes_add(notes, error,
                     "Some GEMM sizes are read as column-major, such as %s, and some as row-major, "
                     "such as %s, which runs as %s. A file's own layout comes before --layout.",
                     shape_text(&column->written).text, shape_text(&row->written).text,
                     transposed_text(row).text);
}

bool layout_notice_add(const LayoutNotice *notice, GemmLayout option, Notes *notes, Error *error) {
    const LayoutExample *first = &notice->first;
    if (first->layout == LAYOUT_UNSTATED) {
        return option != LAYOUT_ROW ||
               notes_add(notes, error,
                         "--layout row changes nothing here: it applies only to GEMM sizes that "
                         "you typed or listed.");
    }
    if (notice->other.layout != LAYOUT_UNSTATED) {
        return first->layout == LAYOUT_COLUMN ? add_both(first, &notice->other, notes, error)
                                              : add_both(&notice->other, first, notes, error);
    }
    if (first->layout == LAYOUT_ROW) {
        return notes_add(notes, error,
                         "GEMM sizes are read as row-major, as in PyTorch and NumPy: %s runs, and "
                         "is reported, as %s. If they are column-major, as in BLAS, give %s.",
                         shape_text(&first->written).text, transposed_text(first).text,
                         first->by_file ? "'column' as the layout in their file"
                                        : "--layout column");
    }
    return notes_add(notes, error,
                     "GEMM sizes are read as column-major, as in BLAS: %s runs as written. If they "
                     "are row-major, as in PyTorch and NumPy, give %s, and it runs as %s.",
                     shape_text(&first->written).text,
                     first->by_file ? "'row' as the layout in their file" : "--layout row",
                     transposed_text(first).text);
}
