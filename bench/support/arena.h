// Memory that lives as long as one report. The first refusal is remembered and checked once, at
// the end, so that the code that builds a document reads as the document does.
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "support/error.h"

#include <stdarg.h>

typedef struct {
    struct Chunk *chunk;
    Error failure;
} Arena;

void *arena_take(Arena *arena, size_t count, size_t size); // zeroed, or NULL

// One line of valid UTF-8, whatever went in (see unicode_clean); "" where memory ran out.
const char *arena_text(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
const char *arena_text_list(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

bool arena_check(const Arena *arena, Error *error);
void arena_free(Arena *arena);

#endif
