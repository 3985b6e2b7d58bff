// How far a predicted time may be from the true one, and why.
#ifndef PREDICT_INTERVAL_H
#define PREDICT_INTERVAL_H

#include "predict/model.h"

// The 90% interval of the true time over the predicted one. Whatever no measurement backs widens
// it, and is added to the reason.
RatioInterval interval_of_estimate(const ModelQuery *query, const TimeEstimate *estimate,
                                   Error *reason);

// The arithmetic alone, at the highest clock that such a card is seen to hold.
double interval_least_seconds(const ModelQuery *query, const ProductTime *time);

// Adds one more clause to a row's reason.
void reason_add(Error *reason, const char *format, ...) PRINTF_LIKE(2);

#endif
