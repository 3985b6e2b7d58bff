#include "core/shape.h"
#include "core/shapes/sizes.h"
#include "support/parse.h"
#include "support/text.h"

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

static OperandSizes operands(const Shape *shape) {
    const ConvShape *c = &shape->conv;
    return (OperandSizes){
        .inputs = {times(times(c->n, c->c), times(c->h, c->w)),
                   times(times(c->k, c->c / c->groups), times(c->r, c->s))},
        .outputs = {times(times(c->n, c->k), times(conv_out_h(c), conv_out_w(c)))}};
}

static size_t depth(const Shape *shape) {
    const ConvShape *conv = &shape->conv;
    return conv->c / conv->groups * conv->r * conv->s;
}

static double flops(const Shape *shape) {
    return 2 * (double)operands(shape).outputs[0] * (double)depth(shape);
}

static int compare(const Shape *a, const Shape *b) {
    return memcmp(&a->conv, &b->conv, sizeof a->conv);
}

static bool validate(const Shape *shape, Error *error) {
    const ConvShape *conv = &shape->conv;
    const size_t lengths[] = {conv->h,          conv->w,          conv->pad_top,  conv->pad_left,
                              conv->pad_right,  conv->pad_bottom, conv->stride_h, conv->stride_w,
                              conv->dilation_h, conv->dilation_w};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        if (!size_check(lengths[i], error)) {
            return false;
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

// The batch goes first and the channels last: the rate depends on them in that order.
static bool shrink(Shape *shape) {
    ConvShape *conv = &shape->conv;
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

typedef struct {
    const char *name;
    size_t offset;  // of the first of its numbers in ConvShape
    size_t numbers; // 2 for HxW, 4 for TxLxBxR
    size_t least;   // which is also the default
    bool optional;
} ConvField;

static const ConvField conv_fields[] = {
    {"n", offsetof(ConvShape, n), 1, 1, false},
    {"c", offsetof(ConvShape, c), 1, 1, false},
    {"h", offsetof(ConvShape, h), 1, 1, false},
    {"w", offsetof(ConvShape, w), 1, 1, false},
    {"k", offsetof(ConvShape, k), 1, 1, false},
    {"r", offsetof(ConvShape, r), 1, 1, false},
    {"s", offsetof(ConvShape, s), 1, 1, false},
    {"stride", offsetof(ConvShape, stride_h), 2, 1, true},
    {"pad", offsetof(ConvShape, pad_top), 4, 0, true},
    {"dilation", offsetof(ConvShape, dilation_h), 2, 1, true},
    {"groups", offsetof(ConvShape, groups), 1, 1, true},
};

enum {
    CONV_FIELDS = COUNT_OF(conv_fields),
    MOST_NUMBERS = 4
};

static void print(const Shape *shape, ShapeText *out) {
    const ConvShape *conv = &shape->conv;
    for (const ConvField *field = conv_fields; field < conv_fields + CONV_FIELDS; field++) {
        size_t values[MOST_NUMBERS];
        size_t count = field->numbers;
        memcpy(values, (const char *)conv + field->offset, count * sizeof *values);
        while (count > 1 && memcmp(values, values + count / 2, count / 2 * sizeof *values) == 0) {
            count /= 2;
        }
        text_append(out->text, sizeof out->text, "%s%s=%zu", field == conv_fields ? "" : ",",
                    field->name, values[0]);
        for (size_t i = 1; i < count; i++) {
            text_append(out->text, sizeof out->text, "x%zu", values[i]);
        }
    }
}

static void append_pair(ShapeText *out, char letter, size_t height, size_t width) {
    if (height != width) {
        text_append(out->text, sizeof out->text, " %c%zux%zu", letter, height, width);
    } else if (height != 1) {
        text_append(out->text, sizeof out->text, " %c%zu", letter, height);
    }
}

// Padding goes unsaid where it is half the window, as in nearly every network.
static void append_padding(ShapeText *out, const ConvShape *conv) {
    const size_t top = conv->pad_top;
    const size_t left = conv->pad_left;
    if (top != conv->pad_bottom || left != conv->pad_right) {
        text_append(out->text, sizeof out->text, " p%zux%zux%zux%zu", top, left, conv->pad_bottom,
                    conv->pad_right);
    } else if (top != (conv->r - 1) * conv->dilation_h / 2 ||
               left != (conv->s - 1) * conv->dilation_w / 2) {
        text_append(out->text, sizeof out->text, " p%zu", top);
        if (left != top) {
            text_append(out->text, sizeof out->text, "x%zu", left);
        }
    }
}

static void print_brief(const Shape *shape, ShapeText *out) {
    const ConvShape *conv = &shape->conv;
    const bool depthwise = conv->groups > 1 && conv->groups == conv->c && conv->k == conv->c;
    text_format(out->text, sizeof out->text, "%zux%zux%zux%zu ", conv->n, conv->c, conv->h,
                conv->w);
    if (depthwise) {
        text_append(out->text, sizeof out->text, "dw");
    } else {
        text_append(out->text, sizeof out->text, "%zu", conv->k);
    }
    text_append(out->text, sizeof out->text, " %zux%zu", conv->r, conv->s);
    append_pair(out, 's', conv->stride_h, conv->stride_w);
    append_padding(out, conv);
    append_pair(out, 'd', conv->dilation_h, conv->dilation_w);
    if (!depthwise) {
        append_pair(out, 'g', conv->groups, conv->groups);
    }
}

static bool parse_conv_field(const ConvField *field, char *text, ConvShape *conv, Error *error) {
    size_t values[MOST_NUMBERS] = {field->least};
    const size_t count = text ? sizes_count(text) : 1;
    if (field->numbers % count != 0) {
        return fail(error,
                    field->numbers > 2   ? "%s takes one number or HxW or TxLxBxR"
                    : field->numbers > 1 ? "%s takes one number or HxW"
                                         : "%s takes one number",
                    field->name);
    }
    for (size_t i = 0; text && i < count; i++) {
        if (!size_parse(strsep(&text, "x"), field->name, field->least, &values[i], error)) {
            return false;
        }
    }
    for (size_t i = count; i < field->numbers; i++) {
        values[i] = values[i - count];
    }
    memcpy((char *)conv + field->offset, values, field->numbers * sizeof *values);
    return true;
}

static bool parse(char *rest, Shape *shape, Error *error) {
    ConvShape *conv = &shape->conv;
    const char *names[CONV_FIELDS];
    char *given[CONV_FIELDS] = {NULL};
    for (size_t i = 0; i < CONV_FIELDS; i++) {
        names[i] = conv_fields[i].name;
    }
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = text_trim(strsep(&value, "="));
        size_t index = 0;
        if (!value) {
            return fail(error, "expected NAME=SIZE, as in n=8,c=64,h=56,w=56,k=64,r=3,s=3");
        }
        if (!text_choose(name, "size", names, CONV_FIELDS, &index, error)) {
            return false;
        }
        if (given[index]) {
            return fail(error, "%s is given twice", name);
        }
        given[index] = value;
    }
    for (size_t i = 0; i < CONV_FIELDS; i++) {
        if (!given[i] && !conv_fields[i].optional) {
            return fail(error, "%s is missing", names[i]);
        }
        if (!parse_conv_field(&conv_fields[i], given[i], conv, error)) {
            return false;
        }
    }
    return true;
}

const WorkloadInfo conv_workload = {.name = "conv",
                                    .title = "convolution",
                                    .legend = "Convolution: NxCxHxW, filters (dw: depthwise), "
                                              "window, s stride, p pad, d dilation, g groups",
                                    .is_product = true,
                                    .operands = operands,
                                    .depth = depth,
                                    .flops = flops,
                                    .validate = validate,
                                    .shrink = shrink,
                                    .compare = compare,
                                    .parse = parse,
                                    .print = print,
                                    .print_brief = print_brief};
