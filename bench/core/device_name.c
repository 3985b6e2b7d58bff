#include "core/device_name.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>

// In the order in which Mesa writes them.
static const struct {
    const char *start;
    bool is_numbered;
    const char *ends; // any of these characters ends it
} version_kinds[] = {
    {"Vulkan ", true, "("},
    {"LLVM ", true, ",)"},
    {"ACO,", false, ","},
    {"DRM ", true, ")"}, // with the kernel's release
};

static char *find_version(char *name, size_t kind) {
    const char *start = version_kinds[kind].start;
    for (char *at = name; (at = strstr(at, start)); at++) {
        if (at > name && strchr(" (", at[-1]) &&
            (!version_kinds[kind].is_numbered || isdigit((unsigned char)at[strlen(start)]))) {
            return at;
        }
    }
    return NULL;
}

// Also removes the comma, or the brackets, that would be left over.
static void remove_item(const char *name, char *first, const char *end) {
    if (strncmp(end, ", ", 2) == 0) {
        end += 2;
    } else if (first - name >= 2 && strncmp(first - 2, ", ", 2) == 0) {
        first -= 2;
    } else if (first - name >= 2 && strncmp(first - 2, " (", 2) == 0) {
        first -= 2;
        end += *end == ')';
    }
    // A long kernel release may have pushed the closing bracket out of the driver's buffer.
    const char *rest = *end || *first != ',' ? end : ")";
    memmove(first, rest, strlen(rest) + 1);
}

void device_name_move_versions(char *name, char *driver, size_t driver_size) {
    for (size_t kind = 0; kind < COUNT_OF(version_kinds); kind++) {
        char *first = find_version(name, kind);
        if (first) {
            const size_t length = strcspn(first, version_kinds[kind].ends);
            text_append(driver, driver_size, ", %.*s", (int)length, first);
            remove_item(name, first, first + length);
        }
    }
    // ROCm adds the chip's settings: "gfx906:sramecc+:xnack-".
    char *settings = strncmp(name, "gfx", strlen("gfx")) == 0 ? strchr(name, ':') : NULL;
    if (settings) {
        text_append(driver, driver_size, ", %s", settings + 1);
        *settings = '\0';
    }
}

bool device_name_adds_chip(const char *name, const char *board) {
    const size_t length = strlen(board);
    if (strncmp(name, board, length) != 0 || strncmp(name + length, " (", 2) != 0) {
        return false;
    }
    const char *chip = name + length + 2;
    return strcmp(chip + strcspn(chip, " ,)"), ")") == 0;
}

bool device_name_fits(const char *name, const char *stored) {
    return strcmp(name, stored) == 0 || device_name_adds_chip(name, stored);
}
