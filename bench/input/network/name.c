#include "input/network/name.h"

#include <string.h>

enum {
    END_BYTES = 4096
};

HashedName network_name(const Network *network) {
    HashedName name = hashed_name(network->path, network->bytes, network->size);
    for (size_t i = 0; i < network->tensor_count; i++) {
        const Tensor *tensor = &network->tensors[i];
        if (!tensor->is_external) {
            continue;
        }
        const char *data = tensor->data;
        const size_t end = min_size(tensor_bytes(tensor), END_BYTES);
        char chain[HASH_DIGITS + 2 * END_BYTES];
        memcpy(chain, strrchr(name.text, '#') + 1, HASH_DIGITS);
        memcpy(chain + HASH_DIGITS, data, end);
        memcpy(chain + HASH_DIGITS + end, data + tensor_bytes(tensor) - end, end);
        name = hashed_name(network->path, chain, HASH_DIGITS + 2 * end);
    }
    return name;
}
