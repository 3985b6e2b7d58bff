// The dimensions that an ONNX file leaves open.
#ifndef NETWORK_ONNX_SYMBOLS_H
#define NETWORK_ONNX_SYMBOLS_H

#include "network/onnx/message.h"

enum {
    MOST_SYMBOLS = 500
};

typedef struct {
    const char *name; // the file's own, or else "input:axis"
    size_t value;
    const char *set_by; // NULL while it is unset
    bool is_unnamed;
    bool comes_first;    // in an input of several dimensions
    bool first_of_three; // where frameworks put either the batch or a sequence's length
    bool may_be_length;  // see batch_may_be_length
    bool is_batch;
    bool is_assumed; // to be the batch, or to have the batch's size
} Symbol;

typedef struct {
    Symbol all[MOST_SYMBOLS];
    size_t count;
    BatchGuess guess;
} Symbols;

Symbol *symbols_find(Symbols *symbols, const char *name); // or NULL

// Refuses a second value that differs.
bool symbol_set(Symbol *symbol, size_t value, const char *set_by, Error *error);

// Sets the batch where nothing else has, and then sums such as "past + 1". Names what is left.
bool symbols_complete(Symbols *symbols, const NetworkSizing *sizing, Error *error);

// "height, width", for messages.
void symbols_list(const Symbols *symbols, char *text, size_t size);

// ---- What the file declares about a tensor ----

ElementType declared_type(const Onnx__ValueInfoProto *declared);
const Onnx__TensorShapeProto *declared_shape(const Onnx__ValueInfoProto *declared); // or NULL

// False unless every size is a number, or a symbol that is set.
bool declared_dims(const Onnx__ValueInfoProto *declared, Symbols *symbols, Dims *dims);

#endif
