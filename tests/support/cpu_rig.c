#include "tests/support/cpu_rig.h"

#include "backends/cpu/builtin/builtin.h"
#include "backends/cpu/cpu.h"
#include "core/half.h"
#include "core/random.h"

#include <math.h>
#include <stdlib.h>

size_t dice_between(Dice *dice, size_t least, size_t most) {
    return least + random_bits(dice->key, dice->used++) % (most - least + 1);
}

void *poisoned_workspace(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, CACHE_LINE, max_size(bytes, 1)) != 0) {
        abort();
    }
    memset(memory, 0xff, bytes);
    return memory;
}

Numbers numbers_poisoned(Format format, size_t count) {
    return (Numbers){format, count, poisoned_workspace(count * formats[format].bytes)};
}

static float draw_one(Draw draw, Dice *dice) {
    const float uniform = (float)random_input(INPUTS_UNIFORM, dice->key, dice->used++);
    switch (draw) {
    case DRAW_INTEGERS:
        return (float)dice_between(dice, 0, 4) - 2;
    case DRAW_SUBNORMAL:
        return ldexpf(uniform, -(int)dice_between(dice, 6, 15));
    case DRAW_HUGE:
        return uniform * 200;
    case DRAW_COARSE:
        return copysignf(ldexpf(1 + ((float)dice_between(dice, 0, 2) - 1) * 0x1p-10F,
                                (int)dice_between(dice, 0, 14) - 13),
                         uniform);
    default:
        return uniform;
    }
}

Numbers numbers_drawn(Format format, size_t count, Draw draw, Dice *dice) {
    const Numbers numbers = numbers_poisoned(format, count);
    for (size_t i = 0; i < count; i++) {
        numbers_set(numbers, i, draw_one(draw, dice));
    }
    return numbers;
}

Numbers numbers_copy(Numbers numbers) {
    const Numbers copy = numbers_poisoned(numbers.format, numbers.count);
    memcpy(copy.data, numbers.data, numbers.count * formats[numbers.format].bytes);
    return copy;
}

float numbers_get(Numbers numbers, size_t index) {
    return numbers.format == FORMAT_FP32 ? ((const float *)numbers.data)[index]
                                         : half_to_float(((const Half *)numbers.data)[index]);
}

void numbers_set(Numbers numbers, size_t index, float value) {
    if (numbers.format == FORMAT_FP32) {
        ((float *)numbers.data)[index] = value;
    } else {
        ((Half *)numbers.data)[index] = half_from_float(value);
    }
}

void assert_same_numbers(Numbers actual, Numbers expected, const char *context) {
    for (size_t i = 0; i < expected.count; i++) {
        const float got = numbers_get(actual, i);
        const float wanted = numbers_get(expected, i);
        if (bits_of_float(got) != bits_of_float(wanted) && !(isnan(got) && isnan(wanted))) {
            fail_msg("%s: element %zu is %a, not %a", context, i, got, wanted);
        }
    }
}

float add_product(Format sums, float a, float b, float sum) {
    if (sums == FORMAT_FP32) {
        return a * b + sum;
    }
    return half_to_float(half_fma(half_from_float(a), half_from_float(b), half_from_float(sum)));
}

Device rig_open(size_t isa, size_t threads) {
    Device device = {.backend = &cpu_backend, .threads = threads};
    Error error;
    assert_int_equal(setenv(CPU_ISA_VARIABLE, cpu_isa_names[isa], 1), 0);
    assert_true(cpu_backend.open(&device, &error));
    assert_int_equal(unsetenv(CPU_ISA_VARIABLE), 0);
    assert_true(thread_pool_start(((Machine *)device.state)->pool, threads, &error));
    return device;
}

void rig_shrink(Device *device) {
    Machine *machine = device->state;
    machine->l1_bytes = machine->kernels->tile_columns * 256;
    machine->l2_bytes = machine->kernels->tile_rows * 1024;
    machine->grain = 64;
}

bool rig_covers(size_t isa) {
    const char *only = getenv("TEST_ISA");
    return only ? strcmp(only, cpu_isa_names[isa]) == 0 : cpu_isa_available(isa);
}

void on_every_device(void (*check)(Device *device, Dice *dice)) {
    static const size_t thread_counts[] = {1, 2, 5};
    for (size_t isa = 0; isa < CPU_ISA_COUNT; isa++) {
        for (size_t i = 0; i < COUNT_OF(thread_counts) && rig_covers(isa); i++) {
            Device device = rig_open(isa, thread_counts[i]);
            if (device.threads > 1) {
                rig_shrink(&device);
            }
            check(&device, &(Dice){random_key(isa, i), 0});
            cpu_backend.close(&device);
        }
    }
}

void rig_run(Device *device, Shape shape, Precision precision, const Numbers *inputs,
             const Numbers *outputs) {
    const Routine *routine = cpu_builtin.routines[shape.workload];
    const OperandSizes sizes = shape_operands(&shape);
    Job job = {.device = device, .shape = shape, .precision = precision};
    Error error;
    assert_true(routine->plan(&job, &error));
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        job.inputs[i].buffer = sizes.inputs[i] ? inputs[i].data : NULL;
        job.outputs[i].buffer = sizes.outputs[i] ? outputs[i].data : NULL;
    }
    for (size_t i = 0; i < MOST_WORKSPACES; i++) {
        job.workspaces[i].buffer = poisoned_workspace(job.workspace_bytes[i]);
    }
    assert_true(!routine->prepare || routine->prepare(&job, &error));
    assert_true(routine->run(&job, &error));
    for (size_t i = 0; i < MOST_WORKSPACES; i++) {
        free(job.workspaces[i].buffer);
    }
    if (routine->release) {
        routine->release(&job);
    }
}
