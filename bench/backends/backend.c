#include "backends/backend.h"

Gemm job_gemm(const Job *job) {
    const GemmShape *shape = &job->shape.gemm;
    const size_t m = shape->m;
    const size_t n = shape->n;
    const size_t k = shape->k;
    const Format format = precisions[job->precision].input;
    return (Gemm){.precision = job->precision,
                  .m = m,
                  .n = n,
                  .k = k,
                  .batch = shape->batch,
                  .transpose_a = shape->transpose_a,
                  .transpose_b = shape->transpose_b,
                  .alpha = 1,
                  .beta = 0,
                  .a = {job->inputs[0], format, shape->transpose_a ? k : m, m * k},
                  .b = {job->inputs[1], format, shape->transpose_b ? n : k, k * n},
                  .c = {job->outputs[0], format, m, m * n}};
}
