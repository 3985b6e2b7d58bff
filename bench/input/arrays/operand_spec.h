// What the user wrote to name operands' files: "A.npy,B.npy:tn" or "x.npy,w.npy,pad=1".
#ifndef INPUT_ARRAYS_OPERAND_SPEC_H
#define INPUT_ARRAYS_OPERAND_SPEC_H

#include "core/case.h"
#include "core/shape.h"

#include <limits.h>

typedef struct {
    char path[PATH_MAX];
    char hash[HASH_DIGITS + 1]; // that it has to have, or empty
} NamedFile;

typedef struct {
    Workload workload;
    size_t count;
    NamedFile files[MOST_OPERANDS];
    size_t layout;      // of a convolution: an index into conv_layouts
    ShapeText settings; // the rest, as in a shape: ":tn" or ",pad=1"
} OperandSpec;

typedef struct {
    const char *name;
    size_t image[4], filter[4]; // the file's axes for n, h, w, c and for k, r, s, c
} ConvLayout;

extern const ConvLayout conv_layouts[];

// Whether the text is meant as files, and not as a shape.
bool operand_spec_names_files(const char *text);

bool operand_spec_parse(Workload workload, const char *text, OperandSpec *spec, Error *error);

#endif
