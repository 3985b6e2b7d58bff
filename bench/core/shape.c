#include "core/shape.h"

#include "support/text.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

// Far beyond any memory, yet sums of a few such operands in bytes still fit 64 bits.
#define MOST_ELEMENTS ((size_t)1 << 56)

_Static_assert(sizeof(size_t) == 8, "indexes are 64-bit");

const WorkloadInfo workloads[WORKLOAD_COUNT] = {
    [WORKLOAD_GEMM] = {"gemm", "GEMM", "GEMM: MxNxK", .is_product = true},
    [WORKLOAD_CONV] = {"conv", "convolution",
                       "Convolution: NxCxHxW, filters (dw: depthwise), window, s stride, p pad, d "
                       "dilation, g groups",
                       .is_product = true},
    [WORKLOAD_QR] = {"qr", "QR", "QR: MxN", .works_in_place = true},
};

bool workload_parse(const char *text, Workload *workload, Error *error) {
    const char *names[WORKLOAD_COUNT];
    size_t index = 0;
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        names[i] = workloads[i].name;
    }
    const bool known = text_choose(text, "workload", names, WORKLOAD_COUNT, &index, error);
    *workload = (Workload)index;
    return known;
}

// Saturates, so that shape_validate sees an overflow as a very large size.
static size_t times(size_t a, size_t b) {
    size_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

// How many positions a filter takes along one axis: none where it is larger than the image.
static size_t positions(size_t padded, size_t taps, size_t dilation, size_t stride) {
    const size_t reach = times(taps - 1, dilation);
    return reach < padded ? (padded - reach - 1) / stride + 1 : 0;
}

size_t conv_out_h(const ConvShape *conv) {
    return positions(conv->pad_top + conv->h + conv->pad_bottom, conv->r, conv->dilation_h,
                     conv->stride_h);
}

size_t conv_out_w(const ConvShape *conv) {
    return positions(conv->pad_left + conv->w + conv->pad_right, conv->s, conv->dilation_w,
                     conv->stride_w);
}

OperandSizes shape_operands(const Shape *shape) {
    if (shape->workload == WORKLOAD_GEMM) {
        const GemmShape *g = &shape->gemm;
        return (OperandSizes){
            .inputs = {times(times(g->m, g->k), g->batch), times(times(g->k, g->n), g->batch)},
            .outputs = {times(times(g->m, g->n), g->batch)}};
    }
    if (shape->workload == WORKLOAD_CONV) {
        const ConvShape *c = &shape->conv;
        return (OperandSizes){
            .inputs = {times(times(c->n, c->c), times(c->h, c->w)),
                       times(times(c->k, c->c / c->groups), times(c->r, c->s))},
            .outputs = {times(times(c->n, c->k), times(conv_out_h(c), conv_out_w(c)))}};
    }
    const QrShape *q = &shape->qr;
    return (OperandSizes){.inputs = {times(q->m, q->n)},
                          .outputs = {times(q->m, q->n), min_size(q->m, q->n)}};
}

size_t shape_elements(const Shape *shape) {
    const OperandSizes sizes = shape_operands(shape);
    return sizes.inputs[0] + sizes.inputs[1] + sizes.outputs[0] + sizes.outputs[1];
}

size_t shape_depth(const Shape *shape) {
    const ConvShape *conv = &shape->conv;
    return shape->workload == WORKLOAD_GEMM ? shape->gemm.k
                                            : conv->c / conv->groups * conv->r * conv->s;
}

int shape_compare(const Shape *a, const Shape *b) {
    if (a->workload != b->workload) {
        return (int)a->workload - (int)b->workload;
    }
    if (a->workload == WORKLOAD_CONV) {
        return memcmp(&a->conv, &b->conv, sizeof a->conv);
    }
    if (a->workload == WORKLOAD_QR) {
        const int by_size = memcmp(&a->qr, &b->qr, offsetof(QrShape, condition));
        return by_size != 0 ? by_size : order_of(a->qr.condition, b->qr.condition);
    }
    return memcmp(&a->gemm, &b->gemm, offsetof(GemmShape, transpose_b) + sizeof(bool));
}

double shape_flops(const Shape *shape) {
    const double outputs = (double)shape_operands(shape).outputs[0];
    if (shape->workload != WORKLOAD_QR) {
        return 2 * outputs * (double)shape_depth(shape);
    }
    const double shorter = (double)min_size(shape->qr.m, shape->qr.n);
    return round(2 * outputs * shorter - 2 * shorter * shorter * shorter / 3);
}

static bool too_large(Error *error) {
    return fail(error, "the size overflows: an operand may have at most 2^56 elements");
}

static bool validate_conv(const ConvShape *conv, Error *error) {
    const size_t lengths[] = {conv->h,          conv->w,          conv->pad_top,  conv->pad_left,
                              conv->pad_right,  conv->pad_bottom, conv->stride_h, conv->stride_w,
                              conv->dilation_h, conv->dilation_w};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        if (lengths[i] > MOST_ELEMENTS) {
            return too_large(error);
        }
    }
    if (conv->c % conv->groups != 0 || conv->k % conv->groups != 0) {
        return fail(error, "groups=%zu must divide both c=%zu and k=%zu", conv->groups, conv->c,
                    conv->k);
    }
    if (conv_out_h(conv) == 0 || conv_out_w(conv) == 0) {
        return fail(error, "the filter is larger than the padded image");
    }
    return true;
}

