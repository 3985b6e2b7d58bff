// How the user's GEMM sizes are read, and the line that says so.
#ifndef CASES_LAYOUT_NOTICE_H
#define CASES_LAYOUT_NOTICE_H

#include "input/gemm_layout.h"
#include "input/notes.h"

typedef struct {
    bool exists;
    bool by_file; // its file gives the layout, so --layout cannot change it
    ShapeText written, transposed;
} LayoutExample;

// The first product that was read in each layout. Start with {0}.
typedef struct {
    LayoutExample row, column;
} LayoutNotice;

// Makes the shape column-major. In both, `option` is the value of --layout.
void layout_apply(LayoutNotice *notice, GemmLayout of_file, GemmLayout option, Shape *shape);
bool layout_notice_add(const LayoutNotice *notice, GemmLayout option, Notes *notes, Error *error);

#endif
