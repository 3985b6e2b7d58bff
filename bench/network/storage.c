// The memory and the files that last as long as a network.
#include "network/network.h"
#include "support/text.h"
#include "support/unicode.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Handed out piece by piece, and freed at once.
struct Block {
    Block *next;
    size_t size, used;
    max_align_t memory[];
};

enum {
    BLOCK_BYTES = 64 * 1024
};

// A small file must not be able to unfold into all the machine's memory.
static size_t most_memory(const Network *network) {
    return 10 * network->size + 256 * MIB;
}

static Block *add_block(Block **place, size_t bytes, Error *error) {
    Block *block = allocate(1, sizeof *block + bytes, error);
    if (block) {
        block->next = *place;
        block->size = bytes;
        *place = block;
    }
    return block;
}

void *network_allocate(Network *network, size_t count, size_t size, Error *error) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > most_memory(network) ||
        (network->allocated += bytes) > most_memory(network)) {
        error_set(error, STATUS_ERROR, "reading it would take more than %s of memory",
                  text_bytes((double)most_memory(network)).text);
        return NULL;
    }
    bytes = round_up(bytes, _Alignof(max_align_t));
    Block *block = network->blocks;
    if (!block || block->size - block->used < bytes) {
        // A large piece gets a block of its own, behind the one that is being filled.
        block = block && bytes > BLOCK_BYTES / 8
                    ? add_block(&block->next, bytes, error)
                    : add_block(&network->blocks, max_size(bytes, BLOCK_BYTES), error);
    }
    if (!block) {
        return NULL;
    }
    block->used += bytes;
    return (char *)block->memory + block->used - bytes;
}

const char *network_text(Network *network, const char *text, size_t length, Error *error) {
    char *copy = network_allocate(network, length + 1, 1, error);
    return copy ? memcpy(copy, text, length) : NULL;
}

const char *network_label(Network *network, const char *text, Error *error) {
    char label[MOST_NAME_BYTES + 1];
    text_copy(label, sizeof label, text);
    unicode_clean(label);
    return network_text(network, label, strlen(label), error);
}

bool network_remark(Network *network, Error *error, const char *format, ...) {
    char text[MOST_NAME_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    unicode_clean(text);
    NetworkRemark **place = &network->remarks;
    for (; *place; place = &(*place)->next) {
        if (strcmp((*place)->text, text) == 0) {
            return true;
        }
    }
    const char *kept = network_text(network, text, strlen(text), error);
    *place = kept ? network_allocate(network, 1, sizeof **place, error) : NULL;
    if (*place) {
        (*place)->text = kept;
    }
    return *place != NULL;
}

bool network_map(Network *network, const char *path, MappedFile *file, Error *error) {
    Mapping *mapping = network->mappings;
    while (mapping && strcmp(mapping->path, path) != 0) {
        mapping = mapping->next;
    }
    if (!mapping) {
        if (!(mapping = network_allocate(network, 1, sizeof *mapping, error)) ||
            !(mapping->path = network_text(network, path, strlen(path), error)) ||
            !file_map(path, UINT64_MAX, &mapping->file, error)) {
            return false;
        }
        mapping->next = network->mappings;
        network->mappings = mapping;
    }
    *file = mapping->file;
    return true;
}

HashedName network_name(const Network *network) {
    HashedName name = hashed_name(network->path, network->bytes, network->size);
    for (const Mapping *mapping = network->mappings; mapping; mapping = mapping->next) {
        if (mapping->file.bytes == network->bytes) {
            continue;
        }
        const HashedName data = hashed_name("", mapping->file.bytes, mapping->file.size);
        char chain[2 * HASH_DIGITS];
        memcpy(chain, strrchr(name.text, '#') + 1, HASH_DIGITS);
        memcpy(chain + HASH_DIGITS, data.text + 1, HASH_DIGITS);
        name = hashed_name(network->path, chain, sizeof chain);
    }
    return name;
}

void network_free(Network *network) {
    for (Mapping *mapping = network->mappings; mapping; mapping = mapping->next) {
        file_unmap(&mapping->file);
    }
    while (network->blocks) {
        Block *block = network->blocks;
        network->blocks = block->next;
        free(block);
    }
    free(network->nodes);
    free(network->tensors);
    free(network->layers);
    *network = (Network){.path = NULL};
}
