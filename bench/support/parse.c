#include "support/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

bool text_to_whole(const char *text, const char *what, uint64_t least, uint64_t *value,
                   Error *error) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    // Data frames write a whole number as "1024.0". "1.000" may mean a thousand, so it is refused.
    const bool whole = isdigit((unsigned char)text[0]) && (*end == '\0' || strcmp(end, ".0") == 0);
    if (!whole || *value < least) {
        return fail(error, "%s must be a whole number from %" PRIu64 " up, not '%.60s'", what,
                    least, text);
    }
    return errno != ERANGE || fail(error, "%s is too large: %.60s", what, text);
}

bool text_to_real(const char *text, const char *what, double *value, Error *error) {
    char *end = NULL;
    *value = strtod(text, &end);
    if (end == text || *end != '\0' || !isfinite(*value)) {
        return fail(error, "%s must be a finite number, not '%.60s'", what, text);
    }
    return true;
}

// Levenshtein's distance, ignoring case. Names are short, so longer text is cut.
static size_t edit_distance(const char *typed, const char *name) {
    enum {
        LONGEST = 64
    };
    const size_t length = strnlen(typed, LONGEST);
    size_t costs[LONGEST + 1];
    for (size_t i = 0; i <= length; i++) {
        costs[i] = i;
    }
    for (; *name; name++) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i <= length; i++) {
            const bool differ = strncasecmp(&typed[i - 1], name, 1) != 0;
            const size_t cost = min_size(diagonal + differ, min_size(costs[i], costs[i - 1]) + 1);
            diagonal = costs[i];
            costs[i] = cost;
        }
    }
    return costs[length];
}

const char *text_nearest(const char *text, const char *const *names, size_t count) {
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        // The start of a name is more likely an abbreviation than a slip for a shorter name.
        const bool abbreviates = strncasecmp(text, names[i], strlen(text)) == 0;
        const size_t distance = abbreviates ? 0 : edit_distance(text, names[i]);
        if (distance < least) {
            least = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

bool text_choose(const char *text, const char *what, const char *const *names, size_t count,
                 size_t *index, Error *error) {
    for (*index = 0; *index < count; ++*index) {
        if (strcasecmp(text, names[*index]) == 0) {
            return true;
        }
    }
    return fail(error, "unknown %s '%.60s'; the nearest is '%s'", what, text,
                text_nearest(text, names, count));
}
