// Which types ONNX's operators take and give, as its schemas have them from operator set 7 on.
#ifndef NETWORK_CONVERT_OPERATORS_H
#define NETWORK_CONVERT_OPERATORS_H

#include "network/onnx/message.h"

enum {
    OLDEST_OPSET = 7,
    BF16_OPSET = 13,
    BF16_CONV_OPSET = 22,
    NEWEST_OPSET = 29,
    NO_OPSET = 255
};

typedef enum {
    OPERATOR_COMPUTES,
    OPERATOR_COMPARES,
    OPERATOR_MOVES,
    OPERATOR_INSPECTS, // gives what one input's values decide, whatever their type
    OPERATOR_MEASURES, // reads only sizes
    OPERATOR_GENERATES,
    OPERATOR_SPECIAL // a constant, a cast, or one with a subgraph
} OperatorKind;

// Inputs and outputs have a letter each, and the last letter stands for any further ones.
//   a b c   a type variable: in a converted node, all that are fp32 go to half together
//   -       an input that stays as it is; an output that is not real
//   F       an output that is always fp32
//   s e     a sequence or an optional of `a`; an element of one
//   t       the type that an attribute names, or else `a`, or else fp32
typedef struct {
    const char *operators;
    const char *inputs, *outputs;
    OperatorKind kind;
    unsigned char fp16_since, bf16_since; // operator sets
} OperatorTypes;

extern const OperatorTypes operator_types[];
extern const size_t operator_type_count;

const OperatorTypes *operator_types_of(const Onnx__NodeProto *node); // NULL where it is not known
bool operator_has_format(const OperatorTypes *types, Format format, int64_t opset);

static inline char operator_letter(const char *letters, size_t position) {
    return letters[min_size(position, strlen(letters) - 1)];
}

#endif
