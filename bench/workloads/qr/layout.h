// Where the QR driver keeps its matrices within the workspace.
#ifndef WORKLOADS_QR_LAYOUT_H
#define WORKLOADS_QR_LAYOUT_H

#include "workloads/qr/driver.h"

typedef struct {
    Matrix v, t, products[2];
    Address packed[3]; // V', T' and V, where a crew packs them
} QrScratch;

typedef struct {
    // Panels take turns at these, which are in the storage format, for the trailing update.
    QrScratch stored[2];
    bool packs;
    QrScratch wide; // fp32, for the panel
    Matrix wide_panel;
    size_t bytes;
} QrLayout;

QrLayout qr_lay_out(const QrPlan *plan, bool looks_ahead, Address workspace);

#endif
