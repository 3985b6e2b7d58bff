#include "backends/gpu/scratch_job.h"

#define BUFFERS (2 * MOST_OPERANDS + MOST_WORKSPACES)

typedef struct {
    Address *address;
    size_t bytes;
} Buffer;

static void list_buffers(Job *job, Buffer *buffers) {
    const OperandSizes sizes = shape_operands(&job->shape);
    const PrecisionInfo *precision = &precisions[job->precision];
    for (size_t i = 0; i < MOST_OPERANDS; i++) {
        *buffers++ = (Buffer){&job->inputs[i], sizes.inputs[i] * formats[precision->input].bytes};
        *buffers++ =
            (Buffer){&job->outputs[i], sizes.outputs[i] * formats[precision->output].bytes};
    }
    for (size_t i = 0; i < MOST_WORKSPACES; i++) {
        *buffers++ = (Buffer){&job->workspaces[i], job->workspace_bytes[i]};
    }
}

bool scratch_job_allocate(Job *job, Error *error) {
    Device *device = job->device;
    Buffer buffers[BUFFERS];
    list_buffers(job, buffers);
    for (const Buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        if (buffer->bytes > 0 && !buffer->address->buffer &&
            !(device->backend->allocate(device, buffer->bytes, &buffer->address->buffer, error) &&
              device->backend->fill(device, *buffer->address, 0, buffer->bytes, error))) {
            return false;
        }
    }
    return true;
}

void scratch_job_free(Job *job) {
    Buffer buffers[BUFFERS];
    list_buffers(job, buffers);
    for (const Buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        if (buffer->address->buffer) {
            job->device->backend->release(job->device, buffer->address->buffer, buffer->bytes);
            buffer->address->buffer = NULL;
        }
    }
}
