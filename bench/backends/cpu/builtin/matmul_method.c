#include "backends/cpu/builtin/matmul_method.h"

#include "backends/cpu/builtin/crowding.h"

enum {
    // Up to this many tiles across and a narrow one, A is used too briefly to repay packing blocks.
    FEW_TILES = 5,
    FEW_DOT_COLUMNS = 32,
    // With more, inner products read both operands from L2, a vector for every two multiply-adds.
    QUICK_DOT_COLUMNS = 8,
    // One side is thin where it is at most this long, and the other several times as long.
    THIN = 128,
    L3_IN_L2S = 16 // a guess at the part of L3 that other cores leave us
};

static MatmulOperand factor_of(Matrix matrix, bool along_k) {
    return (MatmulOperand){.start = matrix.start,
                           .step = along_k ? matrix.column_stride : 1,
                           .term_step = along_k ? 1 : matrix.column_stride,
                           .batch_step = matrix.batch_stride};
}

// The tile loop reads B along k where it lies, but has to transpose such an A, so a large operand
// that lies along k is better as B. A short k would not repay transposing C.
static bool is_better_turned(const Machine *machine, const Matmul *product) {
    const size_t lanes = machine_kernels(machine, product->sums)->lanes;
    const size_t m = product->m;
    const size_t n = product->n;
    const bool thin = min_size(m, n) <= THIN && max_size(m, n) / 4 >= min_size(m, n);
    if (product->k < 8 * min_size(m, n) && product->c_column_step != 1) {
        return false;
    }
    if (m < n) {
        return m < lanes || (thin && product->b.term_step != 1 && m <= FEW_DOT_COLUMNS);
    }
    const bool fills_vectors = 5 * (round_up(n, lanes) - n) <= round_up(n, lanes);
    return thin && product->a.term_step == 1 && n > min_size(lanes, QUICK_DOT_COLUMNS) &&
           fills_vectors;
}

Matmul matmul_of_gemm(const Machine *machine, const Gemm *gemm) {
    const Matmul plain = {.format = precisions[gemm->precision].input,
                          .sums = precisions[gemm->precision].accumulator,
                          .m = gemm->m,
                          .n = gemm->n,
                          .k = gemm->k,
                          .batch = gemm->batch,
                          .a = factor_of(gemm->a, gemm->transpose_a),
                          .b = factor_of(gemm->b, !gemm->transpose_b),
                          .c = gemm->c.start,
                          .c_row_step = 1,
                          .c_column_step = gemm->c.column_stride,
                          .c_batch_step = gemm->c.batch_stride,
                          .alpha = gemm->alpha,
                          .beta = gemm->beta};
    Matmul turned = plain;
    turned.m = plain.n;
    turned.n = plain.m;
    turned.a = plain.b;
    turned.b = plain.a;
    turned.c_row_step = plain.c_column_step;
    turned.c_column_step = 1;
    return is_better_turned(machine, &plain) ? turned : plain;
}

static size_t term_bytes(const Matmul *product, const MatmulOperand *factor) {
    return factor->term_step * format_bytes(product->format);
}

MatmulMethod matmul_choose_method(const Machine *machine, const Matmul *product) {
    const CpuKernels *kernels = machine_kernels(machine, product->sums);
    // Inner products sum out of order, and end with a sum across lanes that a long k must repay.
    if (product->a.term_step == 1 && product->sums == FORMAT_FP32 &&
        product->n <= FEW_DOT_COLUMNS && product->k >= 2 * kernels->lanes * product->n) {
        return METHOD_DOTS;
    }
    if (product->a.step != 1) {
        return METHOD_PACKED;
    }
    if (product->format == kernels->working &&
        term_bytes(product, &product->a) * product->k <= machine->l1_bytes / 2) {
        return METHOD_IN_PLACE;
    }
    const size_t few = FEW_TILES * kernels->tile_columns + FULL_SPEED_COLUMNS;
    return product->n <= few ? METHOD_STREAMED : METHOD_PACKED;
}

bool matmul_is_cached(const MatmulPlan *plan, size_t lines) {
    const Matmul *product = &plan->product;
    const double elements = (double)lines * (double)product->k * (double)product->batch;
    return elements * (double)format_bytes(product->format) <=
           (double)(L3_IN_L2S * plan->machine->l2_bytes);
}

