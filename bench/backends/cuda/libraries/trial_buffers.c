#include "backends/cuda/libraries/trial_buffers.h"

#include "support/host.h"

enum {
    ALIGNMENT = 64, // in elements; the most that a library's choice of kernel looks for
    BUFFERS = 2 * MOST_OPERANDS + MOST_WORKSPACES
};

size_t rehearsal_room(Device *device) {
    return min_size(device->backend->free_bytes(device),
                    device->info.shares_host_memory ? host_free_bytes() : SIZE_MAX);
}

static size_t aligned_like(size_t length, size_t original) {
    const size_t aligned = length - length % ALIGNMENT + original % ALIGNMENT;
    return aligned > 0 ? aligned : ALIGNMENT;
}

Shape rehearsal_shape(const Job *job, const Card *card, Allowance allowance) {
    Shape shape = job->shape;
    while ((card_least_seconds(card, job->precision, shape_flops(&shape)) > allowance.seconds ||
            shape_elements(&shape) * precision_bytes(job->precision) > allowance.bytes) &&
           shape_shrink(&shape)) {
    }
    // A convolution's alignment lies in its channels, which are the last to shrink.
    if (shape.workload == WORKLOAD_GEMM) {
        shape.gemm.m = aligned_like(shape.gemm.m, job->shape.gemm.m);
        shape.gemm.n = aligned_like(shape.gemm.n, job->shape.gemm.n);
        shape.gemm.k = aligned_like(shape.gemm.k, job->shape.gemm.k);
    }
    return shape;
}

typedef struct {
    Address *address;
    size_t bytes;
} Buffer;

static void list_buffers(Job *job, Buffer *buffers) {
    const OperandSizes sizes = shape_operands(&job->shape);
    const size_t size = precision_bytes(job->precision);
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        *buffers++ = (Buffer){&job->inputs[i], sizes.inputs[i] * size};
        *buffers++ = (Buffer){&job->outputs[i], sizes.outputs[i] * size};
    }
    for (size_t i = 0; i < MOST_WORKSPACES; i++) {
        *buffers++ = (Buffer){&job->workspaces[i], job->workspace_bytes[i]};
    }
}

bool rehearsal_begin(Job *job, Error *error) {
    Device *device = job->device;
    Buffer buffers[BUFFERS];
    list_buffers(job, buffers);
    for (const Buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        if (buffer->bytes > 0 &&
            !(device->backend->allocate(device, buffer->bytes, &buffer->address->buffer, error) &&
              device->backend->fill(device, *buffer->address, 0, buffer->bytes, error))) {
            return false;
        }
    }
    return true;
}

void rehearsal_end(Job *job) {
    Buffer buffers[BUFFERS];
    list_buffers(job, buffers);
    for (const Buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        if (buffer->address->buffer) {
            job->device->backend->release(job->device, buffer->address->buffer, buffer->bytes);
            buffer->address->buffer = NULL;
        }
    }
}

void rehearsal_record(Job *job, const Shape *tried, const char *finding) {
    const bool is_own = shape_elements(tried) == shape_elements(&job->shape);
    text_append(job->algorithm, sizeof job->algorithm, "; probe%s: %s",
                is_own ? "" : " of a smaller shape", finding);
}
