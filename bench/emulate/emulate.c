#include "emulate/emulate.h"

static bool (*const emulators[WORKLOAD_COUNT])(const Problem *, EmulatedError *, size_t,
                                               Error *) = {[WORKLOAD_GEMM] = emulate_product,
                                                           [WORKLOAD_CONV] = emulate_product,
                                                           [WORKLOAD_QR] = emulate_qr};

bool emulation_covers(Workload workload, Precision precision, Error *error) {
    if (!sums_cover(precision)) {
        return fail_because(error, REASON_NO_PRECISION, "there is no emulation of %s",
                            precisions[precision].name);
    }
    return emulators[workload] ||
           fail_because(error, REASON_NO_WORKLOAD, "there is no emulation of %s",
                        workloads[workload]->title);
}

bool emulate_errors(const Problem *problem, EmulatedError *errors, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!emulation_covers(problem->shape.workload, errors[i].how.precision, error)) {
            return false;
        }
    }
    if (count == 0 || emulators[problem->shape.workload](problem, errors, count, error)) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        errors[i].outcome = *error;
    }
    return error->code == REASON_NO_ERROR;
}