bool shape_validate(const Shape *shape, Error *error) {
    if (shape->workload == WORKLOAD_CONV && !validate_conv(&shape->conv, error)) {
        return false;
    }
    if (shape->workload == WORKLOAD_QR && shape->qr.condition > 1 &&
        min_size(shape->qr.m, shape->qr.n) == 1) {
        return fail(error, "a single row or column always has cond=1");
    }
    const OperandSizes sizes = shape_operands(shape);
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        if (max_size(sizes.inputs[i], sizes.outputs[i]) > MOST_ELEMENTS) {
            return too_large(error);
        }
    }
    return true;
}

static bool halve(size_t *length) {
    const bool divisible = *length > 1;
    *length = divide_up(*length, 2);
    return divisible;
}

static size_t *longer(size_t *a, size_t *b) {
    return *a >= *b ? a : b;
}

// The batch goes first and the channels last: the rate depends on them in that order.
static bool shrink_conv(ConvShape *conv) {
    enum {
        SMALL_IMAGE = 14
    };
    if (halve(&conv->n)) {
        return true;
    }
    const size_t spare_rows = min_size(conv_out_h(conv) / 2 * conv->stride_h, conv->h - 1);
    if (conv_out_h(conv) > SMALL_IMAGE && spare_rows > 0) {
        conv->h -= spare_rows;
        return true;
    }
    const size_t spare_columns = min_size(conv_out_w(conv) / 2 * conv->stride_w, conv->w - 1);
    if (conv_out_w(conv) > SMALL_IMAGE && spare_columns > 0) {
        conv->w -= spare_columns;
        return true;
    }
    size_t channels = conv->c / conv->groups;
    size_t filters = conv->k / conv->groups;
    const bool shrunk = halve(&conv->groups) || halve(longer(&channels, &filters));
    conv->c = channels * conv->groups;
    conv->k = filters * conv->groups;
    return shrunk;
}

bool shape_shrink(Shape *shape) {
    if (shape->workload == WORKLOAD_GEMM) {
        GemmShape *gemm = &shape->gemm;
        return halve(&gemm->batch) || halve(longer(longer(&gemm->k, &gemm->n), &gemm->m));
    }
    if (shape->workload == WORKLOAD_CONV) {
        return shrink_conv(&shape->conv);
    }
    return halve(longer(&shape->qr.n, &shape->qr.m));
}
