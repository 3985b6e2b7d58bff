#include "backends/cpu/builtin/matmul.h"
#include "backends/cpu/cpu.h"

enum {
    // The next block of A is fetched during this many last columns, and so is not evicted again.
    FETCHING_COLUMNS = 96
};

typedef struct {
    const MatmulPlan *plan;
    float *scratch;
    float *slices; // one dense fp32 C for each slice of k, where there are several
} Run;

typedef struct {
    Span batches, rows, columns, terms;
    size_t slice;
} Item;

// What is done with one block of A.
typedef struct {
    size_t batch;
    Span rows, columns, terms;
} Pass;

// One thread's work on one item.
typedef struct {
    const MatmulPlan *plan;
    const CpuKernels *kernels;
    Item item;
    float *a_scratch, *b_scratch, *sums;
    Strip strip; // changed in place: for small products, building it anew would outweigh the sums
} Work;

// The last panel takes in what would be too narrow by itself.
static Span panel_at(const MatmulPlan *plan, Span columns, size_t first) {
    const size_t left = span_end(columns) - first;
    const bool last = left < plan->panel_columns + FULL_SPEED_COLUMNS;
    return (Span){first, last ? left : plan->panel_columns};
}

static inline const void *factor_at(const Matmul *product, const MatmulOperand *factor,
                                    size_t batch, size_t line, size_t term) {
    return element_at(cpu_pointer(factor->start), product->format,
                      batch * factor->batch_step + line * factor->step + term * factor->term_step);
}

static Region region_of(const Matmul *product, const MatmulOperand *factor, size_t batch,
                        Span lines, Span terms) {
    const size_t bytes = format_bytes(product->format);
    const void *corner = factor_at(product, factor, batch, lines.first, terms.first);
    return factor->term_step == 1
               ? (Region){corner, lines.count, terms.count * bytes, factor->step * bytes}
               : (Region){corner, terms.count, lines.count * bytes, factor->term_step * bytes};
}

static void set_fetching(Work *work, const Pass *pass, const Pass *next, Span panel) {
    const MatmulPlan *plan = work->plan;
    const Matmul *product = &plan->product;
    Region *regions = work->strip.next;
    const size_t after = span_end(pass->columns) - span_end(panel);
    regions[0].runs = regions[1].runs = 0;
    if (plan->fetches_b && (after > 0 || next)) {
        const Pass *owner = after > 0 ? pass : next;
        const size_t first = after > 0 ? span_end(panel) : next->columns.first;
        regions[0] = region_of(product, &product->b, owner->batch,
                               panel_at(plan, owner->columns, first), owner->terms);
    }
    const size_t columns = min_size(pass->columns.count, FETCHING_COLUMNS);
    if (plan->fetches_a && next && after < columns) {
        Region a = region_of(product, &product->a, next->batch, next->rows, next->terms);
        const size_t first = a.runs * (columns - min_size(after + panel.count, columns)) / columns;
        a.runs = a.runs * (columns - after) / columns - first;
        a.data = (const char *)a.data + first * a.stride_bytes;
        regions[1] = a;
    }
}

static void read_packed_a(Work *work) {
    work->strip.a = (Tiles){work->a_scratch, work->kernels->working, work->kernels->tile_rows,
                            work->plan->a_tile_step};
    work->strip.copy = (Copy){0};
}

static void pack_a(const Work *work, const Pass *pass, const void *corner) {
    const MatmulPlan *plan = work->plan;
    const CpuKernels *kernels = work->kernels;
    const MatmulOperand *a = &plan->product.a;
    const Format format = plan->product.format;
    const size_t tile_rows = kernels->tile_rows;
    if (a->step == 1) {
        kernels->pack((Tiles){corner, format, a->term_step, tile_rows}, pass->rows.count,
                      pass->terms.count, work->a_scratch, plan->a_tile_step);
        return;
    }
    void *to = work->a_scratch;
    for (size_t row = 0; row < pass->rows.count; row += tile_rows) {
        kernels->transpose((Lines){element_at(corner, format, row * a->step), format, a->step},
                           min_size(tile_rows, pass->rows.count - row), pass->terms.count, to,
                           tile_rows);
        to = place_at(to, kernels->working, plan->a_tile_step);
    }
}

