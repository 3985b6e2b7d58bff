#include "core/kernel_origin.h"

#include "support/text.h"

void algorithm_append_origin(char *algorithm, size_t size, ChoiceOrigin origin) {
    static const char *const names[ORIGIN_COUNT] = {"default", "tuned", "partly tuned", "repeated"};
    text_append(algorithm, size, " (%s)", names[origin]);
}

// A later version may have more origins.
size_t algorithm_length_without_origin(const char *algorithm) {
    const char *origin = strrchr(algorithm, '(');
    return origin && origin > algorithm ? (size_t)(origin - 1 - algorithm) : strlen(algorithm);
}
