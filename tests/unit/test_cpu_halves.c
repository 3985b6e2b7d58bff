// A processor's own half arithmetic against the emulation. The tests of GEMM and convolution hold
// each set to half_fma on small shapes; these add QR, and shapes that fill whole tiles and blocks.
#include "backends/cpu/cpu.h"
#include "backends/cpu/machine.h"
#include "core/shape.h"
#include "tests/support/cpu_rig.h"

#include <stdlib.h>

// The set that has the same fp32 kernels, which QR's panels use, and no others.
static CpuIsa emulation_of(CpuIsa native) {
    size_t isa = 0;
    while (!cpu_isa_available(isa) || cpu_isa_kernels((CpuIsa)isa) != cpu_isa_kernels(native)) {
        isa++;
    }
    assert_false(cpu_isa_has_half_arithmetic((CpuIsa)isa));
    return (CpuIsa)isa;
}

static Numbers result_on(CpuIsa isa, Shape shape, Draw draw) {
    const OperandSizes sizes = shape_operands(&shape);
    Dice dice = {1, 0};
    Numbers inputs[MOST_OPERANDS];
    Numbers outputs[MOST_OPERANDS];
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        inputs[i] = numbers_drawn(FORMAT_FP16, sizes.inputs[i], draw, &dice);
        outputs[i] = numbers_drawn(FORMAT_FP16, sizes.outputs[i], draw, &dice); // QR works in place
    }
    Device device = rig_open(isa, 2);
    rig_run(&device, shape, PRECISION_FP16, inputs, outputs);
    cpu_backend.close(&device);
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        free(inputs[i].data);
        free(i == 0 ? NULL : outputs[i].data);
    }
    return outputs[0];
}

// What a library might leave behind, in the thread that opens the device.
static void flush_subnormal_halves(void) {
#ifdef __aarch64__
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)1 << 19));
#endif
}

static void assert_same_bits(Workload workload, const char *text, Draw draw) {
    const CpuIsa native = cpu_isa_best();
    if (!cpu_isa_has_half_arithmetic(native)) {
        skip();
    }
    Shape shape;
    Error error;
    assert_true(shape_parse(workload, text, &shape, &error));
    const Numbers expected = result_on(emulation_of(native), shape, draw);
    flush_subnormal_halves();
    const Numbers actual = result_on(native, shape, draw);
    assert_same_numbers(actual, expected, text);
    free(expected.data);
    free(actual.data);
}

static void gemm_has_the_same_bits(void **state) {
    (void)state;
    static const char *const shapes[] = {"131x41x70", "70x50x45:nt", "67x29x333:tn", "65x37x99:tt",
                                         "600x1x50",  "300x3x40",    "2x200x70",     "64x12x900"};
    for (size_t i = 0; i < COUNT_OF(shapes) * DRAW_COUNT; i++) {
        assert_same_bits(WORKLOAD_GEMM, shapes[i / DRAW_COUNT], (Draw)(i % DRAW_COUNT));
    }
}

static void convolution_has_the_same_bits(void **state) {
    (void)state;
    static const char *const shapes[] = {"n=1,c=5,h=7,w=8,k=150,r=3,s=3,pad=1",
                                         "n=2,c=40,h=5,w=5,k=96,r=1,s=1",
                                         "n=1,c=70,h=4,w=20,k=70,r=3,s=3,pad=1,groups=70",
                                         "n=1,c=70,h=5,w=27,k=70,r=3,s=3,pad=1,stride=2,groups=70"};
    for (size_t i = 0; i < COUNT_OF(shapes) * DRAW_COUNT; i++) {
        assert_same_bits(WORKLOAD_CONV, shapes[i / DRAW_COUNT], (Draw)(i % DRAW_COUNT));
    }
}

static void qr_has_the_same_bits(void **state) {
    (void)state;
    assert_same_bits(WORKLOAD_QR, "70x67", DRAW_SUBNORMAL);
    assert_same_bits(WORKLOAD_QR, "263x259", DRAW_UNIFORM); // its reflectors are packed
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_has_the_same_bits),
        cmocka_unit_test(convolution_has_the_same_bits),
        cmocka_unit_test(qr_has_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
