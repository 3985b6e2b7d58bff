// Rewrites an fp32 model in mixed precision. Its inputs and outputs keep their types.
//
// A node that computes is in half unless it is kept. One that only moves or compares data takes the
// type that needs the fewest casts, but never rounds a value on its way from one fp32 node, input
// or constant to another fp32 node or output. Constants beyond the format's range become its
// largest value (see onnx_read_reals).
#ifndef NETWORK_CONVERT_CONVERT_H
#define NETWORK_CONVERT_CONVERT_H

#include "core/format.h"
#include "network/onnx/flat.h"

typedef enum {
    ROLE_UNTOUCHED, // it has no fp32 values, or is a constant, or a cast that changes nothing
    ROLE_COMPUTES,  // or compares
    ROLE_MOVES,     // also a cast to fp32, a loop and a branch. Keeping one keeps its subgraphs too
    // These are in fp32 whether they are kept or not.
    ROLE_LACKS_FORMAT, // ONNX does not define the operator for the format, in this operator set
    ROLE_GENERATES,    // it draws noise or fills a table, in a type that an attribute names
    ROLE_FOREIGN,      // another vendor's operator, or one that is newer than this program
    ROLE_UNTYPED,      // it reads a value of unknown type from such an operator
    ROLE_COUNT
} NodeRole;

typedef struct {
    NodeRole role;
    // From sizes and constants alone, it makes only integers or inputs that must be fp32, such as
    // Resize's scales. Keeping it costs nothing, and sizes that no sample had cannot go wrong.
    bool computes_sizes;
} NodeTraits;

// What all conversions of a model to one format share.
typedef struct {
    const FlatModel *flat;
    Format format;
    const NodeTraits *traits; // of each of the flat model's nodes
    int64_t opset;            // of the result: bf16 may need a later one than the file has
    size_t dropped_inputs;    // weights that the file also lists as inputs, and the result does not
    struct ValueGraph *graph;
    Arena arena;
} Converter;

// Close it after a failure too. STATUS_UNSUPPORTED: this operator set cannot have the format.
bool converter_open(Converter *converter, const FlatModel *flat, Format format, Error *error);
void converter_close(Converter *converter);

// Nodes keep the flat model's names, and a tensor keeps its name in the type that it is made in.
// Added casts have new names, and casts that became needless are gone. No weight is copied: read a
// converted one with onnx_read_reals.
typedef struct {
    const Onnx__ModelProto *model;
    const bool *is_half;          // of each of the flat model's nodes
    size_t casts, constant_casts; // that were added. A runtime works the latter out once
    Arena arena;
} MixedModel;

// `keep` has an entry for each of the flat model's nodes, or is NULL. This takes time in proportion
// to the nodes, and not to the weights. Free the result after a failure too.
bool converter_rewrite(const Converter *converter, const bool *keep, MixedModel *mixed,
                       Error *error);
void mixed_model_free(MixedModel *mixed);

#endif
