// Sizes beyond a library's 32-bit integers. Only planning can be tested: no operand would fit.
#include "backends/cpu/libraries/blas.h"
#include "backends/cpu/libraries/vendor.h"
#include "backends/opencl/libraries/clblast.h"
#include "core/shape.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static void assert_beyond(const Implementation *implementation, Workload workload,
                          const char *shape) {
    const Routine *routine = implementation->routines[workload];
    Blas blas = {.name = "BLAS"};
    Job job = {.library = &blas, .precision = PRECISION_FP32};
    Error error;
    assert_true(shape_parse(workload, shape, &job.shape, &error));
    assert_false(routine->plan(&job, &error));
    assert_int_equal(error.status, STATUS_UNSUPPORTED);
    assert_non_null(strstr(error.message, "32-bit"));
    if (routine->release) {
        routine->release(&job);
    }
}

static void test_openblas(void **state) {
    (void)state;
    assert_beyond(&openblas_implementation, WORKLOAD_GEMM, "2147483648x1x1");
    assert_beyond(&openblas_implementation, WORKLOAD_GEMM, "1x1x2147483648");
    assert_beyond(&openblas_implementation, WORKLOAD_QR, "2147483648x1");
    assert_beyond(&openblas_implementation, WORKLOAD_QR, "1x100000000"); // its workspace
}

static void test_clblast(void **state) {
    (void)state;
    assert_beyond(&clblast_implementation, WORKLOAD_GEMM, "65536x32768x1");
    assert_beyond(&clblast_implementation, WORKLOAD_GEMM, "1024x1x1024:nn:b2048");
    assert_beyond(&clblast_implementation, WORKLOAD_CONV, "n=2048,c=1,h=1024,w=1024,k=1,r=1,s=1");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_openblas),
                                       cmocka_unit_test(test_clblast)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
