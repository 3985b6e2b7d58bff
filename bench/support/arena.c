#include "support/arena.h"

#include "support/unicode.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Chunk {
    struct Chunk *previous;
    size_t used, size;
    alignas(max_align_t) char bytes[];
} Chunk;

void *arena_take(Arena *arena, size_t count, size_t size) {
    if (count > SIZE_MAX / 2 / size) {
        error_set(&arena->failure, STATUS_OUT_OF_MEMORY, "the report is too large");
        return NULL;
    }
    const size_t bytes = round_up(count * size, alignof(max_align_t));
    Chunk *chunk = arena->chunk;
    if (!chunk || bytes > chunk->size - chunk->used) {
        const size_t capacity = max_size(bytes, MIB);
        chunk = allocate(1, sizeof *chunk + capacity, &arena->failure);
        if (!chunk) {
            return NULL;
        }
        chunk->previous = arena->chunk;
        chunk->size = capacity;
        arena->chunk = chunk;
    }
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

const char *arena_text_list(Arena *arena, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);

    char *text = arena_take(arena, length < 0 ? SIZE_MAX : (size_t)length + 1, 1);
    if (!text) {
        return "";
    }
    vsnprintf(text, (size_t)length + 1, format, arguments);
    unicode_clean(text);
    return text;
}

const char *arena_text(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_text_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

bool arena_check(const Arena *arena, Error *error) {
    return arena->failure.status == STATUS_OK ||
           fail_as(error, arena->failure.status, "cannot make the report: %s",
                   arena->failure.message);
}

void arena_free(Arena *arena) {
    while (arena->chunk) {
        Chunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
}
