// A family is one kernel source for products, with the tiles that it may be compiled for.
// A form is the families that suit one kind of device.
#ifndef BACKENDS_GPU_FAMILY_H
#define BACKENDS_GPU_FAMILY_H

#include "backends/gpu/kernel.h"

// A GEMM, or a convolution seen as one in the way that ProductArguments describes.
typedef struct {
    Gemm gemm;
    bool is_convolution;
    bool unfolds; // B has to be gathered. With channels last, a 1x1 convolution is a GEMM as it
                  // lies.
    ConvShape conv;
} GpuProduct;

// The rows and columns of C that one group computes.
typedef struct {
    size_t rows, columns;
} Share;

enum {
    FILTER_MULTIPLE = 16
};

// Its kernel takes PRODUCT_PARAMETERS, from kernels/gpu/common.cl.
typedef struct {
    const char *name; // in the `algorithm` column
    const char *file, *entry;
    const char *arithmetic; // optional, as in a Recipe
    const KernelTile *tiles;
    size_t tile_count;
    unsigned variants; // the FLAG_ bits that it is compiled for, where the product has them

    // It takes the filters as [term][filter], with the filters of all groups side by side and
    // padded to FILTER_MULTIPLE, and sees no batch.
    bool is_direct;
    bool carries; // it can leave its sums unfinished, for a later launch

    bool (*suits)(const GpuDevice *gpu, const KernelTile *tile, const GpuProduct *product);
    // Optional: a share other than the tile itself.
    Share (*share)(const GpuDevice *gpu, const KernelTile *tile, const GpuProduct *product);
    // Optional: what its tiles are timed on, once for all shapes. The family then has no rivals,
    // and its first tile that suits is the default.
    const Shape *sample;
} Family;

struct Form {
    const char *name;
    const Family *const *families; // ended by NULL
    unsigned threads;              // in a group of the plain kernels; 1 on a processor
    double tiny_flops;             // less work than this is not worth a search
};

// The families of `gpu_form`.
extern const Family tiles_family, depthwise_family, constant_family;

static inline bool product_is_depthwise(const GpuProduct *product) {
    return product->is_convolution && product->conv.groups == product->conv.c &&
           product->conv.groups == product->conv.k;
}

// Whether direct.cl can take it. That kernel cannot carry, so its sums have to be short.
static inline bool product_suits_direct(const GpuProduct *product) {
    return product->is_convolution && product->gemm.k <= 4096 &&
           !precisions[product->gemm.precision].needs_tensor_cores;
}

// Of the filters, as a direct family takes them.
static inline size_t product_filter_bytes(const GpuProduct *product) {
    return round_up(product->conv.k, FILTER_MULTIPLE) * product->gemm.k *
           precision_bytes(product->gemm.precision);
}

#endif
