#include "backends/cpu/matmul.h"

#include "core/text.h"

#include <math.h>

enum {
    LINE_FLOATS = CACHE_LINE / sizeof(float),
    // Columns of a large A that are read side by side; prefetchers follow only so many.
    STREAMS = 8,
    // A small C with a long k is cut into slices of k, whose sums are added afterwards.
    SMALL_C = 4096,
    MOST_SLICES = 64
};

#define ALL_SCRATCH (40 * MIB)
#define LEAST_SCRATCH (MIB / 4)
#define MOST_SCRATCH (2 * MIB)

static Factor factor_of(Matrix matrix, bool along_k) {
    return (Factor){.start = matrix.start,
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
    if (product->k < 8 * min_size(m, n) && product->c_column_step != 1) {
        return false;
    }
    if (m < n) {
        return m < lanes || (product->b.term_step != 1 && m <= 64 && n >= 4 * m);
    }
    return product->a.term_step == 1 && n >= lanes && n <= 128 && m >= 4 * n &&
           8 * round_up(n, lanes) <= 9 * n && n > lanes;
}

Matmul matmul_of_gemm(const Machine *machine, const Gemm *gemm) {
    const Matmul plain = {.format = precisions[gemm->precision].storage,
                          .sums = precisions[gemm->precision].sums,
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

// Would these lines, `stride` bytes apart, crowd a set of L1? Its sets repeat with each page.
static bool collide_in_l1(size_t lines, size_t stride) {
    enum {
        PAGE = 4096,
        CROWD = 6
    };
    const size_t slack = CACHE_LINE / CROWD;
    for (size_t period = 1; period * CROWD <= lines && period <= PAGE / CACHE_LINE; period++) {
        if (period * stride >= PAGE / 2 && (period * stride + slack) % PAGE <= 2 * slack) {
            return true;
        }
    }
    return false;
}

static size_t a_span_bytes(const Matmul *product) {
    return product->a.term_step * product->k * format_bytes(product->format);
}

static Method choose_method(const Machine *machine, const Matmul *product) {
    const size_t lanes = machine_kernels(machine, product->sums)->lanes;
    const bool as_is = product->format == machine_kernels(machine, product->sums)->working;
    if (product->a.tile_step) {
        return as_is ? METHOD_IN_PLACE : METHOD_PACKED;
    }
    // Inner products sum out of order, and end with a sum across lanes that a long k must repay.
    if (product->a.term_step == 1 && product->sums == FORMAT_FP32 && product->n <= 32 &&
        product->k >= 2 * lanes * product->n) {
        return METHOD_DOTS;
    }
    if (product->a.step != 1) {
        return METHOD_PACKED;
    }
    if (a_span_bytes(product) <= machine->l1_bytes / 2 && as_is) {
        return METHOD_IN_PLACE;
    }
    return product->n <= 32 ? METHOD_STREAMED : METHOD_PACKED;
}

// The size of equal parts of `length`, each at most `most` where the multiple allows.
static size_t even_part(size_t length, size_t most, size_t multiple) {
    if (length <= most) {
        return round_up(length, multiple);
    }
    most = max_size(most / multiple, 1) * multiple;
    return round_up(divide_up(length, divide_up(length, most)), multiple);
}

static size_t whole_multiples(size_t value, size_t multiple) {
    return max_size(value / multiple, 1) * multiple;
}

static size_t most_depth(const MatmulPlan *plan) {
    const Machine *machine = plan->machine;
    const Matmul *product = &plan->product;
    const size_t l1_floats = machine->l1_bytes / sizeof(float);
    if (plan->method == METHOD_DOTS) {
        return machine->l2_bytes / 8 / sizeof(float) / product->n;
    }
    if (plan->method == METHOD_STREAMED) {
        // Short columns that follow one another are a single stream.
        const size_t adjoining = l1_floats / 2 / product->a.term_step;
        return max_size(adjoining, product->n < FULL_SPEED_COLUMNS ? STREAMS : 4 * STREAMS);
    }
    // A strip of B stays in L1 while A passes through.
    return l1_floats * 3 / 8 / plan->kernels->tile_columns;
}

static void choose_depth(MatmulPlan *plan) {
    const Matmul *product = &plan->product;
    const size_t most = most_depth(plan);
    plan->slice_depth = product->k;
    if (product->sums == FORMAT_FP32 && product->batch == 1 && product->m * product->n <= SMALL_C) {
        const size_t least = max_size(2 * most, 1024);
        plan->slice_depth = even_part(product->k, max_size(least, product->k / MOST_SLICES), 64);
    }
    plan->slices = divide_up(product->k, plan->slice_depth);
    plan->depth = even_part(min_size(plan->slice_depth, product->k), most, STREAMS);
    const bool one_pass = product->k <= plan->depth;
    const bool plain = product->format == FORMAT_FP32 && product->c_row_step == 1 &&
                       product->alpha == 1 && product->beta == 0;
    plan->sums_in_c = plan->slices > 1 || one_pass || (plain && !(plan->method == METHOD_STREAMED));
}

static void choose_copies(MatmulPlan *plan) {
    const Machine *machine = plan->machine;
    const Matmul *product = &plan->product;
    const size_t tile_columns = plan->kernels->tile_columns;
    const bool streamed = plan->method == METHOD_STREAMED;
    plan->copies_a =
        plan->method == METHOD_PACKED ||
        (streamed && product->n >= tile_columns + FULL_SPEED_COLUMNS &&
         collide_in_l1(plan->depth, product->a.term_step * format_bytes(product->format)));
    plan->packs_first =
        plan->method == METHOD_PACKED && product->a.step == 1 && plan->depth > 128 &&
        collide_in_l1(2 * STREAMS, product->a.term_step * format_bytes(product->format));
    if (product->patches || product->format != plan->kernels->working) {
        plan->copies_b = true;
    } else if (product->b.term_step != 1) {
        plan->copies_b = plan->method == METHOD_DOTS ||
                         product->b.term_step * product->k * sizeof(float) > machine->l1_bytes;
    } else {
        // Six colliding columns still fit in a set, if only just.
        const size_t columns = min_size(product->n, tile_columns);
        const bool pays = columns > 6 || product->m >= 128;
        plan->copies_b =
            plan->method != METHOD_DOTS && pays &&
            collide_in_l1(streamed ? product->n : columns, product->b.step * sizeof(float));
    }
}

static void choose_panels(MatmulPlan *plan) {
    const Machine *machine = plan->machine;
    const Matmul *product = &plan->product;
    const size_t tile_columns = plan->kernels->tile_columns;
    if (plan->method == METHOD_DOTS || plan->method == METHOD_STREAMED) {
        plan->panel_columns = product->n;
    } else if (product->b.term_step != 1 && plan->copies_b) {
        plan->panel_columns = 3 * LINE_FLOATS; // whole cache lines of a transposed B
    } else {
        const size_t floats = machine->l1_bytes / 2 / sizeof(float);
        plan->panel_columns =
            whole_multiples(floats / (plan->depth + min_size(product->m, 128)), tile_columns);
    }
}

// Only what is not likely to be in L2 already, and comes in pieces worth the bookkeeping.
static void choose_fetching(MatmulPlan *plan) {
    const Machine *machine = plan->machine;
    const Matmul *product = &plan->product;
    const double bytes = (double)format_bytes(product->format);
    const double a = bytes * (double)product->m * (double)product->k;
    const double b = bytes * (double)product->n * (double)product->k;
    const bool far = (a + b) * (double)product->batch > (double)machine->l2_bytes &&
                     a + b > (double)machine->l1_bytes && plan->method != METHOD_DOTS;
    const double c = sizeof(float) * (double)product->m * (double)product->n;
    plan->fetches_c = product->c_row_step == 1 && plan->sums_in_c &&
                      c * (double)product->batch > (double)machine->l2_bytes / 2;
    plan->fetches_a = far && !product->a.tile_step && (plan->copies_a || product->n >= 24);
    plan->fetches_b = far && !product->patches && product->n >= 2;
}

static size_t choose_threads(const Machine *machine, const Matmul *product) {
    // Reading an element of A takes as long as several multiply-adds with it.
    const double vectors =
        (double)divide_up(product->m, machine_kernels(machine, product->sums)->lanes) *
        (double)(product->n + 4) * (double)product->k * (double)product->batch;
    return machine_threads_for(machine,
                               vectors * (machine_emulates(machine, product->sums) ? 4 : 1));
}

static void set_grid(MatmulPlan *plan, size_t down, size_t across) {
    const Matmul *product = &plan->product;
    const CpuKernels *kernels = plan->kernels;
    plan->block_rows = round_up(divide_up(product->m, down), kernels->tile_rows);
    plan->block_columns = divide_up(product->n, across);
    if (plan->block_columns > 8 * kernels->tile_columns) {
        plan->block_columns = round_up(plan->block_columns, kernels->tile_columns);
    } else if (across > 1) {
        plan->block_columns = round_up(plan->block_columns, FULL_SPEED_COLUMNS);
    }
    plan->row_blocks = divide_up(product->m, plan->block_rows);
    plan->column_blocks = divide_up(product->n, plan->block_columns);
    plan->items = product->batch * plan->slices * plan->row_blocks * plan->column_blocks;
}

// The busiest thread's work. Bringing in a block's operands costs as much as more rows and columns.
static double cost_of_grid(const MatmulPlan *plan) {
    const Matmul *product = &plan->product;
    const size_t lanes = plan->kernels->lanes;
    const size_t rows = min_size(plan->block_rows, round_up(product->m, lanes));
    const size_t more_rows = plan->copies_b ? lanes : lanes / 2;
    const size_t more_columns = product->a.step == 1 ? 3 : 6;
    return (double)divide_up(plan->items, plan->threads) * (double)(rows + more_rows) *
           (double)(plan->block_columns + more_columns);
}

static void choose_grid(MatmulPlan *plan, size_t most_rows, size_t most_columns) {
    const Matmul *product = &plan->product;
    const size_t least_down = divide_up(product->m, most_rows);
    const size_t least_across = divide_up(product->n, most_columns);
    const bool splits_columns = plan->method != METHOD_DOTS && plan->method != METHOD_STREAMED;
    double best = INFINITY;
    size_t best_down = least_down;
    size_t best_across = least_across;
    for (size_t down = least_down; down < least_down + plan->threads; down++) {
        set_grid(plan, down, least_across);
        const size_t in_column = plan->items / plan->column_blocks;
        const size_t across =
            splits_columns ? round_up(plan->items, plan->threads) / in_column : least_across;
        set_grid(plan, down, across);
        if (cost_of_grid(plan) < best) {
            best = cost_of_grid(plan);
            best_down = down;
            best_across = across;
        }
    }
    set_grid(plan, best_down, best_across);
    plan->threads = min_size(plan->threads, plan->items);
}

static void choose_blocks(MatmulPlan *plan) {
    const Machine *machine = plan->machine;
    const Matmul *product = &plan->product;
    const size_t tile_rows = plan->kernels->tile_rows;
    const size_t tile_columns = plan->kernels->tile_columns;
    const size_t scratch =
        min_size(max_size(ALL_SCRATCH / plan->threads, LEAST_SCRATCH), MOST_SCRATCH);
    // Half of L2 holds a block of A; or, where A only passes through, two of them and the sums.
    const size_t cached = min_size(machine->l2_bytes, scratch) / 2 / sizeof(float);
    size_t width = max_size(plan->depth, 64);
    if (plan->method == METHOD_DOTS) {
        width = product->n + STREAMS;
    } else if (plan->method == METHOD_STREAMED) {
        width = product->n + (product->n < FULL_SPEED_COLUMNS ? 0 : 2 * plan->depth);
    } else if (product->n <= 128) {
        width *= 2;
    }
    const size_t rows = whole_multiples(cached / width, tile_rows);
    size_t columns = product->n;
    if (plan->method == METHOD_PACKED || plan->method == METHOD_IN_PLACE) {
        // Threads that run at different speeds can even out only if each has several items.
        const size_t others = product->batch * plan->slices * divide_up(product->m, rows);
        const size_t across = plan->threads > 1 ? divide_up(16 * plan->threads, others) : 1;
        columns = max_size(divide_up(product->n, across), 256);
        if (!plan->sums_in_c) {
            const size_t height = min_size(rows, product->m) + tile_rows;
            const size_t room = (scratch / sizeof(float) - cached) / height;
            columns = min_size(columns, whole_multiples(room, tile_columns));
        }
    }
    if (product->groups_interleave) {
        columns = min_size(
            columns, whole_multiples(max_size(cached / 4 / product->b.step, 96), tile_columns));
    }
    choose_grid(plan, rows, columns);
}

// Small products go several to an item, so that handing items out costs little.
static void choose_batches(MatmulPlan *plan) {
    const Matmul *product = &plan->product;
    plan->block_batches = 1;
    if (product->batch > 1 && plan->items == product->batch && !product->groups_interleave) {
        const size_t each = divide_up(product->batch, plan->threads);
        const size_t vectors =
            divide_up(product->m, plan->kernels->lanes) * (product->n + 4) * product->k;
        plan->block_batches = even_part(each, divide_up(plan->machine->grain, vectors), 1);
        plan->items = divide_up(product->batch, plan->block_batches);
    }
}

// An odd number of cache lines, so that neighbouring columns fall in different sets.
static size_t odd_lines(size_t floats) {
    return (divide_up(floats, LINE_FLOATS) | 1U) * LINE_FLOATS;
}

static void lay_out_scratch(MatmulPlan *plan) {
    const CpuKernels *kernels = plan->kernels;
    const size_t tile_floats = odd_lines(plan->depth * kernels->tile_rows);
    const size_t widest = min_size(plan->panel_columns + FULL_SPEED_COLUMNS, plan->block_columns);
    plan->a_tile_step = plan->method == METHOD_PACKED ? tile_floats : 0;
    plan->b_stride = odd_lines(plan->depth + MOST_LANES);
    plan->sums_stride = odd_lines(plan->block_rows);
    const size_t tiles = plan->method == METHOD_PACKED ? plan->block_rows / kernels->tile_rows : 1;
    plan->a_floats = plan->method == METHOD_DOTS ? 0 : tiles * tile_floats;
    plan->b_floats = widest * plan->b_stride;
    plan->sums_floats = plan->sums_in_c ? 0 : plan->block_columns * plan->sums_stride;
}

MatmulPlan matmul_plan(const Machine *machine, const Matmul *product) {
    MatmulPlan plan = {.machine = machine,
                       .kernels = machine_kernels(machine, product->sums),
                       .product = *product,
                       .method = choose_method(machine, product),
                       .threads = choose_threads(machine, product)};
    choose_depth(&plan);
    choose_copies(&plan);
    choose_panels(&plan);
    choose_fetching(&plan);
    choose_blocks(&plan);
    choose_batches(&plan);
    lay_out_scratch(&plan);
    return plan;
}

size_t matmul_workspace_bytes(const MatmulPlan *plan) {
    const size_t slices = plan->slices > 1 ? plan->slices * plan->product.m * plan->product.n : 0;
    return (plan->threads * (plan->a_floats + plan->b_floats + plan->sums_floats) + slices) *
           sizeof(float);
}

void matmul_describe(const MatmulPlan *plan, char *text, size_t size) {
    static const char *const method_names[METHOD_COUNT] = {"packed", "streamed", "in place",
                                                           "inner products"};
    const Machine *machine = plan->machine;
    text_format(text, size, "%s %s", cpu_isa_names[machine->isa], method_names[plan->method]);
    if (plan->method != METHOD_DOTS) {
        text_append(text, size, ", tile %zux%zu", plan->kernels->tile_rows,
                    plan->kernels->tile_columns);
    }
    text_append(text, size, ", block %zux%zux%zu", min_size(plan->block_rows, plan->product.m),
                min_size(plan->block_columns, plan->product.n),
                min_size(plan->depth, plan->product.k));
    if (plan->slices > 1) {
        text_append(text, size, ", %zu slices of k", plan->slices);
    }
    text_append(text, size, ", %zu thread%s", plan->threads, plan->threads == 1 ? "" : "s");
}
