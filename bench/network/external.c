#include "network/external.h"

#include "support/text.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool lies_under(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || length == 1);
}

static bool climbs(const char *location) {
    for (const char *at = location; (at = strstr(at, "..")); at += 2) {
        if ((at == location || at[-1] == '/') && (at[2] == '/' || at[2] == '\0')) {
            return true;
        }
    }
    return false;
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
    if (location[0] != '/' && !climbs(location)) {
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

bool external_map(Network *network, const char *location, MappedFile *file, Error *error) {
    char path[PATH_MAX];
    return find_beside(network->path, location, path, error) &&
           network_map(network, path, file, error);
}

bool external_place(Tensor *tensor, const char *location, MappedFile file, uint64_t offset,
                    uint64_t length, Error *error) {
    const size_t bytes = tensor_bytes(tensor);
    if (length < bytes || offset > file.size || file.size - offset < bytes) {
        return fail(error, "its external data '%.200s' is too short for tensor '%.100s'", location,
                    tensor->name);
    }
    tensor->data = file.bytes + offset;
    return true;
}
