// Memory that lives as long as one report. The first refusal is remembered and checked once, at
// the end, so that the code that builds a document reads as the document does.
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "support/error.h"

#include <stdarg.h>

typedef struct {
    struct Chunk *chunk;
    Error failure;
} Pool;

void *pool_take(Pool *pool, size_t count, size_t size); // zeroed, or NULL

// One line of valid UTF-8, whatever went in (see unicode_clean); "" where memory ran out.
const char *pool_text(Pool *pool, const char *format, ...) PRINTF_LIKE(2);
const char *pool_text_list(Pool *pool, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

bool pool_check(const Pool *pool, Error *error);
void pool_free(Pool *pool);

#endif
