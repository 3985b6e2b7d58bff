// QR that stays on the device, under the driver in workloads/qr/driver.h.
#ifndef BACKENDS_GPU_QR_H
#define BACKENDS_GPU_QR_H

#include "backends/backend.h"

extern const Routine gpu_qr;

#endif
