// The arithmetic of the builtin CPU implementation: one table for each instruction set.
//
// A set's file defines a few vector operations and includes kernels.inc, which has all the loops.
// Steps and strides are in elements unless their names say bytes.
#ifndef KERNELS_CPU_KERNELS_H
#define KERNELS_CPU_KERNELS_H

#include "core/precision.h"
#include "core/shape.h"
#include "kernels/cpu/reflector.h"

// flags.mk explains the exceptions.
#if defined(__SANITIZE_ADDRESS__) || (__GNUC__ < 8 && !defined(__clang__))
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 24")
#endif

enum {
    CACHE_LINE = 64,
    TILE_VECTORS = 2, // down a tile's column
    MOST_LANES = 32,
    FULL_SPEED_COLUMNS = 4, // a narrower tile has too few sums to hide their latency
    SCATTERED_COLUMNS = 6,  // the most that can each have a pointer in a register
    NEXT_REGIONS = 2
};

// The rows of an A operand, in tiles. Row i of term p is at
// i / tile_rows * tile_step + i % tile_rows + p * step, which fits plain and packed matrices alike.
typedef struct {
    const void *data;
    Format format;
    size_t step, tile_step;
} Tiles;

// Lines of adjacent elements, `stride` apart.
typedef struct {
    const void *data;
    Format format;
    size_t stride;
} Lines;

// Receives alpha * sums + beta * itself. With beta = 0 it is not read. One of the steps is 1.
typedef struct {
    void *data;
    Format format;
    size_t row_step, column_step;
    float alpha, beta;
} Target;

// Runs of adjacent bytes.
typedef struct {
    const void *data;
    size_t runs, run_bytes, stride_bytes;
} Region;

// Where the tile loop may leave A in working tiles, which are quicker to read again.
typedef struct {
    void *data;
    size_t tile_step; // with 0, each tile takes the place of the last
    bool wanted;      // otherwise only a tile that ends in part of a vector is copied
} Copy;

// Some columns of a product, over part of k. Fields that are not needed are zero.
typedef struct {
    size_t rows, columns, depth;
    Tiles a;             // is read in whole vectors, unless there is room for a copy
    size_t a_lead_bytes; // how far ahead of its loads to fetch, unless it is packed
    Copy copy;
    const void *b; // term p of column j is at j * b_stride + p * b_step
    size_t b_stride, b_step;
    Lines earlier; // sums of the terms before these, in columns padded to whole vectors
    Target c;
    bool fetches_c;
    Region next[NEXT_REGIONS]; // to be fetched meanwhile, at an even pace
} Strip;

typedef struct Patches Patches; // convolution.h

typedef struct {
    size_t first, count;
} Span;

typedef struct {
    size_t rows, columns;
} TileSize;

typedef struct {
    size_t lanes, tile_rows, tile_columns;
    // Of a vector's lanes, and so of B, the copies of A and the earlier sums. A table that works in
    // halves has only what half sums need.
    Format working;

    // The tile loop, by the format of the sums. It takes a tile's rows across all the columns, and
    // then the next rows. Half sums can be carried from strip to strip only through `earlier`.
    void (*multiply[FORMAT_COUNT])(const Strip *strip);
    // The tile with which that starts on a strip, for the label. No address is looked at.
    TileSize (*first_tile)(Format sums, const Strip *strip);
    // For an A whose rows lie along k, `a.step` apart, and a B that does too. It sums in fp32.
    void (*multiply_dots)(const Strip *strip);

    // These convert to the working format and write whole vectors. `transpose` turns the lines on
    // their side.
    void (*pack)(Tiles from, size_t rows, size_t depth, void *to, size_t tile_step);
    void (*widen)(Lines from, size_t lines, size_t length, void *to, size_t stride);
    void (*transpose)(Lines from, size_t lines, size_t length, void *to, size_t stride);

    void (*store)(Lines sums, size_t rows, size_t columns, const Target *to);

    // Direct convolution: by the tile loop, and for groups that are narrower than a vector.
    void (*convolve)(const Patches *box);
    void (*depthwise)(const Patches *box);

    // For QR. Scales a column, and gives its products with the others.
    void (*scale_and_dot)(const LeafRows *leaf, size_t column, float scale,
                          float products[LEAF_COLUMNS]);
    // Adds multiples of a column to those after it. Returns the next one's sum of squares.
    float (*add_multiples)(const LeafRows *leaf, size_t column,
                           const float multiples[LEAF_COLUMNS]);

    // For the peaks. `spin` makes 2 * tile_columns vector multiply-adds in each round, and
    // `read` goes through equal parts of the data side by side. Both return what they summed.
    float (*spin)(Format sums, size_t rounds, float factor);
    float (*read)(const float *data, size_t count, size_t parts);
} CpuKernels;

static inline size_t format_bytes(Format format) {
    return format == FORMAT_FP32 ? 4 : 2;
}

static inline const void *element_at(const void *data, Format format, size_t index) {
    return (const char *)data + index * format_bytes(format);
}

static inline void *place_at(void *data, Format format, size_t index) {
    return (char *)data + index * format_bytes(format);
}

// flags.mk says which of these the build has.
extern const CpuKernels portable_kernels, avx2_kernels, avx512_kernels, avx512_fp16_kernels,
    neon_kernels, neon_fp16_kernels;

#endif
