#include "core/shapes/sizes.h"

#include "support/parse.h"
#include "support/text.h"

bool size_check(size_t elements, Error *error) {
    return elements <= MOST_ELEMENTS ||
           fail(error, "the size overflows: an operand may have at most 2^56 elements");
}

size_t sizes_count(const char *text) {
    size_t count = 1;
    for (; *text; text++) {
        count += *text == 'x';
    }
    return count;
}

bool size_parse(char *text, const char *name, size_t least, size_t *size, Error *error) {
    uint64_t value = 0;
    const bool parsed = text_to_whole(text_trim(text), name, least, &value, error);
    *size = value;
    return parsed;
}

bool sizes_parse(char **rest, size_t *const *sizes, size_t count, Error *error) {
    static const char *const names[] = {"m", "n", "k"};
    char *dimensions = strsep(rest, ":");
    if (sizes_count(dimensions) != count) {
        return fail(error, "expected %s", count == 3 ? "MxNxK, as in 1024x16x512" : "MxN");
    }
    for (size_t i = 0; i < count && i < COUNT_OF(names); i++) {
        if (!size_parse(strsep(&dimensions, "x"), names[i], 1, sizes[i], error)) {
            return false;
        }
    }
    return true;
}
