// Numbers and names as people type them.
#ifndef SUPPORT_PARSE_H
#define SUPPORT_PARSE_H

#include "support/error.h"

#include <stdint.h>

// Both take the whole string or nothing. `what` names the value in the message.
bool text_to_whole(const char *text, const char *what, uint64_t least, uint64_t *value,
                   Error *error);
bool text_to_real(const char *text, const char *what, double *value, Error *error);

const char *text_nearest(const char *text, const char *const *names, size_t count);

// Finds a name in any case. The error for an unknown one names the nearest.
bool text_choose(const char *text, const char *what, const char *const *names, size_t count,
                 size_t *index, Error *error);

#endif
