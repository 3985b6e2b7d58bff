#include "core/shape.h"
#include "core/shapes/sizes.h"
#include "support/text.h"

static OperandSizes operands(const Shape *shape) {
    const GemmShape *g = &shape->gemm;
    return (OperandSizes){
        .inputs = {times(times(g->m, g->k), g->batch), times(times(g->k, g->n), g->batch)},
        .outputs = {times(times(g->m, g->n), g->batch)}};
}

static size_t depth(const Shape *shape) {
    return shape->gemm.k;
}

static double flops(const Shape *shape) {
    return 2 * (double)operands(shape).outputs[0] * (double)depth(shape);
}

static bool shrink(Shape *shape) {
    GemmShape *gemm = &shape->gemm;
    return halve(&gemm->batch) || halve(longer(longer(&gemm->k, &gemm->n), &gemm->m));
}

static int compare(const Shape *a, const Shape *b) {
    return memcmp(&a->gemm, &b->gemm, offsetof(GemmShape, transpose_b) + sizeof(bool));
}

static void print(const Shape *shape, ShapeText *out) {
    const GemmShape *gemm = &shape->gemm;
    text_format(out->text, sizeof out->text, "%zux%zux%zu", gemm->m, gemm->n, gemm->k);
    if (gemm->transpose_a || gemm->transpose_b || gemm->batch > 1) {
        text_append(out->text, sizeof out->text, ":%c%c", gemm->transpose_a ? 't' : 'n',
                    gemm->transpose_b ? 't' : 'n');
    }
    if (gemm->batch > 1) {
        text_append(out->text, sizeof out->text, ":b%zu", gemm->batch);
    }
}

static bool parse(char *rest, Shape *shape, Error *error) {
    GemmShape *gemm = &shape->gemm;
    if (!sizes_parse(&rest, (size_t *[]){&gemm->m, &gemm->n, &gemm->k}, 3, error)) {
        return false;
    }
    bool has_transposes = false;
    while (rest) {
        char *part = text_trim(strsep(&rest, ":"));
        if (!has_transposes && strlen(part) == 2 && strspn(part, "nt") == 2) {
            has_transposes = true;
            gemm->transpose_a = part[0] == 't';
            gemm->transpose_b = part[1] == 't';
        } else if (gemm->batch != 0 || part[0] != 'b') {
            return fail(error,
                        "unexpected ':%s'; the sizes may be followed by one of :nn, :nt, :tn "
                        "and :tt, and by a batch such as :b32",
                        part);
        } else if (!size_parse(part + 1, "the batch", 1, &gemm->batch, error)) {
            return false;
        }
    }
    gemm->batch = max_size(gemm->batch, 1);
    return true;
}

const WorkloadInfo gemm_workload = {.name = "gemm",
                                    .title = "GEMM",
                                    .legend = "GEMM: MxNxK",
                                    .is_product = true,
                                    .operands = operands,
                                    .depth = depth,
                                    .flops = flops,
                                    .shrink = shrink,
                                    .compare = compare,
                                    .parse = parse,
                                    .print = print,
                                    .print_brief = print};
