// One output may join values of several kinds, such as boxes in pixels and scores below 1, and then
// the large ones hide any error in the small ones. Along each axis, slices are grouped by the size
// of their values, and each group is judged by itself.
#include "network/accuracy/comparison.h"

#include "network/interpreter/emulation.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_GAP 8.0    // between the sizes of two parts
#define WIDEST_PART 64.0 // from its largest slice to its smallest, where many more follow
#define MANY 0.25        // as a share of the slices
#define NOISE_LEVEL 1e-6 // of the largest part. Below it lies what should be zero even in fp32

// A gap may be chance: n values, or n slices whose values go together, all lie g times below the
// others once in g^n times. These are the odds at which it is not.
#define VALUES_ODDS 1e5
#define SLICES_ODDS 1e3
#define FIELDS_ODDS 30.0 // among the few fields of a record

// Coordinates, beside which numbers between 0 and 1 are scores: a long slice, and even one number.
#define FEW_PIXELS 16.0
#define PIXELS 64.0

// A joined part of a few values may be near zero by chance. It counts as no smaller than this share
// of the whole's values, or of 1 where those are larger.
#define LEAST_SHORT_PART 0.25

enum {
    LONG_SLICE = 8,
    MOST_FIELDS = 8,
    BIN_COUNT = 640 // for each binary exponent of a float's square
};

typedef struct {
    double squares, apart;
    double count, negatives; // of the values that are not zero
    double slices;
} Tally;

static void tally_add(Tally *to, const Tally *more) {
    to->squares += more->squares;
    to->apart += more->apart;
    to->count += more->count;
    to->negatives += more->negatives;
    to->slices += more->slices;
}

static inline void tally_entry(Tally *to, double right, double got) {
    if (fabs(right) < 1e8 || (isfinite(right) && !is_masked((float)right, (float)got))) {
        tally_add(to,
                  &(Tally){right * right, (got - right) * (got - right), right != 0, right < 0, 0});
    }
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
            tally_entry(&sum, rights[at], gots[at]);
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
    Tally whole;
    Tally below; // what is still to come
    bool is_cut;
    double top, last; // the sizes of the first and the last slices of the part so far
} PartSearch;

// Scores and probabilities are of one kind, however small some are.
static bool starts_a_part(const PartSearch *search, double size) {
    const Tally *whole = &search->whole;
    const Tally *below = &search->below;
    const bool are_long = below->count >= LONG_SLICE * below->slices;
    const double gap = search->last / size;
    if (search->top <= 1 && (search->is_cut || whole->negatives == 0)) {
        return false;
    }
    if (gap < LEAST_GAP) {
        return are_long && search->top >= WIDEST_PART * size &&
               below->slices >= MANY * whole->slices;
    }
    const bool are_scores =
        size <= 1 && below->negatives == 0 &&
        (are_long ? search->top >= FEW_PIXELS : search->top >= PIXELS && whole->negatives == 0);
    return are_scores ||
           (pow(gap, below->count) >= VALUES_ODDS &&
            pow(gap, below->slices) >= (whole->slices <= MOST_FIELDS ? FIELDS_ODDS : SLICES_ODDS));
}

static void judge_slices(Tally *slices, size_t count, OutputChange *change) {
    Tally bins[BIN_COUNT] = {{.count = 0}};
    PartSearch search = {.is_cut = false};
    for (Tally *slice = slices; slice < slices + count; slice++) {
        if (slice->count > 0) {
            slice->slices = 1;
            tally_add(&bins[BIN_COUNT / 2 - ilogb(slice->squares / slice->count)], slice);
            tally_add(&search.whole, slice);
        }
    }
    search.below = search.whole;
    Tally part = {.count = 0};
    double noise = 0;
    for (const Tally *bin = bins; bin < bins + BIN_COUNT; bin++) {
        if (bin->count == 0 || size_of(bin) < noise) {
            continue;
        }
        noise = fmax(noise, NOISE_LEVEL * size_of(bin));
        if (part.count > 0 && starts_a_part(&search, size_of(bin))) {
            judge(&part, change);
            part = (Tally){.count = 0};
            search.is_cut = true;
        }
        search.top = part.count > 0 ? search.top : size_of(bin);
        search.last = size_of(bin);
        tally_add(&search.below, &(Tally){0, 0, -bin->count, -bin->negatives, -bin->slices});
        tally_add(&part, bin);
    }
    if (search.is_cut) {
        judge(&part, change);
    }
}

bool judge_parts(const RuntimeValue *exact, const RuntimeValue *other, OutputChange *change,
                 Error *error) {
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
        judge_slices(slices, length, change);
        free(slices);
    }
    return true;
}

bool judge_joined(const RuntimeValue *exact, const RuntimeValue *parts, const RuntimeValue *other,
                  OutputChange *change, Error *error) {
    const size_t count = (size_t)value_largest(parts) + 1;
    Tally *tallies = allocate(count, sizeof *tallies, error);
    if (!tallies) {
        return false;
    }
    Tally whole = {.count = 0};
    for (size_t i = 0; i < exact->count; i++) {
        tally_entry(&tallies[(size_t)value_floats(parts)[i]], value_floats(exact)[i],
                    value_floats(other)[i]);
    }
    for (size_t i = 0; i < count; i++) {
        tally_add(&whole, &tallies[i]);
    }
    const double least = LEAST_SHORT_PART * fmin(1, size_of(&whole));
    for (Tally *part = tallies; part < tallies + count; part++) {
        if (part->count > 0 && part->count < whole.count &&
            size_of(part) > NOISE_LEVEL * size_of(&whole)) {
            part->squares =
                fmax(part->squares, part->count < LONG_SLICE ? part->count * least * least : 0);
            judge(part, change);
        }
    }
    free(tallies);
    return true;
}
