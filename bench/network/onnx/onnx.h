// Reads ONNX files.
#ifndef NETWORK_ONNX_ONNX_H
#define NETWORK_ONNX_ONNX_H

#include "network/network.h"

#include "onnx.pb-c.h"

bool onnx_read(Network *network, const NetworkSizing *sizing, Error *error);

// A stored tensor with its dense `data`, wherever the file keeps that; it lasts as long as the
// network. Strings have none.
bool onnx_read_tensor(Network *network, const Onnx__TensorProto *stored, Tensor *tensor,
                      Error *error);

// Maps the file that holds its data, if another does.
bool onnx_map_external(Network *network, const Onnx__TensorProto *stored, Error *error);

// Gives a tensor the sizes that the file lists, unless they are impossible.
bool onnx_read_dims(const int64_t *sizes, size_t rank, Tensor *tensor, Error *error);

#endif
