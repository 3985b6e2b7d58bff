// For tests of the builtin CPU kernels. Every buffer is a heap block of its exact size, so that
// ASan sees the first byte read or written beyond it.
#ifndef TESTS_SUPPORT_CPU_RIG_H
#define TESTS_SUPPORT_CPU_RIG_H

#include "backends/backend.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

// cmocka has a `fail` of its own.
#undef fail
#include <cmocka.h>

// Numbers in turn from one seed.
typedef struct {
    uint64_t key, used;
} Dice;

size_t dice_between(Dice *dice, size_t least, size_t most);

typedef struct {
    Format format;
    size_t count;
    void *data;
} Numbers;

typedef enum {
    DRAW_INTEGERS,  // -2 to 2: every sum is exact
    DRAW_UNIFORM,   // -1 to 1
    DRAW_SUBNORMAL, // sums of products stay near the least normal half
    DRAW_HUGE,      // many sums overflow
    DRAW_COARSE,    // few bits and far-flung exponents: many sums tie, exactly or nearly
    DRAW_COUNT
} Draw;

Numbers numbers_poisoned(Format format, size_t count);
Numbers numbers_drawn(Format format, size_t count, Draw draw, Dice *dice);
Numbers numbers_copy(Numbers numbers);
float numbers_get(Numbers numbers, size_t index);
void numbers_set(Numbers numbers, size_t index, float value);

// Bit for bit, but any NaN equals any other.
void assert_same_numbers(Numbers actual, Numbers expected, const char *context);

// One step of a sum, in plain C.
float add_product(Format sums, float a, float b, float sum);

void *poisoned_workspace(size_t bytes);

Device rig_open(size_t isa, size_t threads);
// Makes small shapes cross every block boundary, and use every thread.
void rig_shrink(Device *device);

// Every set that is available, or else the one that TEST_ISA names, which then has to be.
bool rig_covers(size_t isa);

// On each instruction set: one thread, and then several with shrunken blocks.
void on_every_device(void (*check)(Device *device, Dice *dice));

// Plans, prepares and runs. QR's matrix is expected in outputs[0].
void rig_run(Device *device, Shape shape, Precision precision, const Numbers *inputs,
             const Numbers *outputs);

#endif
