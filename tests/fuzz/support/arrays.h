// What holds for every array that a reader gives.
#ifndef TESTS_FUZZ_SUPPORT_ARRAYS_H
#define TESTS_FUZZ_SUPPORT_ARRAYS_H

#include "input/arrays/array.h"

// `error` is the reader's refusal, or NULL. Frees the array.
void require_array(Array *array, const Error *error);

#endif
