// One output may join values of several kinds, such as boxes in pixels and scores below 1, and then
// the large ones hide any error in the small ones. Along each axis, slices are grouped by the size
// of their values, and each group is judged by itself.
#include "network/accuracy/comparison.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_GAP 8.0    // between the sizes of two parts
#define PIXELS 64.0      // beside which even one number between 0 and 1 is a part: a score
#define WIDEST_PART 64.0 // from its largest slice to its smallest, where slices are long
#define LEAST_ODDS 1e5   // against a gap being chance: n values lie g times lower once in g^n times
#define NOISE_LEVEL 1e-6 // of the largest part. Below it lies what should be zero even in fp32

enum {
    LONG_SLICE = 8,
    BIN_COUNT = 640 // for each binary exponent of a float's square
};

typedef struct {
    double squares, apart, count; // the last of those that are not zero
} Tally;

static void tally_add(Tally *to, const Tally *more) {
    to->squares += more->squares;
    to->apart += more->apart;
    to->count += more->count;
}

static double size_of(const Tally *tally) {
    return sqrt(tally->squares / tally->count);
}

static void tally_slices(const RuntimeValue *exact, const RuntimeValue *other, size_t axis,
                         Tally *slices) {
    const size_t length = exact->dims.at[axis];
    const size_t stride = dims_span(&exact->dims, axis + 1, exact->dims.rank);
    const float *rights = value_floats(exact);
    const float *gots = value_floats(other);
    for (size_t at = 0, slice = 0; at < exact->count; slice = slice + 1 < length ? slice + 1 : 0) {
        Tally sum = slices[slice];
        for (const size_t end = at + stride; at < end; at++) {
            const double right = rights[at];
            if (fabs(right) < 1e8 || (isfinite(right) && !is_masked(rights[at], gots[at]))) {
                tally_add(&sum, &(Tally){right * right, (gots[at] - right) * (gots[at] - right),
                                         right != 0});
            }
        }
        slices[slice] = sum;
    }
}

static void judge(const Tally *part, OutputChange *change) {
    const double error = sqrt(part->apart / part->squares);
    if (error > change->error) {
        change->error = error;
        change->part = size_of(part);
    }
}

typedef struct {
    bool has_long_slices, has_negatives;
    bool is_cut;
    double top, last; // the sizes of the first and the last slices of the part so far
    double below;     // how many values are still to come
} PartSearch;

// Scores and probabilities are of one kind, however small some are.
static bool starts_a_part(const PartSearch *search, double size) {
    const double gap = search->last / size;
    if (search->top <= 1 && (search->is_cut || !search->has_negatives)) {
        return false;
    }
    return (gap >= LEAST_GAP && pow(gap, search->below) >= LEAST_ODDS) ||
           (gap >= LEAST_GAP && size <= 1 && search->top >= PIXELS && !search->has_negatives) ||
           (search->has_long_slices && search->below >= LONG_SLICE &&
            search->top >= WIDEST_PART * size);
}

static void judge_slices(const Tally *slices, size_t count, PartSearch search,
                         OutputChange *change) {
    Tally bins[BIN_COUNT] = {{0, 0, 0}};
    for (const Tally *slice = slices; slice < slices + count; slice++) {
        if (slice->count > 0) {
            tally_add(&bins[BIN_COUNT / 2 - ilogb(slice->squares / slice->count)], slice);
            search.below += slice->count;
        }
    }
    Tally part = {0, 0, 0};
    double noise = 0;
    for (const Tally *bin = bins; bin < bins + BIN_COUNT; bin++) {
        if (bin->count == 0 || size_of(bin) < noise) {
            continue;
        }
        noise = fmax(noise, NOISE_LEVEL * size_of(bin));
        if (part.count > 0 && starts_a_part(&search, size_of(bin))) {
            judge(&part, change);
            part = (Tally){0, 0, 0};
            search.is_cut = true;
        }
        search.top = part.count > 0 ? search.top : size_of(bin);
        search.last = size_of(bin);
        search.below -= bin->count;
        tally_add(&part, bin);
    }
    if (search.is_cut) {
        judge(&part, change);
    }
}

bool judge_parts(const RuntimeValue *exact, const RuntimeValue *other, OutputChange *change,
                 Error *error) {
    bool has_negatives = false;
    for (size_t i = 0; !has_negatives && i < exact->count; i++) {
        has_negatives = value_floats(exact)[i] < 0;
    }
    for (size_t axis = 0; axis < exact->dims.rank; axis++) {
        const size_t length = exact->dims.at[axis];
        if (length == 1) {
            continue;
        }
        Tally *slices = allocate(length, sizeof *slices, error);
        if (!slices) {
            return false;
        }
        tally_slices(exact, other, axis, slices);
        judge_slices(
            slices, length,
            (PartSearch){exact->count / length >= LONG_SLICE, .has_negatives = has_negatives},
            change);
        free(slices);
    }
    return true;
}
