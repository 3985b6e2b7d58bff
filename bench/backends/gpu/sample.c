#include "backends/gpu/sample.h"

#include "core/random.h"
#include "workloads/product/product.h"

#include <stdlib.h>
#include <string.h>

static Address address_of(const GpuSample *sample, SampleBuffer which) {
    return (Address){sample->buffers[which], 0};
}

static void release_buffer(GpuSample *sample, SampleBuffer which) {
    Device *device = sample->gpu->device;
    if (sample->buffers[which]) {
        device->backend->release(device, sample->buffers[which], sample->bytes[which]);
    }
    sample->buffers[which] = NULL;
    sample->bytes[which] = 0;
}

static bool reserve(GpuSample *sample, SampleBuffer which, size_t bytes, Error *error) {
    if (bytes <= sample->bytes[which]) {
        return true;
    }
    Device *device = sample->gpu->device;
    void *buffer;
    release_buffer(sample, which);
    if (!device->backend->allocate(device, bytes, &buffer, error)) {
        return false;
    }
    sample->buffers[which] = buffer;
    sample->bytes[which] = bytes;
    return true;
}

// A convolution's first input is its image, which is B.
static size_t input_of(const Shape *shape, SampleBuffer which) {
    return (shape->workload == WORKLOAD_CONV) == (which == SAMPLE_A);
}

bool sample_open(GpuSample *sample, GpuDevice *gpu, const Shape *shape, Precision precision,
                 Error *error) {
    const OperandSizes sizes = shape_operands(shape);
    const size_t a_input = input_of(shape, SAMPLE_A);
    *sample =
        (GpuSample){.gpu = gpu,
                    .shape = *shape,
                    .counts = {sizes.inputs[a_input], sizes.inputs[1 - a_input], sizes.outputs[0]}};
    size_t largest = 0;
    for (SampleBuffer which = SAMPLE_A; which <= SAMPLE_C; which++) {
        const size_t bytes = sample->counts[which] * precision_bytes(precision);
        largest = max_size(largest, bytes);
        sample->values[which] = allocate(sample->counts[which], sizeof(float), error);
        if (!sample->values[which] || !reserve(sample, which, bytes, error)) {
            return false;
        }
    }
    Job job = {.shape = *shape, .precision = precision, .outputs = {address_of(sample, SAMPLE_C)}};
    job.inputs[a_input] = address_of(sample, SAMPLE_A);
    job.inputs[1 - a_input] = address_of(sample, SAMPLE_B);
    sample->product = gpu_product_of(&job);
    sample->stored = allocate(largest, 1, error);
    return sample->stored != NULL;
}

void sample_close(GpuSample *sample) {
    for (SampleBuffer which = SAMPLE_A; which < SAMPLE_BUFFERS; which++) {
        release_buffer(sample, which);
    }
    for (SampleBuffer which = SAMPLE_A; which <= SAMPLE_C; which++) {
        free(sample->values[which]);
    }
    free(sample->stored);
}

bool sample_upload(GpuSample *sample, Error *error) {
    Device *device = sample->gpu->device;
    for (SampleBuffer which = SAMPLE_A; which <= SAMPLE_B; which++) {
        format_store(sample->product.gemm.a.format, sample->values[which], sample->counts[which],
                     sample->stored);
        if (!device->backend->write(device, address_of(sample, which), sample->stored,
                                    sample->bytes[which], error)) {
            return false;
        }
    }
    return true;
}

bool sample_compute(GpuSample *sample, const Choice *choice, Error *error) {
    GpuDevice *gpu = sample->gpu;
    const Backend *backend = gpu->device->backend;
    const GpuProduct *product = &sample->product;
    const Address c = address_of(sample, SAMPLE_C);
    if (!reserve(sample, SAMPLE_WORKSPACE, gpu_product_workspace(gpu, product, choice), error)) {
        return false;
    }
    const Address workspace = address_of(sample, SAMPLE_WORKSPACE);
    if (!backend->fill(gpu->device, c, 0xff, sample->bytes[SAMPLE_C], error) ||
        !gpu_product_prepare(gpu, product, choice, workspace, error)) {
        return false;
    }
    gpu->on_trial = true;
    const bool ran = gpu_product_run(gpu, product, choice, workspace, error);
    gpu->on_trial = false;
    if (!ran || !backend->read(gpu->device, sample->stored, c, sample->bytes[SAMPLE_C], error)) {
        return false;
    }
    format_load(product->gemm.c.format, sample->stored, sample->counts[SAMPLE_C],
                sample->values[SAMPLE_C]);
    return true;
}

