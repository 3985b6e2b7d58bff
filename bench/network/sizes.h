// The arithmetic on sizes that shape rules share.
#ifndef NETWORK_SIZES_H
#define NETWORK_SIZES_H

#include "network/tensor.h"

// What does not fit makes the sizes impossible, which step_set_dims refuses.
void dims_append(Dims *dims, size_t size);
size_t size_from(double value);

Dims dims_with(const Dims *dims, size_t axis, size_t size); // one more axis, at that place
Dims dims_without(const Dims *dims, size_t axis);
size_t dims_span(const Dims *dims, size_t first, size_t end); // the product of those axes

// Widens `dims` as NumPy does. False where the two do not agree.
bool dims_broadcast(Dims *dims, const Dims *other);

// The same elements repeated to fill `dims`, to which the view must broadcast.
TensorView view_broadcast(const TensorView *view, const Dims *dims);

#endif