static void load_a(Work *work, const Pass *pass) {
    const MatmulPlan *plan = work->plan;
    const Matmul *product = &plan->product;
    const MatmulOperand *a = &product->a;
    Strip *strip = &work->strip;
    const void *corner = factor_at(product, a, pass->batch, pass->rows.first, pass->terms.first);
    if (plan->packing == PACKING_BEFORE) {
        pack_a(work, pass, corner);
        read_packed_a(work);
        return;
    }
    const size_t step = plan->method == METHOD_DOTS ? a->step : a->term_step;
    strip->a = (Tiles){corner, product->format, step, work->kernels->tile_rows};
    // A vector that reaches past the last row finds the next matrix of the batch.
    const bool may_overrun = plan->packing == PACKING_NONE && pass->batch + 1 < product->batch &&
                             a->batch_step >= work->kernels->lanes;
    strip->copy = (Copy){may_overrun ? NULL : work->a_scratch, plan->a_tile_step,
                         plan->packing == PACKING_IN_PASSING};
}

static void load_b(Work *work, const Pass *pass, Span panel) {
    const MatmulPlan *plan = work->plan;
    const Matmul *product = &plan->product;
    const MatmulOperand *b = &product->b;
    const Span terms = pass->terms;
    Strip *strip = &work->strip;
    strip->b = work->b_scratch;
    strip->b_stride = plan->b_stride;
    strip->b_step = 1;
    const void *corner = factor_at(product, b, pass->batch, panel.first, terms.first);
    if (!plan->copies_b) {
        strip->b = corner;
        strip->b_stride = b->step;
        strip->b_step = b->term_step;
    } else if (b->term_step == 1) {
        work->kernels->widen((Lines){corner, product->format, b->step}, panel.count, terms.count,
                             work->b_scratch, plan->b_stride);
    } else if (plan->method == METHOD_DOTS) {
        work->kernels->transpose((Lines){corner, product->format, b->term_step}, terms.count,
                                 panel.count, work->b_scratch, plan->b_stride);
    } else {
        strip->b_stride = 1;
        strip->b_step = panel.count;
        work->kernels->widen((Lines){corner, product->format, b->term_step}, terms.count,
                             panel.count, work->b_scratch, panel.count);
    }
}

static inline Target target_at(Target target, size_t row, size_t column) {
    target.data =
        place_at(target.data, target.format, row * target.row_step + column * target.column_step);
    return target;
}

static inline Target whole_c(const Matmul *product, size_t batch) {
    return (Target){
        place_at(cpu_pointer(product->c), product->format, batch * product->c_batch_step),
        product->format,
        product->c_row_step,
        product->c_column_step,
        product->alpha,
        product->beta};
}

static Target slice_of_c(const Run *run, size_t slice) {
    const Matmul *product = &run->plan->product;
    return (Target){
        run->slices + slice * product->m * product->n, FORMAT_FP32, 1, product->m, 1, 0};
}

static void run_pass(const Run *run, Work *work, const Pass *pass, const Pass *next) {
    const MatmulPlan *plan = work->plan;
    const bool first = pass->terms.first == work->item.terms.first;
    const bool last = span_end(pass->terms) == span_end(work->item.terms);
    void (*const multiply)(const Strip *) = plan->method == METHOD_DOTS
                                                ? work->kernels->multiply_dots
                                                : work->kernels->multiply[plan->product.sums];
    Strip *strip = &work->strip;
    strip->rows = pass->rows.count;
    strip->depth = pass->terms.count;
    if (plan->sums_in_c || last) {
        strip->c = target_at(plan->slices > 1 ? slice_of_c(run, work->item.slice)
                                              : whole_c(&plan->product, pass->batch),
                             pass->rows.first, pass->columns.first);
        strip->c.beta = plan->sums_in_c && !first ? 1 : strip->c.beta;
    } else {
        strip->c = (Target){work->sums, work->kernels->working, 1, plan->sums_stride, 1, 0};
    }
    const void *earlier = plan->sums_in_c || first ? NULL : work->sums;
    strip->earlier = (Lines){earlier, work->kernels->working, plan->sums_stride};
    load_a(work, pass);
    for (Span panel = panel_at(plan, pass->columns, pass->columns.first);;
         panel = panel_at(plan, pass->columns, span_end(panel))) {
        strip->columns = panel.count;
        load_b(work, pass, panel);
        if (plan->fetches_a || plan->fetches_b) {
            set_fetching(work, pass, next, panel);
        }
        multiply(strip);
        if (span_end(panel) == span_end(pass->columns)) {
            return;
        }
        if (strip->copy.wanted) {
            read_packed_a(work);
        }
        strip->c.data = target_at(strip->c, 0, panel.count).data;
        strip->earlier.data = earlier =
            earlier ? element_at(earlier, strip->earlier.format, panel.count * plan->sums_stride)
                    : NULL;
    }
}

