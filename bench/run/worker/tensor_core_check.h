// Compares a card's tensor cores with the emulation that `predict` takes its errors from.
#ifndef RUN_WORKER_TENSOR_CORE_CHECK_H
#define RUN_WORKER_TENSOR_CORE_CHECK_H

#include "run/worker/trial.h"

// Fails with STATUS_WRONG, naming the rules that the card does not follow.
bool tensor_core_check(DeviceSession *session, Precision precision, Error *error);

#endif
