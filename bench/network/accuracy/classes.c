// An output as scores of classes. Nothing in a file says which outputs hold such scores, so all are
// looked at, along their last axis, or along the channels of an image.
#include "network/accuracy/comparison.h"

#include <math.h>

// Of the rows, in which a tie may break.
#define EXCUSED_SHARE 0.1
#define EXCUSED_ROWS 2

// An offset that all logits share makes no tie of a clear lead. That is one of this many
// tolerances, both as it is and as a share of the span of a row's scores.
#define CLEAR_LEAD 5.0

#define SATURATED 0.99

// Of the difference between neighbours, to that between any two entries of a row.
#define MOST_SMOOTHNESS 0.25

enum {
    LEAST_SMOOTH_LENGTH = 8
};

typedef struct {
    size_t length, stride, count;
} ScoreRows;

static ScoreRows rows_along(const Dims *dims, size_t axis) {
    return (ScoreRows){dims->at[axis], dims_span(dims, axis + 1, dims->rank),
                       dims_elements(dims) / dims->at[axis]};
}

static size_t start_of(ScoreRows rows, size_t row) {
    return row / rows.stride * rows.stride * rows.length + row % rows.stride;
}

// Neighbouring pixels or instants are alike, and neighbouring classes are not.
static bool is_smooth(const float *values, ScoreRows rows) {
    double near = 0;
    double far = 0;
    for (size_t row = 0; row < rows.count; row += 1 + rows.count / 64) {
        const float *at = values + start_of(rows, row);
        for (size_t i = 0; i + 1 < rows.length; i++) {
            const double own = at[i * rows.stride];
            near += fabs(own - at[(i + 1) * rows.stride]);
            far += fabs(own - at[(i + rows.length / 2) % rows.length * rows.stride]);
        }
    }
    return rows.length >= LEAST_SMOOTH_LENGTH && near < MOST_SMOOTHNESS * far;
}

// NO_INDEX where it has none. An image of one pixel has its classes in its channels; in three axes,
// a last one of size 1 is more often a detector's score for each of its anchors.
static size_t class_axis(const RuntimeValue *value) {
    const Dims *dims = &value->dims;
    if (!value_floats(value) || dims->rank == 0) {
        return NO_INDEX;
    }
    const size_t last = dims->rank - 1;
    const bool has_channels = dims->rank > 3 && dims->at[1] > 1;
    if (dims->at[last] == 1) {
        return has_channels && dims_span(dims, 2, dims->rank) == 1 ? 1 : NO_INDEX;
    }
    return dims->rank > 2 && is_smooth(value->data, rows_along(dims, last)) ? NO_INDEX : last;
}

// NO_INDEX where a score is NaN.
static size_t top_of(const float *scores, ScoreRows rows) {
    size_t top = 0;
    float best = scores[0];
    for (size_t i = 0; i < rows.length; i++) {
        const float score = scores[i * rows.stride];
        if (!(score <= best)) {
            if (isnan(score)) {
                return NO_INDEX;
            }
            top = i;
            best = score;
        }
    }
    return top;
}

static double typical_size(const RuntimeValue *value) {
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < value->count; i += 1 + value->count / 4096) {
        const float own = value_floats(value)[i];
        sum += isfinite(own) && !is_masked(own, own) ? fabsf(own) : 0;
        count++;
    }
    return sum / count;
}

// From a row's least score to its greatest, on average.
static double typical_span(const float *values, ScoreRows rows) {
    double sum = 0;
    double count = 0;
    for (size_t row = 0; row < rows.count; row += 1 + rows.count / 16) {
        const float *at = values + start_of(rows, row);
        float least = INFINITY;
        float greatest = -INFINITY;
        for (size_t i = 0; i < rows.length; i++) {
            const float own = at[i * rows.stride];
            least = own < least && !is_masked(own, own) ? own : least;
            greatest = own > greatest ? own : greatest;
        }
        sum += fmax(0, (double)greatest - least);
        count++;
    }
    return sum / count;
}

// Features and pixels that a tanh or a sigmoid has taken to 1 are no rivals, but labels are.
static bool may_be_labels(const RuntimeValue *value) {
    for (size_t i = 0; value->dims.rank <= 2 && i < value->count; i++) {
        if (value_floats(value)[i] < 0) {
            return false;
        }
    }
    return value->dims.rank <= 2;
}

// Two scores tie where they are within the tolerance of each other in fp32.
static void count_rows(const RuntimeValue *exact, const RuntimeValue *other, ScoreRows rows,
                       double tolerance, OutputChange *change) {
    const double typical = typical_size(exact);
    const double clear = CLEAR_LEAD * tolerance * fmax(1, typical_span(value_floats(exact), rows));
    const bool are_labels = may_be_labels(exact);
    change->rows = (double)rows.count;
    change->rows_changed = change->rows_tied = 0;
    for (size_t row = 0; row < rows.count; row++) {
        const float *scores = value_floats(exact) + start_of(rows, row);
        const size_t right = top_of(scores, rows);
        const size_t got = top_of(value_floats(other) + start_of(rows, row), rows);
        if (row == 0) {
            change->top = got == NO_INDEX ? NAN : (double)got;
        }
        if (right == NO_INDEX) {
            continue;
        }
        const double best = scores[right * rows.stride];
        const double lead = got == NO_INDEX ? INFINITY : best - scores[got * rows.stride];
        const bool is_tie = lead <= fmin(clear, tolerance * fmax(fabs(best), typical));
        const bool is_saturated = !are_labels && best <= 1 && best - lead >= SATURATED;
        change->rows_tied += lead > 0 && is_tie && !is_saturated;
        change->rows_changed += lead > 0 && !is_tie;
    }
}

static bool is_most(double count, double rows) {
    return count > 1 && 2 * count > rows;
}

bool are_too_many_ties(const OutputChange *change) {
    return is_most(change->rows_tied, change->rows) ||
           change->rows_tied > EXCUSED_ROWS + EXCUSED_SHARE * change->rows;
}

void count_ties_as_changes(OutputChange *change) {
    if (change->rows_tied > 0) {
        change->rows_changed += change->rows_tied;
        change->rows_tied = 0;
    }
}

// Channels may be features as well as classes, so they count only where most rows change.
void judge_classes(const RuntimeValue *exact, const RuntimeValue *other, double tolerance,
                   OutputChange *change) {
    const Dims *dims = &exact->dims;
    const size_t axis = class_axis(exact);
    if (axis != NO_INDEX) {
        count_rows(exact, other, rows_along(dims, axis), tolerance, change);
        if (are_too_many_ties(change)) {
            count_ties_as_changes(change);
        }
    }
    if (dims->rank > 2 && axis != 1 && dims->at[1] > 1 && !(change->rows_changed > 0)) {
        const ScoreRows rows = rows_along(dims, 1);
        OutputChange channels = *change;
        count_rows(exact, other, rows, tolerance, &channels);
        if (is_most(channels.rows_changed + channels.rows_tied, channels.rows)) {
            change->rows_changed = channels.rows_changed + channels.rows_tied;
            change->rows_tied = 0;
            change->rows = (double)rows.count;
        }
    }
}
