#include "backends/opencl/device.h"

#include "support/text.h"

#include <string.h>

uint64_t opencl_end_ns(cl_event event) {
    uint64_t end_ns = 0;
    const int32_t code = opencl.clGetEventProfilingInfo(event, OCL_PROFILING_COMMAND_END,
                                                        sizeof end_ns, &end_ns, NULL);
    return code == OCL_SUCCESS ? end_ns : 0;
}

// Releases every event, and reports the first failure.
static bool release_events(OpenclDevice *state, int32_t finished, Error *error) {
    int32_t first_failure = finished;
    if (state->event_count > 0) {
        state->last_end_ns = opencl_end_ns(state->events[state->event_count - 1]);
    }
    for (size_t i = 0; i < state->event_count; i++) {
        int32_t status = 0;
        const int32_t asked = opencl.clGetEventInfo(
            state->events[i], OCL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
        const int32_t released = opencl.clReleaseEvent(state->events[i]);
        if (first_failure == OCL_SUCCESS) {
            first_failure = status < 0 ? status : asked < 0 ? asked : released;
        }
    }
    state->event_count = 0;
    return opencl_check(first_failure, "work on the device", error);
}

bool opencl_wait(Device *device, Error *error) {
    return release_events(device->state, opencl.clFinish(opencl_of(device)->queue), error);
}

bool opencl_watch(Device *device, cl_event event, Error *error) {
    OpenclDevice *state = device->state;
    state->events[state->event_count++] = event;
    return state->event_count < MOST_EVENTS || opencl_wait(device, error);
}

size_t opencl_free_bytes(Device *device) {
    const size_t total = device->info.memory_bytes;
    return total - min_size(opencl_of(device)->allocated_bytes, total);
}

bool opencl_allocate(Device *device, size_t bytes, void **buffer, Error *error) {
    OpenclDevice *state = device->state;
    if (bytes > device->largest_buffer) {
        return fail_because(
            error, REASON_BUFFER_LIMIT, "a buffer of %s is above the device's limit of %s",
            text_bytes((double)bytes).text, text_bytes((double)device->largest_buffer).text);
    }
    // Otherwise PoCL reserves nothing yet, and crashes at first use if memory is short.
    const uint64_t flags = OCL_MEM_READ_WRITE | (state->is_processor ? OCL_MEM_ALLOC_HOST_PTR : 0);
    int32_t code;
    *buffer = opencl.clCreateBuffer(state->context, flags, max_size(bytes, 1), NULL, &code);
    state->allocated_bytes += code == OCL_SUCCESS ? bytes : 0;
    if (code == OCL_OUT_OF_RESOURCES) { // rusticl's word for it; elsewhere it can mean any fault
        return fail_as(error, STATUS_OUT_OF_MEMORY,
                       "allocating a buffer failed with CL_OUT_OF_RESOURCES (%d)", (int)code);
    }
    return opencl_check(code, "allocating a buffer", error);
}

void opencl_release(Device *device, void *buffer, size_t bytes) {
    if (buffer && opencl.clReleaseMemObject(buffer) == OCL_SUCCESS) {
        opencl_of(device)->allocated_bytes -= bytes;
    }
}

bool opencl_write(Device *device, Address to, const void *from, size_t bytes, Error *error) {
    const int32_t code =
        bytes == 0 ? OCL_SUCCESS
                   : opencl.clEnqueueWriteBuffer(opencl_of(device)->queue, to.buffer, OCL_TRUE,
                                                 to.offset, bytes, from, 0, NULL, NULL);
    return opencl_check(code, "writing to the device", error) && opencl_wait(device, error);
}

bool opencl_read(Device *device, void *to, Address from, size_t bytes, Error *error) {
    const int32_t code =
        bytes == 0 ? OCL_SUCCESS
                   : opencl.clEnqueueReadBuffer(opencl_of(device)->queue, from.buffer, OCL_TRUE,
                                                from.offset, bytes, to, 0, NULL, NULL);
    return opencl_check(code, "reading from the device", error) && opencl_wait(device, error);
}

bool opencl_copy(Device *device, Address to, Address from, size_t bytes, Error *error) {
    if (bytes == 0) {
        return true;
    }
    cl_event event;
    const int32_t code =
        opencl.clEnqueueCopyBuffer(opencl_of(device)->queue, from.buffer, to.buffer, from.offset,
                                   to.offset, bytes, 0, NULL, &event);
    return opencl_check(code, "copying on the device", error) && opencl_watch(device, event, error);
}

bool opencl_fill(Device *device, Address to, unsigned char byte, size_t bytes, Error *error) {
    if (bytes == 0) {
        return true;
    }
    // Drivers store one pattern at a time, so take the longest that divides the range.
    unsigned char pattern[16];
    size_t length = sizeof pattern;
    memset(pattern, byte, sizeof pattern);
    while ((to.offset | bytes) % length != 0) {
        length /= 2;
    }
    cl_event event;
    const int32_t code = opencl.clEnqueueFillBuffer(opencl_of(device)->queue, to.buffer, pattern,
                                                    length, to.offset, bytes, 0, NULL, &event);
    return opencl_check(code, "filling a buffer", error) && opencl_watch(device, event, error);
}
