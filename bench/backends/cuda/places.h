// The folders where CUDA's libraries may be, in the order in which they are tried.
#ifndef BACKENDS_CUDA_PLACES_H
#define BACKENDS_CUDA_PLACES_H

#include "support/error.h"

// An empty name stands for the system's loader.
typedef struct {
    char **folders;
    size_t count;
} Places;

// FP16BENCH_CUDA_PATH, which replaces all the usual places; NULL where it is unset or empty.
const char *places_chosen(void);

// Free them after a failure too.
bool places_of_toolkit(Places *places, Error *error);
bool places_of_driver(Places *places, Error *error);
void places_free(Places *places);

// Writes `text` so that glob takes it literally, and then `pattern`.
void places_pattern(char *buffer, size_t size, const char *text, const char *pattern);

#endif
