// The arithmetic of NVIDIA's tensor cores on fp16 operands, bit for bit, as Khattak and Mikaitis
// describe it (doi:10.1145/3830409). It needs nothing of the library but core/half.c.
#ifndef KERNELS_EMULATED_TENSOR_CORE_H
#define KERNELS_EMULATED_TENSOR_CORE_H

#include "core/half.h"
#include "core/precision.h"

typedef enum {
    TENSOR_CORE_VOLTA,
    TENSOR_CORE_TURING,
    TENSOR_CORE_AMPERE,
    TENSOR_CORE_HOPPER,
    TENSOR_CORE_COUNT
} TensorCoreGeneration;

enum {
    LONGEST_TENSOR_BLOCK = 16
};

typedef struct {
    const char *name;
    int first_capability;    // 10 * major + minor
    size_t block;            // products that are summed in one step
    int fraction_bits;       // kept below the largest exponent of a step
    int least_fp16_exponent; // with an fp16 accumulator, that exponent is taken to be at least this
} TensorCore;

extern const TensorCore tensor_cores[TENSOR_CORE_COUNT];

// By compute capability, as 10 * major + minor. NULL before Volta; later cards get Hopper's.
// Whether a card has tensor cores at all is another question: a GTX 1660 has none.
const TensorCore *tensor_core_of(int capability);

// c + a[0] b[0] + ... for at most core->block products.
// `c` and the result are bit patterns of the accumulator's format: fp16 or fp32, and no other.
uint32_t tensor_core_block(const TensorCore *core, Format accumulator, const Half *a, const Half *b,
                           size_t count, uint32_t c);

// The same for any number of products, block after block. `c` and the result are values that the
// accumulator can hold.
float tensor_core_dot(const TensorCore *core, Format accumulator, const Half *a, const Half *b,
                      size_t count, float c);

#endif
