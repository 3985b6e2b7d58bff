// A case's files, read into the operand store.
#ifndef INPUT_ARRAYS_OPERAND_FILES_H
#define INPUT_ARRAYS_OPERAND_FILES_H

#include "input/arrays/array.h"
#include "input/arrays/operand_spec.h"
#include "input/hashed_file.h"
#include "input/notes.h"

typedef struct {
    HashedName name;
    ArrayText dimensions;
    StoredOperand stored;
    double largest;    // in magnitude, before rounding to fp32
    uint64_t vanished; // values that are not zero, and round to zero even in fp32
} OperandFile;

typedef struct {
    Shape shape;
    size_t count;
    OperandFile files[MOST_OPERANDS];
} OperandFiles;

// Refuses a file that does not have the hash that the spec gives.
bool operand_files_load(const OperandSpec *spec, OperandFiles *loaded, Notes *notes, Error *error);

// Fails where fp32 cannot hold the values once they are multiplied by `scale`.
bool operand_files_fit(const OperandFiles *loaded, double scale, Error *error);

#endif
