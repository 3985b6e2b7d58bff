// Counter-based random numbers: any element of any stream, in any order, on any machine.
// Only IEEE's correctly rounded operations are used, so the bits never depend on a C library.
#ifndef CORE_RANDOM_H
#define CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    INPUTS_UNIFORM,
    INPUTS_POSITIVE,
    INPUTS_NORMAL,
    INPUTS_COUNT,                // of those that can be generated
    INPUTS_FILES = INPUTS_COUNT, // every operand is the user's own
} Inputs;

extern const char *const inputs_names[INPUTS_FILES + 1];

// SplitMix64 (Steele, Lea and Flood 2014) mixes a state that grows by this for each element.
#define RANDOM_STEP 0x9e3779b97f4a7c15U

static inline uint64_t random_state(uint64_t key, uint64_t index) {
    return key + (index + 1) * RANDOM_STEP;
}

static inline uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

// Element `index` of the sequence that starts at `key`.
static inline uint64_t random_bits(uint64_t key, uint64_t index) {
    return random_mix(random_state(key, index));
}

// The key of one of a seed's independent streams.
static inline uint64_t random_key(uint64_t seed, uint64_t stream) {
    return random_bits(random_bits(seed, 0), stream);
}

// In [0, 1).
static inline double random_unit(uint64_t key, uint64_t index) {
    return (double)(int64_t)(random_bits(key, index) >> 11) * 0x1p-53;
}

double random_normal(uint64_t key, uint64_t index);

static inline double random_input(Inputs inputs, uint64_t key, uint64_t index) {
    if (inputs == INPUTS_NORMAL) {
        return random_normal(key, index);
    }
    const double unit = random_unit(key, index);
    return inputs == INPUTS_POSITIVE ? unit : 2 * unit - 1;
}

// Elements first, first + stride, and so on, of one stream.
typedef struct {
    uint64_t key;
    size_t first, stride, count;
} Draws;

// `scale` times random_input, rounded to fp32.
void random_inputs(const Draws *draws, Inputs inputs, double scale, float *out);

// `unit`, negated where random_bits is odd.
void random_signs(const Draws *draws, float unit, float *out);

#endif
