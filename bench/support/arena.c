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

void *pool_take(Pool *pool, size_t count, size_t size) {
    if (count > SIZE_MAX / 2 / size) {
        error_set(&pool->failure, STATUS_OUT_OF_MEMORY, "the report is too large");
        return NULL;
    }
    const size_t bytes = round_up(count * size, alignof(max_align_t));
    Chunk *chunk = pool->chunk;
    if (!chunk || bytes > chunk->size - chunk->used) {
        const size_t capacity = max_size(bytes, MIB);
        chunk = allocate(1, sizeof *chunk + capacity, &pool->failure);
        if (!chunk) {
            return NULL;
        }
        chunk->previous = pool->chunk;
        chunk->size = capacity;
        pool->chunk = chunk;
    }
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

const char *pool_text_list(Pool *pool, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    const int length = vsnprintf(NULL, 0, format, copy);
    va_end(copy);

    char *text = pool_take(pool, length < 0 ? SIZE_MAX : (size_t)length + 1, 1);
    if (!text) {
        return "";
    }
    vsnprintf(text, (size_t)length + 1, format, arguments);
    unicode_clean(text);
    return text;
}

const char *pool_text(Pool *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = pool_text_list(pool, format, arguments);
    va_end(arguments);
    return text;
}

bool pool_check(const Pool *pool, Error *error) {
    return pool->failure.status == STATUS_OK ||
           fail_as(error, pool->failure.status, "cannot make the report: %s",
                   pool->failure.message);
}

void pool_free(Pool *pool) {
    while (pool->chunk) {
        Chunk *previous = pool->chunk->previous;
        free(pool->chunk);
        pool->chunk = previous;
    }
}
