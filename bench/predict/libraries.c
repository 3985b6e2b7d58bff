#include "predict/libraries.h"

#include "support/text.h"

#include <string.h>

const ArchitectureInfo architectures[ARCHITECTURE_COUNT] = {
    [ARCHITECTURE_MAXWELL] = {"maxwell", "Maxwell", 52},
    [ARCHITECTURE_GP100] = {"gp100", "Pascal GP100", 60},
    [ARCHITECTURE_GP10X] = {"gp10x", "Pascal GP10x", 61},
    [ARCHITECTURE_VOLTA] = {"volta", "Volta", 70},
    [ARCHITECTURE_TURING] = {"turing", "Turing", 75},
};

const MeasuredCard measured_cards[MEASURED_CARD_COUNT] = {
    {"m40", ARCHITECTURE_MAXWELL},     {"titanx-maxwell", ARCHITECTURE_MAXWELL},
    {"p100", ARCHITECTURE_GP100},      {"p100-sxm2", ARCHITECTURE_GP100},
    {"gtx1080ti", ARCHITECTURE_GP10X}, {"titanx-pascal", ARCHITECTURE_GP10X},
    {"v100", ARCHITECTURE_VOLTA},      {"t4", ARCHITECTURE_TURING},
};

// A bit for each of those, in order.
enum {
    M40 = 1 << 0,
    TITANX_MAXWELL = 1 << 1,
    P100 = 1 << 2,
    P100_SXM2 = 1 << 3,
    GTX1080TI = 1 << 4,
    TITANX_PASCAL = 1 << 5,
    V100 = 1 << 6,
    T4 = 1 << 7
};

enum {
    FP32 = 1 << PRECISION_FP32,
    FP16_ACC32 = 1 << PRECISION_FP16_ACC32,
    FP16 = 1 << PRECISION_FP16,
    TENSOR_ACC32 = 1 << PRECISION_TENSOR_ACC32,
    TENSOR_ACC16 = 1 << PRECISION_TENSOR_ACC16
};

static const Repertoire cublas_7 = {
    .tiles = {{128, 64}, {128, 128}}, .most_splits = 1, .least_side = 128};
static const Repertoire cublas_8 = {
    .tiles = {{128, 64}, {128, 128}, {128, 32}, {32, 128}, {64, 64}, {32, 32}},
    .most_splits = 8,
    .least_side = 32};
static const Repertoire cublas_8_half = {
    .tiles = {{128, 128}, {256, 128}}, .most_splits = 1, .least_side = 128};
static const Repertoire cublas_10 = {.tiles = {{128, 128},
                                               {256, 128},
                                               {128, 64},
                                               {64, 128},
                                               {128, 32},
                                               {32, 128},
                                               {64, 64},
                                               {64, 32},
                                               {32, 32}},
                                     .most_splits = 32};
static const Repertoire openai = {.tiles = {{128, 128},
                                            {128, 64},
                                            {64, 128},
                                            {128, 32},
                                            {32, 128},
                                            {64, 64},
                                            {32, 32},
                                            {64, 16},
                                            {16, 64}},
                                  .most_splits = 8};

static const Repertoire cudnn_5 = {
    .tiles = {{128, 128}, {64, 128}, {32, 128}}, .most_splits = 1, .fused_winograd = true};
static const Repertoire cudnn_6 = {.tiles = {{128, 128}, {64, 128}, {32, 128}},
                                   .most_splits = 1,
                                   .fused_winograd = true,
                                   .unfused_winograd = true};
static const Repertoire cudnn_6_half = {.tiles = {{128, 128}, {64, 256}},
                                        .most_splits = 1,
                                        .fused_winograd = true,
                                        .unfused_winograd = true};
static const Repertoire cudnn_7 = {.tiles = {{128, 128}, {64, 128}, {32, 128}, {32, 32}},
                                   .most_splits = 1,
                                   .fused_winograd = true,
                                   .unfused_winograd = true};
static const Repertoire cudnn_7_tensor = {
    .tiles = {{128, 128}, {128, 256}, {64, 256}, {64, 128}, {64, 64}},
    .most_splits = 1,
    .unfused_winograd = true};

