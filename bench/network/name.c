#include "network/name.h"

#include <string.h>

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
