// The folders where CUDA's libraries may be, in the order in which they are tried.
#ifndef BACKENDS_CUDA_SEARCH_PATH_H
#define BACKENDS_CUDA_SEARCH_PATH_H

#include "support/error.h"

// An empty name stands for the system's loader.
typedef struct {
    char **folders;
    size_t count;
} SearchPath;

// FP16BENCH_CUDA_PATH, which replaces all the usual folders; NULL where it is unset or empty.
const char *search_path_override(void);

// Free it after a failure too.
bool search_path_of_toolkit(SearchPath *search_path, Error *error);
bool search_path_of_driver(SearchPath *search_path, Error *error);
void search_path_free(SearchPath *search_path);

#endif