// An architecture's fastest library comes first.
static const PublishedLibrary libraries[] = {
    {"cuBLAS 7.5", WORKLOAD_GEMM, ARCHITECTURE_MAXWELL, M40 | TITANX_MAXWELL, FP32, &cublas_7},
    {"openai-gemm", WORKLOAD_GEMM, ARCHITECTURE_GP100, P100_SXM2, FP32 | FP16_ACC32, &openai},
    {"cuBLAS 8.0", WORKLOAD_GEMM, ARCHITECTURE_GP100, P100, FP32 | FP16_ACC32, &cublas_8},
    {"cuBLAS 8.0", WORKLOAD_GEMM, ARCHITECTURE_GP100, P100 | P100_SXM2, FP16, &cublas_8_half},
    {"openai-gemm", WORKLOAD_GEMM, ARCHITECTURE_GP10X, TITANX_PASCAL, FP32 | FP16_ACC32, &openai},
    {"cuBLAS 8.0", WORKLOAD_GEMM, ARCHITECTURE_GP10X, GTX1080TI, FP32, &cublas_8},
    {"cuBLAS 10.1", WORKLOAD_GEMM, ARCHITECTURE_VOLTA, V100, FP32 | TENSOR_ACC16, &cublas_10},
    {"cuBLAS 10.1", WORKLOAD_GEMM, ARCHITECTURE_TURING, T4, FP32 | TENSOR_ACC16, &cublas_10},
    {"cuDNN 5", WORKLOAD_CONV, ARCHITECTURE_MAXWELL, M40 | TITANX_MAXWELL, FP32, &cudnn_5},
    {"cuDNN 6.0", WORKLOAD_CONV, ARCHITECTURE_GP100, P100, FP32, &cudnn_6},
    {"cuDNN 6.0", WORKLOAD_CONV, ARCHITECTURE_GP100, P100, FP16, &cudnn_6_half},
    {"cuDNN 6.0", WORKLOAD_CONV, ARCHITECTURE_GP10X, GTX1080TI, FP32, &cudnn_6},
    {"cuDNN 5", WORKLOAD_CONV, ARCHITECTURE_GP10X, TITANX_PASCAL, FP32, &cudnn_5},
    {"cuDNN 7.6", WORKLOAD_CONV, ARCHITECTURE_VOLTA, V100, FP32, &cudnn_7},
    {"cuDNN 7.6", WORKLOAD_CONV, ARCHITECTURE_VOLTA, V100, TENSOR_ACC32, &cudnn_7_tensor},
    {"cuDNN 7.6", WORKLOAD_CONV, ARCHITECTURE_TURING, T4, FP32, &cudnn_7},
    {"cuDNN 7.6", WORKLOAD_CONV, ARCHITECTURE_TURING, T4, TENSOR_ACC32, &cudnn_7_tensor},
};

Lineage lineage_of(const GpuSpec *gpu) {
    for (size_t i = 0; gpu->known && i < MEASURED_CARD_COUNT; i++) {
        if (strcmp(gpu->name, measured_cards[i].name) == 0) {
            return (Lineage){KINSHIP_MEASURED, i, measured_cards[i].architecture};
        }
    }
    // Turing lends to nobody: its one measured card, a T4, runs at its limit of 70 W.
    for (Architecture architecture = 0; architecture < ARCHITECTURE_TURING; architecture++) {
        if (gpu->capability == architectures[architecture].capability) {
            return (Lineage){.kinship = KINSHIP_ARCHITECTURE, .architecture = architecture};
        }
    }
    const bool early = gpu->capability < architectures[ARCHITECTURE_VOLTA].capability;
    return (Lineage){.kinship = KINSHIP_NONE,
                     .architecture = early ? ARCHITECTURE_GP10X : ARCHITECTURE_VOLTA};
}

bool library_ran_on(const PublishedLibrary *library, Lineage lineage) {
    return lineage.kinship == KINSHIP_MEASURED && (library->cards >> lineage.card & 1);
}

const char *library_label(const PublishedLibrary *library, Lineage lineage) {
    static char labels[COUNT_OF(libraries)][48]; // rows point at them
    if (library_ran_on(library, lineage)) {
        return library->name;
    }
    char *label = labels[library - libraries];
    text_format(label, sizeof *labels, "as %s on %s", library->name,
                architectures[library->architecture].name);
    return label;
}

const PublishedLibrary *library_for(Lineage lineage, Workload workload, Precision precision) {
    const Workload served = workload == WORKLOAD_QR ? WORKLOAD_GEMM : workload;
    const unsigned same_units =
        precisions[precision].needs_tensor_cores ? TENSOR_ACC32 | TENSOR_ACC16 : 1U << precision;
    const PublishedLibrary *best = NULL;
    unsigned best_score = 0;
    for (const PublishedLibrary *library = libraries; library < libraries + COUNT_OF(libraries);
         library++) {
        const unsigned score =
            1 + 2 * library_ran_on(library, lineage) + ((library->precisions & same_units) != 0);
        if (library->workload == served && library->architecture == lineage.architecture &&
            score > best_score) {
            best = library;
            best_score = score;
        }
    }
    return best;
}
