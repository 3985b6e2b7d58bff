// The line that says how the user's GEMM sizes were read.
#ifndef CASES_LAYOUT_NOTICE_H
#define CASES_LAYOUT_NOTICE_H

#include "input/gemm_layout.h"
#include "input/notes.h"

typedef struct {
    Shape written;
    GemmLayout layout; // unstated: there was no such product
    bool by_file;      // its file gives the layout, so --layout cannot change it
} LayoutExample;

// Start with {0}.
typedef struct {
    LayoutExample first;
    LayoutExample other; // the first that was read in the other way
} LayoutNotice;

void layout_notice_see(LayoutNotice *notice, const LayoutExample *example);

// `option` is the value of --layout.
bool layout_notice_add(const LayoutNotice *notice, GemmLayout option, Notes *notes, Error *error);

#endif
