#include "run/selection.h"

#include "support/text.h"

static bool names_contain(const NameList *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (strcmp(names->items[i], name) == 0) {
            return true;
        }
    }
    return false;
}

bool names_add(NameList *names, const char *name) {
    if (!names_contain(names, name) && names->count < MOST_NAMES) {
        text_copy(names->items[names->count++], sizeof names->items[0], name);
    }
    return names_contain(names, name);
}

bool names_admit(const NameList *names, const char *name) {
    return names->count == 0 || names_contain(names, name);
}

bool device_id_is_of(const char *id, const char *backend) {
    return strncmp(id, backend, strlen(backend)) == 0 && id[strlen(backend)] == ':';
}

bool selection_admits_backend(const Selection *selection, const char *backend) {
    bool has_device = selection->devices.count == 0;
    for (size_t i = 0; i < selection->devices.count; i++) {
        has_device |= device_id_is_of(selection->devices.items[i], backend);
    }
    return has_device && names_admit(&selection->backends, backend);
}
