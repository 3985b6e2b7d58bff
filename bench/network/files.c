// The files that a network is read from: its own, and those beside it that hold its weights.
#include "network/network.h"
#include "support/text.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/mman.h>

bool network_map(Network *network, const char *path, MappedFile *file, Error *error) {
    NetworkFile *known = network->files;
    while (known && strcmp(known->path, path) != 0) {
        known = known->next;
    }
    if (!known) {
        if (!(known = network_allocate(network, 1, sizeof *known, error)) ||
            !(known->path = network_text(network, path, strlen(path), error)) ||
            !file_map(path, UINT64_MAX, &known->file, error)) {
            return false;
        }
        known->next = network->files;
        network->files = known;
    }
    *file = known->file;
    return true;
}

void network_release_pages(const Network *network) {
    for (const NetworkFile *each = network->files; each; each = each->next) {
        (void)madvise((void *)each->file.bytes, each->file.size, MADV_DONTNEED);
    }
}

HashedName network_name(const Network *network) {
    HashedName name = hashed_name(network->path, network->bytes, network->size);
    for (const NetworkFile *each = network->files; each; each = each->next) {
        if (each->file.bytes != network->bytes) {
            const HashedName data = hashed_name("", each->file.bytes, each->file.size);
            char chain[2 * HASH_DIGITS];
            memcpy(chain, strrchr(name.text, '#') + 1, HASH_DIGITS);
            memcpy(chain + HASH_DIGITS, data.text + 1, HASH_DIGITS);
            name = hashed_name(network->path, chain, sizeof chain);
        }
    }
    network_release_pages(network);
    return name;
}

static bool lies_under(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || length == 1);
}

// A model that is itself a link, as in a download cache, also owns the folder that it is really in.
static bool find_beside(const char *model, const char *location, char *found, Error *error) {
    char copy[PATH_MAX];
    char folder[PATH_MAX];
    char real_model[PATH_MAX];
    text_copy(copy, sizeof copy, model);
    if (!realpath(dirname(copy), folder) || !realpath(model, real_model)) {
        return fail(error, "cannot find its folder: %s", strerror(errno));
    }
    const char *real_folder = dirname(real_model);
    text_format(copy, sizeof copy, "/%s/", location);
    if (location[0] != '/' && !strstr(copy, "/../")) {
        text_format(copy, sizeof copy, "%s/%s", folder, location);
        if (!realpath(copy, found)) {
            text_format(copy, sizeof copy, "%s/%s", real_folder, location);
            if (!realpath(copy, found)) {
                return fail(error, "its external data '%.200s' is missing: %s", location,
                            strerror(errno));
            }
        }
        if (lies_under(found, folder) || lies_under(found, real_folder)) {
            return true;
        }
    }
    return fail(error, "its external data '%.200s' lies outside the model's folder", location);
}

bool network_map_external(Network *network, const char *location, MappedFile *file, Error *error) {
    char path[PATH_MAX];
    return find_beside(network->path, location, path, error) &&
           network_map(network, path, file, error);
}

bool tensor_place_external(Tensor *tensor, const char *location, MappedFile file, uint64_t offset,
                           uint64_t length, Error *error) {
    const size_t bytes = tensor_bytes(tensor);
    if (length < bytes || offset > file.size || file.size - offset < bytes) {
        return fail(error, "its external data '%.200s' is too short for tensor '%.100s'", location,
                    tensor->name);
    }
    tensor->data = file.bytes + offset;
    return true;
}
