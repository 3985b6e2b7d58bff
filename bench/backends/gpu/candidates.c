#include "backends/gpu/candidates.h"

#include "backends/gpu/sample.h"
#include "core/shape.h"

// Of each kind, one is aligned and larger than the tiles, and one is ragged. Between them, nn and
// tt read each operand in both ways.
static const struct {
    Workload workload;
    const char *text;
} products[] = {{WORKLOAD_GEMM, "136x136x72"},
                {WORKLOAD_GEMM, "131x67x35"},
                {WORKLOAD_CONV, "n=1,c=32,h=11,w=11,k=136,r=2,s=2,pad=1"},
                {WORKLOAD_CONV, "n=2,c=3,h=7,w=6,k=19,r=3,s=4,stride=2x1,pad=1x2x0x1"},
                {WORKLOAD_GEMM, "136x136x72:tt"},
                {WORKLOAD_GEMM, "67x131x35:tt"},
                {WORKLOAD_CONV, "n=1,c=72,h=9,w=9,k=72,r=3,s=3,pad=1,groups=72"},
                {WORKLOAD_CONV, "n=2,c=5,h=5,w=6,k=5,r=3,s=3,stride=2,pad=1,groups=5"},
                {WORKLOAD_CONV, "n=1,c=12,h=9,w=9,k=24,r=3,s=3,pad=1,groups=3"}};

enum {
    MOST_KERNELS = 256 // in one precision
};

// A tile is compiled once for each variant of its family.
typedef struct {
    Choice choice;
    unsigned flags;
    unsigned products; // bit i: it is the kernel for products[i]
} Candidate;

typedef struct {
    Shape shapes[COUNT_OF(products)];
    Candidate items[MOST_KERNELS];
    size_t count;
} List;

static size_t area(const Candidate *candidate) {
    return (size_t)candidate->choice.tile->rows * candidate->choice.tile->columns;
}

// Keeps the largest tiles first, and equals in the order of their coming.
static bool add(List *list, Candidate candidate, Error *error) {
    for (Candidate *known = list->items; known < list->items + list->count; known++) {
        if (known->choice.tile == candidate.choice.tile && known->flags == candidate.flags) {
            known->products |= candidate.products;
            return true;
        }
    }
    if (list->count == MOST_KERNELS) {
        return fail(error, "there are more than %d kernels to check", MOST_KERNELS);
    }
    size_t place = list->count++;
    for (; place > 0 && area(&list->items[place - 1]) < area(&candidate); place--) {
        list->items[place] = list->items[place - 1];
    }
    list->items[place] = candidate;
    return true;
}

static bool add_family(List *list, const GpuDevice *gpu, const Family *family, Precision precision,
                       Error *error) {
    for (const KernelTile *tile = family->tiles; tile < family->tiles + family->tile_count;
         tile++) {
        const Choice choice = {.family = family, .tile = tile};
        for (size_t i = 0; i < COUNT_OF(products); i++) {
            const GpuProduct product =
                gpu_product_of(&(Job){.shape = list->shapes[i], .precision = precision});
            const Candidate candidate = {choice, gpu_product_recipe(&product, &choice).flags,
                                         1U << i};
            if (family->suits(gpu, tile, &product) && !add(list, candidate, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool make_list(List *list, const GpuDevice *gpu, Precision precision, Error *error) {
    bool ok = true;
    list->count = 0;
    for (size_t i = 0; ok && i < COUNT_OF(products); i++) {
        ok = shape_parse(products[i].workload, products[i].text, &list->shapes[i], error);
    }
    for (const Family *const *family = gpu->form->families; ok && *family; family++) {
        ok = add_family(list, gpu, *family, precision, error);
    }
    return ok;
}

// A list that cannot be made counts as one kernel, whose check then tells why.
size_t gpu_candidates_count(Device *device, Precision precision) {
    List list;
    Error error;
    return make_list(&list, gpu_of(device), precision, &error) ? list.count : 1;
}

static bool check_on(GpuDevice *gpu, Choice *choice, const Shape *shape, Precision precision,
                     Error *error) {
    GpuSample sample;
    bool ok =
        sample_open(&sample, gpu, shape, precision, error) && sample_make_exact(&sample, error);
    if (ok) {
        const Recipe recipe = gpu_product_recipe(&sample.product, choice);
        ok = kernel_build(gpu, &recipe, &choice->kernel, error) &&
             sample_verify(&sample, choice, error);
    }
    sample_close(&sample);
    if (ok) {
        return true;
    }
    char name[128] = ""; // a wrong result names its kernel itself
    if (error->status != STATUS_WRONG) {
        choice_name(choice, name, sizeof name);
    }
    return fail_as(error, error->status, "%s %s%s%s: %s", workloads[shape->workload]->name,
                   shape_text(shape).text, name[0] ? " by " : "", name, error->message);
}

bool gpu_candidates_check(Device *device, Precision precision, size_t index, Error *error) {
    GpuDevice *gpu = gpu_of(device);
    List list;
    if (!make_list(&list, gpu, precision, error)) {
        return false;
    }
    if (index >= list.count) {
        return fail(error, "there are only %zu kernels", list.count);
    }
    Candidate *candidate = &list.items[index];
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        if ((candidate->products >> i & 1U) != 0 &&
            !check_on(gpu, &candidate->choice, &list.shapes[i], precision, error)) {
            return false;
        }
    }
    return true;
}