// A tile that is two lines high works long enough on each term to hide a miss in L1.
static bool hides_misses(const CpuKernels *kernels) {
    return kernels->tile_rows >= (size_t)2 * LINE_FLOATS;
}

static bool reads_a_often(const MatmulPlan *plan) {
    return plan->product.n > 2 * plan->kernels->tile_columns;
}

// The tile loop reads an A that is in place from top to bottom of each tile. A tile that cannot
// hide the misses is slow at that where it is deep and its lines collide, or where A is read often.
static Packing choose_packing(const MatmulPlan *plan) {
    const Matmul *product = &plan->product;
    const bool stalls = !hides_misses(plan->kernels);
    if (plan->method == METHOD_PACKED) {
        const bool slow = stalls && plan->depth > THIN &&
                          collide_in_l1((size_t)3 * CROWD, term_bytes(product, &product->a));
        return product->a.step != 1 || slow ? PACKING_BEFORE : PACKING_IN_PASSING;
    }
    return plan->method == METHOD_STREAMED && stalls && reads_a_often(plan) ? PACKING_IN_PASSING
                                                                            : PACKING_NONE;
}

void matmul_choose_b(MatmulPlan *plan) {
    const Matmul *product = &plan->product;
    const CpuKernels *kernels = plan->kernels;
    const size_t stride = product->b.step * format_bytes(product->format);
    plan->tile_columns = kernels->tile_columns;
    if (product->format != kernels->working) {
        plan->copies_b = true;
    } else if (product->b.term_step != 1) {
        plan->copies_b = plan->method == METHOD_DOTS ||
                         term_bytes(product, &product->b) * product->k > plan->machine->l1_bytes;
    } else if (plan->method == METHOD_STREAMED) {
        plan->copies_b =
            (product->n > CROWD || product->m >= THIN) && collide_in_l1(product->n, stride);
    } else if (plan->method != METHOD_DOTS) {
        // Few rows would not repay a copy. A narrower tile costs them less.
        const bool crowds = collide_in_l1(min_size(product->n, L1_WAYS), stride);
        plan->copies_b = crowds && product->m > THIN;
        plan->tile_columns =
            plan->copies_b ? kernels->tile_columns : columns_that_fit(kernels, stride);
    }
}

// Only what is not likely to be in L2 already, and comes in pieces worth the bookkeeping. For a
// streamed A that is little used, that is worth it only from beyond L3.
static void choose_fetching(MatmulPlan *plan) {
    const Matmul *product = &plan->product;
    const double l2 = (double)plan->machine->l2_bytes;
    const double bytes = (double)format_bytes(product->format);
    const double batch = (double)product->batch;
    const double operands = bytes * (double)(product->m + product->n) * (double)product->k;
    const bool far = operands * batch > l2 && operands > (double)plan->machine->l1_bytes &&
                     plan->method != METHOD_DOTS;
    const bool repays = plan->method == METHOD_STREAMED
                            ? reads_a_often(plan) || !matmul_is_cached(plan, product->m)
                            : plan->packing != PACKING_NONE;
    plan->fetches_a = far && repays;
    plan->fetches_b = far && product->n >= FULL_SPEED_COLUMNS;
    plan->fetches_c = plan->sums_in_c && product->c_row_step == 1 &&
                      bytes * (double)product->m * (double)product->n * batch > l2 / 2;
}

// A streamed A is fetched further down its columns, past the last line that an unaligned tile
// touches, and any other in its later terms.
static size_t choose_lead(const MatmulPlan *plan) {
    const size_t stride = term_bytes(&plan->product, &plan->product.a);
    if (plan->method == METHOD_STREAMED) {
        const bool loads_limit = plan->product.n < FULL_SPEED_COLUMNS;
        return loads_limit && matmul_is_cached(plan, plan->product.m) ? 0 : (size_t)4 * CACHE_LINE;
    }
    return 8 * max_size(stride, CACHE_LINE);
}

void matmul_choose_feeding(MatmulPlan *plan) {
    plan->packing = choose_packing(plan);
    plan->a_lead_bytes = choose_lead(plan);
    choose_fetching(plan);
}
