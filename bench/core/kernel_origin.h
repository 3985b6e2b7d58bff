// The `algorithm` of our GPU kernels ends in how the kernel was chosen: "tiles ... (tuned)".
#ifndef CORE_KERNEL_ORIGIN_H
#define CORE_KERNEL_ORIGIN_H

#include <stddef.h>

typedef enum {
    ORIGIN_DEFAULT,
    ORIGIN_TUNED,
    ORIGIN_PARTLY_TUNED, // time ran out, or a candidate failed
    ORIGIN_REPEATED,
    ORIGIN_COUNT
} ChoiceOrigin;

void algorithm_append_origin(char *algorithm, size_t size, ChoiceOrigin origin);
size_t algorithm_length_without_origin(const char *algorithm);

#endif