static size_t take_digit(size_t *number, size_t base) {
    if (base == 1) {
        return 0; // small items notice a division
    }
    const size_t digit = *number % base;
    *number /= base;
    return digit;
}

static inline Item item_at(const MatmulPlan *plan, size_t index) {
    const Matmul *product = &plan->product;
    const size_t row = take_digit(&index, plan->row_blocks) * plan->block_rows;
    const size_t column = take_digit(&index, plan->column_blocks) * plan->block_columns;
    const size_t slice = take_digit(&index, plan->slices);
    return (Item){part_of(product->batch, index * plan->block_batches, plan->block_batches),
                  part_of(product->m, row, plan->block_rows),
                  part_of(product->n, column, plan->block_columns),
                  part_of(product->k, slice * plan->slice_depth, plan->slice_depth), slice};
}

static inline Pass first_pass(const MatmulPlan *plan, const Item *item, size_t batch) {
    return (Pass){batch, item->rows, item->columns,
                  part_of(span_end(item->terms), item->terms.first, plan->depth)};
}

// False after the item's last pass.
static inline bool advance(const MatmulPlan *plan, const Item *item, Pass *pass) {
    const bool deeper = span_end(pass->terms) < span_end(item->terms);
    const size_t term = deeper ? span_end(pass->terms) : item->terms.first;
    pass->terms = part_of(span_end(item->terms), term, plan->depth);
    return deeper || ++pass->batch < span_end(item->batches);
}

static size_t scratch_floats(const MatmulPlan *plan) {
    return plan->a_floats + plan->b_floats + plan->sums_floats;
}

static void run_item(const void *context, size_t index, size_t thread) {
    const Run *run = context;
    const MatmulPlan *plan = run->plan;
    Work work;
    work.plan = plan;
    work.kernels = plan->kernels;
    work.item = item_at(plan, index);
    work.a_scratch = run->scratch + thread * scratch_floats(plan);
    work.b_scratch = work.a_scratch + plan->a_floats;
    work.sums = work.b_scratch + plan->b_floats;
    work.strip.a_lead_bytes = plan->a_lead_bytes;
    work.strip.fetches_c = plan->fetches_c;
    work.strip.next[0] = work.strip.next[1] = (Region){0};
    Pass pass = first_pass(plan, &work.item, work.item.batches.first);
    Pass next = pass;
    while (advance(plan, &work.item, &next)) {
        run_pass(run, &work, &pass, &next);
        advance(plan, &work.item, &pass);
    }
    // A thread is likely to take the next item too.
    const bool looks_on = (plan->fetches_a || plan->fetches_b) && index + 1 < plan->items;
    if (looks_on) {
        const Item following = item_at(plan, index + 1);
        next = first_pass(plan, &following, following.batches.first);
    }
    run_pass(run, &work, &pass, looks_on ? &next : NULL);
}

static void add_slices(const Run *run) {
    const Matmul *product = &run->plan->product;
    const CpuKernels *kernels = run->plan->machine->kernels;
    Target total = slice_of_c(run, 0);
    total.beta = 1;
    for (size_t slice = 1; slice < run->plan->slices; slice++) {
        kernels->store((Lines){slice_of_c(run, slice).data, FORMAT_FP32, 0},
                       product->m * product->n, 1, &total);
    }
    const Target c = whole_c(product, 0);
    kernels->store((Lines){total.data, FORMAT_FP32, product->m}, product->m, product->n, &c);
}

TileSize matmul_tile(const MatmulPlan *plan) {
    if (plan->method == METHOD_DOTS) {
        return (TileSize){0, 0};
    }
    const Item item = item_at(plan, 0);
    const bool packed = plan->packing == PACKING_BEFORE;
    const Strip strip = {.rows = item.rows.count,
                         .columns = panel_at(plan, item.columns, 0).count,
                         .a.tile_step = packed ? plan->a_tile_step : plan->kernels->tile_rows,
                         .copy.wanted = plan->packing == PACKING_IN_PASSING};
    return plan->kernels->first_tile(plan->product.sums, &strip);
}

void matmul_run(const MatmulPlan *plan, void *workspace) {
    const Run run = {plan, workspace, (float *)workspace + plan->threads * scratch_floats(plan)};
    thread_pool_run(plan->machine->pool, plan->threads, plan->items, run_item, &run);
    if (plan->slices > 1) {
        add_slices(&run);
    }
}
