#include "reports/publish/text_map.h"

#include <ctype.h>
#include <strings.h>

enum {
    BUCKETS = 1 << 16
};

typedef struct TextPair {
    struct TextPair *next;
    const char *key, *value;
    size_t length;
} TextPair;

static size_t bucket_of(const char *key, size_t length) {
    size_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = 31 * hash + (size_t)tolower((unsigned char)key[i]);
    }
    return hash % BUCKETS;
}

const char *text_map_get(const TextMap *map, const char *key, size_t length) {
    const TextPair *pair = map->buckets ? map->buckets[bucket_of(key, length)] : NULL;
    for (; pair; pair = pair->next) {
        if (pair->length == length &&
            (map->ignores_case ? strncasecmp : strncmp)(pair->key, key, length) == 0) {
            return pair->value;
        }
    }
    return NULL;
}

void text_map_put(TextMap *map, const char *key, size_t length, const char *value) {
    if (text_map_get(map, key, length)) {
        return;
    }
    map->buckets =
        map->buckets ? map->buckets : arena_take(map->arena, BUCKETS, sizeof(TextPair *));
    TextPair *pair = map->buckets ? arena_take(map->arena, 1, sizeof *pair) : NULL;
    if (pair) {
        TextPair **bucket = &map->buckets[bucket_of(key, length)];
        *pair = (TextPair){*bucket, key, value, length};
        *bucket = pair;
        map->count++;
        map->longest = max_size(map->longest, length);
    }
}
