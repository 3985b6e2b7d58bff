// An ONNX file's protobuf messages: unpacking them, and what they say.
#ifndef NETWORK_ONNX_MESSAGE_H
#define NETWORK_ONNX_MESSAGE_H

#include "core/format.h"
#include "network/network.h"

#include "onnx.pb-c.h"

enum {
    ONNX_LOCATION_EXTERNAL = 1
};

// Sets the network's `message`, which has a graph.
bool onnx_unpack(Network *network, Error *error);

// Maps every file of external data and refuses a type that is not known here, also in the branches
// and functions that these inputs never reach.
bool onnx_check_tensors(Network *network, Error *error);

// A stored tensor with its dense `data`, wherever the file keeps that; it lasts as long as the
// network. Strings and rounded tensors have none.
bool onnx_read_tensor(Network *network, const Onnx__TensorProto *stored, Tensor *tensor,
                      Error *error);

// A sparse tensor with its zeros, until network_free; NULL on failure.
Onnx__TensorProto *onnx_densify(Network *network, const Onnx__SparseTensorProto *sparse,
                                Error *error);

// A tensor of fp32, rounded to a narrower format only when it is read.
typedef struct {
    Onnx__TensorProto message;
    const Onnx__TensorProto *source;
    Format format;
} RoundedTensor;

RoundedTensor onnx_round_tensor(const Onnx__TensorProto *source, Format format);
const RoundedTensor *onnx_rounded(const Onnx__TensorProto *stored); // NULL for one of the file's

static inline const Onnx__TensorProto *onnx_unconverted(const Onnx__TensorProto *stored) {
    return onnx_rounded(stored) ? onnx_rounded(stored)->source : stored;
}

// Some values of any tensor of reals. In a rounded one, those beyond the range become its ends. A
// single number does not become zero either, since it is likely to guard a division.
bool onnx_read_reals(Network *network, const Onnx__TensorProto *stored, size_t first, size_t count,
                     float *values, Error *error);

ElementType element_type_of_format(Format format);

// Gives a tensor the sizes that the file lists, unless they are impossible.
bool onnx_read_dims(const int64_t *sizes, size_t rank, Tensor *tensor, Error *error);

typedef struct {
    const ProtobufCMessage *const *all;
    size_t count;
} InnerMessages;

// Those in one field; none where the field holds something else.
InnerMessages onnx_inner_messages(const ProtobufCMessage *message,
                                  const ProtobufCFieldDescriptor *field);

// Calls `visit` on a message and on every one inside it, until that fails.
typedef bool OnnxVisitor(void *context, const ProtobufCMessage *message, Error *error);
bool onnx_visit(const ProtobufCMessage *message, OnnxVisitor *visit, void *context, Error *error);

// An absent string is an empty one.
static inline const char *or_empty(const char *text) {
    return text ? text : "";
}

static inline const Onnx__ModelProto *onnx_model(const Network *network) {
    return network->message;
}

int64_t standard_opset(Onnx__OperatorSetIdProto *const *imports, size_t count, int64_t otherwise);
bool domain_is_standard(const char *domain); // as opposed to a vendor's

// `operators` has spaces between them. The first takes any vendor's, the second none.
bool node_among(const Onnx__NodeProto *node, const char *operators);
bool node_is(const Onnx__NodeProto *node, const char *operators);

// The function of the file that the node calls, or NULL.
const Onnx__FunctionProto *node_function(const Onnx__ModelProto *model,
                                         const Onnx__NodeProto *node);

const char *node_name(const Onnx__NodeProto *node); // for messages

// NULL where there is none.
const Onnx__AttributeProto *attribute_among(Onnx__AttributeProto *const *attributes, size_t count,
                                            const char *name);
const Onnx__AttributeProto *node_attribute(const Onnx__NodeProto *node, const char *name);
int64_t node_integer(const Onnx__NodeProto *node, const char *name, int64_t otherwise);

// What the file declares about a tensor. Never NULL, but empty for anything else.
const Onnx__TypeProto__Tensor *declared_tensor(const Onnx__ValueInfoProto *declared);

#endif
