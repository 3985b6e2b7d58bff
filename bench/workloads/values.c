#include "workloads/values.h"

// The checks do not follow the user's seed, so a verdict on a kernel never depends on it.
#define CHECK_SEED 0x636865636bU
// A power of two, so that its norm is exact, and large, so that the triangle is well conditioned.
#define TRIANGLE_DIAGONAL 64

Values values_random(const Problem *problem, size_t operand) {
    // The polar method cannot yield more than 12.1 from 53-bit numbers.
    const double largest = problem->inputs == INPUTS_NORMAL ? 12.1 : 1;
    return (Values){.kind = VALUES_RANDOM,
                    .key = random_key(problem->seed, operand),
                    .largest = largest * problem->scale,
                    .random = {problem->inputs, problem->scale}};
}

bool values_of(const Problem *problem, Values inputs[MOST_OPERANDS], Error *error) {
    const OperandSizes sizes = shape_operands(&problem->shape);
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        const Stored *stored = &problem->stored[i];
        if (stored->count == 0) {
            inputs[i] = sizes.inputs[i] > 0 ? values_random(problem, i) : (Values){.largest = 0};
            continue;
        }
        if (stored->count != sizes.inputs[i]) {
            return fail(error, "a stored operand does not have the size of its shape");
        }
        inputs[i] = (Values){.kind = VALUES_GIVEN,
                             .largest = stored->largest * problem->scale,
                             .given = {store_view(stored, error), problem->scale}};
        if (!inputs[i].given.values) {
            return false;
        }
    }
    return true;
}

bool values_are_given(const Values inputs[MOST_OPERANDS]) {
    return inputs[0].kind == VALUES_GIVEN || inputs[1].kind == VALUES_GIVEN;
}

Values values_signs(size_t operand, Signs signs) {
    return (Values){.kind = VALUES_SIGNS,
                    .key = random_key(CHECK_SEED, operand),
                    .largest = signs.unit,
                    .signs = signs};
}

Values values_triangle(const QrShape *shape) {
    return (Values){.kind = VALUES_TRIANGLE,
                    .key = random_key(CHECK_SEED, 0),
                    .largest = TRIANGLE_DIAGONAL,
                    .triangle = *shape};
}

static float sign_at(uint64_t key, size_t index) {
    return (float)(1 - 2 * (int)(random_bits(key, index) & 1U));
}

static float thinned_sign_at(const Values *values, size_t index) {
    const Signs *signs = &values->signs;
    const bool kept = signs->density >= 1 || index < signs->dense_ends ||
                      index + signs->dense_ends >= signs->count ||
                      random_unit(values->key, index) < signs->density;
    return kept ? signs->unit * sign_at(values->key, index) : 0;
}

// The triangle's rows are spread evenly over the matrix, and its first, full row comes last.
static float triangle_at(const Values *values, size_t index) {
    const size_t m = values->triangle.m;
    const size_t spacing = m / min_size(m, values->triangle.n);
    const size_t column = index / m;
    const size_t place = (index + 1) % m;
    const size_t row = place / spacing;
    if (place % spacing != 0 || row > column) {
        return 0;
    }
    return sign_at(values->key, index) * (row == column ? TRIANGLE_DIAGONAL : 1.0F);
}

void values_read(const Values *values, size_t first, size_t stride, size_t count, float *out) {
    const Values source = *values; // a copy, which `out` cannot alias
    for (size_t i = 0; i < count; i++) {
        const size_t index = first + i * stride;
        switch (source.kind) {
        case VALUES_RANDOM:
            out[i] = (float)(source.random.scale *
                             random_input(source.random.inputs, source.key, index));
            break;
        case VALUES_SIGNS:
            out[i] = thinned_sign_at(&source, index);
            break;
        case VALUES_TRIANGLE:
            out[i] = triangle_at(&source, index);
            break;
        case VALUES_STORED:
            out[i] = source.stored[index];
            break;
        case VALUES_GIVEN:
            out[i] = (float)(source.given.scale * source.given.values[index]);
            break;
        }
    }
}

double values_squares(const Values *values, size_t first, size_t count) {
    float stretch[256];
    double sum = 0;
    for (size_t done = 0; done < count; done += COUNT_OF(stretch)) {
        const size_t length = min_size(COUNT_OF(stretch), count - done);
        values_read(values, first + done, 1, length, stretch);
        for (size_t i = 0; i < length; i++) {
            sum += (double)stretch[i] * stretch[i];
        }
    }
    return sum;
}

size_t sample_position(uint64_t key, size_t sample, size_t count, size_t size) {
    if (sample + 1 == count) {
        return size - 1;
    }
    const size_t start = size / count * sample + min_size(sample, size % count);
    const size_t stretch = size / count + (sample < size % count);
    return sample == 0 ? 0 : start + random_bits(key, sample) % stretch;
}
