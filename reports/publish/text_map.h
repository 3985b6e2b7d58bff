// Texts that are looked up in any case, or exactly. It lives as long as its arena.
#ifndef REPORTS_PUBLISH_TEXT_MAP_H
#define REPORTS_PUBLISH_TEXT_MAP_H

#include "support/arena.h"

// Start with all zeros but the arena and, if wanted, `ignores_case`.
typedef struct {
    Arena *arena;
    bool ignores_case;
    struct TextPair **buckets;
    size_t count;
    size_t longest; // key
} TextMap;

const char *text_map_get(const TextMap *map, const char *key, size_t length); // or NULL

// It borrows both. A key keeps its first value.
void text_map_put(TextMap *map, const char *key, size_t length, const char *value);

#endif