// The checksum is x' C y, which equals (x' A)(B y). The weights are never zero, and so small that
// doubles hold every sum exactly.
static double weight(uint64_t stream, size_t index) {
    return (double)(random_bits(stream, index) % 251 + 1);
}

// The operands are read by the reference's code, which shares nothing with the kernels.
// `line` and `by_term` are scratch, one for each term.
static double expected_checksum(const Product *product, size_t member, float *line,
                                double *by_term) {
    const Terms terms = {member, 0, product->depth};
    memset(by_term, 0, terms.count * sizeof *by_term);
    for (size_t column = 0; column < product->columns; column++) {
        const double y = weight(1, column + member * product->columns);
        product->read_column(product, terms, column, line);
        for (size_t term = 0; term < terms.count; term++) {
            by_term[term] += y * line[term];
        }
    }
    double checksum = 0;
    for (size_t row = 0; row < product->rows; row++) {
        double sum = 0;
        product->read_row(product, terms, row, line);
        for (size_t term = 0; term < terms.count; term++) {
            sum += line[term] * by_term[term];
        }
        checksum += weight(0, row) * sum;
    }
    return checksum;
}

static double found_checksum(const GpuSample *sample) {
    const Gemm *gemm = &sample->product.gemm;
    double checksum = 0;
    for (size_t member = 0; member < gemm->batch; member++) {
        const float *c = sample->values[SAMPLE_C] + member * gemm->c.batch_stride;
        for (size_t column = 0; column < gemm->n; column++) {
            double sum = 0;
            for (size_t row = 0; row < gemm->m; row++) {
                sum += weight(0, row) * c[row + column * gemm->c.column_stride];
            }
            checksum += weight(1, column + member * gemm->n) * sum;
        }
    }
    return checksum;
}

bool sample_make_exact(GpuSample *sample, Error *error) {
    const size_t depth = sample->product.gemm.k;
    // Long sums are thinned out, so that they stay far below 2048, where halves start to round.
    const uint64_t spread = 3 + depth / 4096;
    Values inputs[MOST_OPERANDS];
    for (SampleBuffer which = SAMPLE_A; which <= SAMPLE_B; which++) {
        const uint64_t key = random_key(0, which);
        for (size_t i = 0; i < sample->counts[which]; i++) {
            const uint64_t draw = (random_bits(key, i) >> 32) * spread >> 32;
            sample->values[which][i] = (float)((draw == 0) - (draw == 1));
        }
        inputs[input_of(&sample->shape, which)] =
            (Values){.kind = VALUES_STORED, .largest = 1, .stored = sample->values[which]};
    }
    const Product product = product_of(&sample->shape, inputs);
    float *line = allocate(depth, sizeof *line, error);
    double *by_term = line ? allocate(depth, sizeof *by_term, error) : NULL;
    const bool has_room = by_term != NULL;
    sample->checksum = 0;
    for (size_t member = 0; has_room && member < product.batches; member++) {
        sample->checksum += expected_checksum(&product, member, line, by_term);
    }
    free(by_term);
    free(line);
    return has_room && sample_upload(sample, error);
}

bool sample_verify(GpuSample *sample, const Choice *choice, Error *error) {
    if (!sample_compute(sample, choice, error)) {
        return false;
    }
    char name[128];
    choice_name(choice, name, sizeof name);
    return found_checksum(sample) == sample->checksum ||
           fail_as(error, STATUS_WRONG, "the kernel \"%s\" gets an exact problem wrong", name);
}

bool sample_time(GpuSample *sample, const Choice *choice, size_t calls, double *seconds,
                 Error *error) {
    GpuDevice *gpu = sample->gpu;
    const Backend *backend = gpu->device->backend;
    const Address workspace = address_of(sample, SAMPLE_WORKSPACE);
    bool done = backend->start_timer(gpu->device, error);
    for (size_t call = 0; done && call < calls; call++) {
        done = gpu_product_run(gpu, &sample->product, choice, workspace, error);
    }
    if (!done || !backend->stop_timer(gpu->device, seconds, error)) {
        return false;
    }
    *seconds /= (double)calls;
    return true;
}
