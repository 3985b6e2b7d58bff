// What the kernels of QR's narrowest steps are given.
#ifndef KERNELS_CPU_REFLECTOR_H
#define KERNELS_CPU_REFLECTOR_H

#include <stddef.h>

enum {
    LEAF_COLUMNS = 8 // at most
};

typedef struct {
    float *data;
    size_t rows, columns, stride;
} LeafRows;

#endif
