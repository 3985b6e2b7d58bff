#include "backends/gpu/product_arguments.h"

#include <math.h>

ProductArguments product_arguments(const Gemm *gemm, const LaunchGrid *grid, size_t width,
                                   Address workspace) {
    const Format accumulator = precisions[gemm->precision].accumulator;
    const size_t row_tiles = divide_up(grid->m, grid->tile.rows);
    return (ProductArguments){.m = gemm->m,
                              .n = gemm->n,
                              .k = gemm->k,
                              .batch = gemm->batch,
                              .a_offset = matrix_offset(gemm->a),
                              .a_stride = gemm->a.column_stride,
                              .a_batch_stride = gemm->a.batch_stride,
                              .b_offset = matrix_offset(gemm->b),
                              .b_stride = gemm->b.column_stride,
                              .b_batch_stride = gemm->b.batch_stride,
                              .c_offset = matrix_offset(gemm->c),
                              .c_stride = gemm->c.column_stride,
                              .c_batch_stride = gemm->c.batch_stride,
                              .c_row_stride = 1,
                              .part_terms = grid->part_terms,
                              .last_term = grid->part_terms,
                              .partial_offset = workspace.offset / formats[accumulator].bytes,
                              .partial_row_stride = 1,
                              .partial_stride = partial_stride(gemm->m),
                              .partial_part_stride = partial_stride(gemm->m) * gemm->n,
                              .parts = (unsigned)grid->parts,
                              .tile_rows = (unsigned)grid->tile.rows,
                              .tile_columns = (unsigned)grid->tile.columns,
                              .row_tiles = (unsigned)row_tiles,
                              .column_tiles = (unsigned)divide_up(grid->n, grid->tile.columns),
                              .band_tiles = (unsigned)min_size(row_tiles, INT32_MAX),
                              .alpha = gemm->alpha,
                              .beta = gemm->beta,
                              .a_along_k = gemm->transpose_a,
                              .b_along_k = !gemm->transpose_b,
                              .a_aligned = matrix_is_aligned(gemm->a, gemm->batch, width),
                              .b_aligned = matrix_is_aligned(gemm->b, gemm->batch, width),
                              .c_aligned = matrix_is_aligned(gemm->c, gemm->batch, width)};
}

void arguments_transpose_outputs(ProductArguments *p) {
    p->c_row_stride = p->c_stride;
    p->c_stride = 1;
    p->partial_row_stride = partial_stride(p->n);
    p->partial_stride = 1;
    p->partial_part_stride = partial_stride(p->n) * p->m;
}

void arguments_order_for_cache(ProductArguments *p, size_t resident_groups) {
    const double height = sqrt((double)resident_groups * p->tile_columns / p->tile_rows);
    p->band_tiles = (unsigned)min_size((size_t)ceil(height), p->row_tiles);
}

void arguments_describe_image(ProductArguments *p, const GpuProduct *product) {
    const ConvShape *conv = &product->conv;
    p->unfolds = product->unfolds;
    p->height = (int)conv->h;
    p->width = (int)conv->w;
    p->out_height = (int)conv_out_h(conv);
    p->out_width = (int)conv_out_w(conv);
    p->filter_height = (int)conv->r;
    p->filter_width = (int)conv->s;
    p->group_channels = (int)(conv->c / conv->groups);
    p->group_filters = (int)(conv->k / conv->groups);
    p->stride_y = (int)conv->stride_h;
    p->stride_x = (int)conv->stride_w;
    p->dilation_y = (int)conv->dilation_h;
    p->dilation_x = (int)conv->dilation_w;
    p->pad_top = (int)conv->pad_top;
    p->pad_left = (int)conv->pad_left;
    p->tap_step_y = (unsigned)(conv->dilation_h * conv->w * conv->c);
    p->tap_step_x = (unsigned)(conv->dilation_w * conv->c);
}
