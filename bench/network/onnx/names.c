#include "network/onnx/names.h"

#include <stdio.h>

typedef struct NameEntry {
    const char *name;
    size_t index;
    size_t repeats; // how many numbers have been tried after it
} NameEntry;

// Where the name is, or would go. The hash is FNV-1a.
static NameEntry *place_of(const NameTable *table, const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (const char *at = name; *at; at++) {
        hash = (hash ^ (unsigned char)*at) * 0x100000001b3U;
    }
    size_t at = (size_t)(hash ^ hash >> 32) % table->capacity;
    while (table->entries[at].name && strcmp(table->entries[at].name, name) != 0) {
        at = (at + 1) % table->capacity;
    }
    return &table->entries[at];
}

static NameEntry *entry_of(const NameTable *table, const char *name) {
    NameEntry *entry = table->count > 0 && name ? place_of(table, name) : NULL;
    return entry && entry->name ? entry : NULL;
}

size_t names_find(const NameTable *table, const char *name) {
    const NameEntry *entry = entry_of(table, name);
    return entry ? entry->index : NO_INDEX;
}

static bool make_room(NameTable *table, Arena *arena) {
    if (2 * table->count < table->capacity) {
        return true;
    }
    NameTable larger = {.count = table->count, .capacity = max_size(64, 2 * table->capacity)};
    if (!(larger.entries = arena_take(arena, larger.capacity, sizeof(NameEntry)))) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].name) {
            *place_of(&larger, table->entries[i].name) = table->entries[i];
        }
    }
    *table = larger;
    return true;
}

bool names_set(NameTable *table, Arena *arena, const char *name, size_t index) {
    if (!make_room(table, arena)) {
        return false;
    }
    NameEntry *entry = place_of(table, name);
    table->count += !entry->name;
    entry->name = name;
    entry->index = index;
    return true;
}

char *names_add_new(NameTable *table, Arena *arena, const char *first, const char *second,
                    size_t index) {
    const size_t length = strlen(first) + strlen(second);
    const size_t number_bytes = sizeof "_18446744073709551615";
    char *name = arena_take(arena, length + number_bytes, 1);
    if (!name) {
        return NULL;
    }
    snprintf(name, length + 1, "%s%s", first, second);
    for (NameEntry *plain = entry_of(table, name); entry_of(table, name); plain->repeats++) {
        snprintf(name + length, number_bytes, "_%zu", plain->repeats + 2);
    }
    return names_set(table, arena, name, index) ? name : NULL;
}
