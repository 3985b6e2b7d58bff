#include "run/worker/worker.h"

#include "backends/registry.h"
#include "run/protocol.h"
#include "run/worker/measure.h"
#include "run/worker/tensor_trial.h"
#include "support/clock.h"
#include "support/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void reply(Reply *message) {
    message->sent_s = clock_seconds();
    if (!packet_send(WORKER_SOCKET, message, sizeof *message)) {
        _exit(EXIT_FAILURE); // nobody is left to use what we find
    }
}

static void reply_phase(void *context, Phase phase) {
    (void)context;
    reply(&(Reply){.kind = REPLY_PHASE, .phase = phase});
}

static void reply_result(void *context, Precision precision, const Result *result) {
    (void)context;
    Reply message = {.kind = REPLY_RESULT};
    message.precision = precision;
    message.result = *result;
    test_set_explain(&message.result);
    reply(&message);
}

static bool list_devices(const Assignment *assignment, Error *error) {
    DeviceInfo devices[MOST_DEVICES] = {{.index = 0}};
    size_t count = 0;
    reply_phase(NULL, (Phase){.step = STEP_LISTING});
    if (!backends[assignment->backend]->list_devices(&assignment->device.driver, devices, &count,
                                                     error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        reply(&(Reply){.kind = REPLY_DEVICE, .device = devices[i]});
    }
    return true;
}

static bool open_session(DeviceSession *session, const Assignment *assignment, Error *error) {
    const Backend *backend = backends[assignment->backend];
    reply_phase(NULL, (Phase){.step = STEP_OPENING});
    if (!session_open(session, backend, &assignment->device, assignment->threads,
                      backend->implementations[assignment->implementation], error)) {
        return false;
    }
    Reply message = {.kind = REPLY_OPENED, .opened = {.threads = session->device.threads}};
    memcpy(message.opened.capabilities, session->device.capabilities,
           sizeof message.opened.capabilities);
    text_copy(message.opened.library, sizeof message.opened.library, session->library.version);
    const Candidates *candidates = session->implementation->candidates;
    for (size_t i = 0; candidates && i < PRECISION_COUNT; i++) {
        if (session->device.capabilities[i].arithmetic != ARITHMETIC_NONE) {
            message.opened.candidates[i] = candidates->count(&session->device, (Precision)i);
        }
    }
    reply(&message);
    return true;
}

static bool measure_peaks(Device *device, PrecisionSet wanted, Error *error) {
    Reply message = {.kind = REPLY_PEAKS, .peaks = peaks_unknown()};
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        if (!precision_in(wanted, i) || device->capabilities[i].arithmetic == ARITHMETIC_NONE) {
            continue;
        }
        reply_phase(NULL, (Phase){.step = STEP_PEAKS});
        if (!device->backend->measure_gflops(device, (Precision)i, &message.peaks.gflops[i],
                                             error)) {
            return false;
        }
        reply(&message);
    }
    reply_phase(NULL, (Phase){.step = STEP_PEAKS});
    if (!device->backend->measure_gbps(device, &message.peaks.gbps, error)) {
        return false;
    }
    reply(&message);
    return true;
}

static bool answer(DeviceSession *session, const Request *request, Error *error) {
    static const Listener listener = {NULL, reply_phase, reply_result};
    if (request->kind == REQUEST_LIST) {
        return list_devices(&request->assignment, error);
    }
    if (request->kind == REQUEST_OPEN) {
        return open_session(session, &request->assignment, error);
    }
    if (!session->implementation) {
        return fail(error, "no device is open");
    }
    if (request->kind == REQUEST_PEAKS) {
        return measure_peaks(&session->device, request->precisions, error);
    }
    if (request->kind == REQUEST_TENSOR_TRIAL) {
        reply_phase(NULL, (Phase){.step = STEP_CHECKING});
        return tensor_trial(session, request->precision, error);
    }
    if (request->kind == REQUEST_CANDIDATE) {
        reply_phase(NULL, (Phase){.step = STEP_CHECKING, .precision = request->precision});
        return session->implementation->candidates->check(&session->device, request->precision,
                                                          request->candidate, error);
    }
    measure_task(session, &request->task, &listener);
    return true;
}

bool worker_serve(void) {
    struct stat status;
    // A driver's own children, such as a linker, must not keep the socket open.
    if (fstat(WORKER_SOCKET, &status) != 0 || !S_ISSOCK(status.st_mode) ||
        fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0) {
        return false;
    }
    (void)prctl(PR_SET_NAME, "fp16bench"); // `top` would call it "exe"
    DeviceSession session = {.implementation = NULL};
    Request request;
    while (request_receive(WORKER_SOCKET, &request)) {
        Reply end = {.kind = REPLY_END};
        if (answer(&session, &request, &end.outcome)) {
            end.outcome.status = STATUS_OK;
        }
        reply(&end);
    }
    session_close(&session);
    return true;
}
