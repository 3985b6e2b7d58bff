// An ONNX node by itself: its attributes, and a model made of it alone.
#ifndef NETWORK_ACCURACY_NODE_H
#define NETWORK_ACCURACY_NODE_H

#include "network/runtime/runtime.h"

#include "onnx.pb-c.h"

bool node_is_standard(const Onnx__NodeProto *node);                   // as opposed to a vendor's
bool node_is(const Onnx__NodeProto *node, const char *op);            // that standard operator
bool node_among(const Onnx__NodeProto *node, const char *const *ops); // ended by NULL; any vendor's

const Onnx__AttributeProto *node_attribute(const Onnx__NodeProto *node, const char *name);
int64_t node_integer(const Onnx__NodeProto *node, const char *name, int64_t otherwise);

// Opens a session that runs the node, in fp32 where it asks for halves. The session has its names
// already, and `inputs` has a value for each of its inputs.
bool node_open(const Onnx__ModelProto *whole, const Onnx__NodeProto *node, Value *const *inputs,
               RuntimeSession *session, Error *error);

#endif
