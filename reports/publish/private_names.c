#include "reports/publish/private_names.h"

#include "support/text.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

// As names, these identify nobody; and other text needs them as words.
static const char common_words[] =
    "root user users admin guest nobody public shared default runner build builder ci test tests "
    "dev app data home host localhost node worker server master main login linux ubuntu debian "
    "fedora centos arch docker gpu cpu cuda opencl nvidia amd intel arm tesla jetson pascal volta "
    "turing ampere quick model network tensor kernel driver device memory run bench benchmark "
    "fp16bench fp16 fp32 half gemm conv qr max will";

static bool is_letter(char character) {
    return isalnum((unsigned char)character) || (unsigned char)character >= 0x80;
}

static void add_word(PrivateNames *names, const char *name, size_t length,
                     const char *replacement) {
    Word word;
    text_format(word.text, sizeof word.text, "%.*s", (int)length, name);
    if (length > 1 && strspn(name, "0123456789") < length &&
        !text_is_among(word.text, common_words) &&
        !text_map_get(&names->device_words, name, length)) {
        text_map_put(&names->words, name, length, replacement);
    }
}

// By its whole name, and without its domain.
static void add_host_words(PrivateNames *names, const char *host, const char *replacement) {
    add_word(names, host, strlen(host), replacement);
    add_word(names, host, strcspn(host, "."), replacement);
}

static void add_host(PrivateNames *names, const char *host) {
    if (*host && !text_map_get(&names->hosts, host, strlen(host))) {
        const char *number = arena_text(names->hosts.arena, "host %zu", names->hosts.count + 1);
        text_map_put(&names->hosts, host, strlen(host), number);
        add_host_words(names, host, number);
    }
}

static void add_device_words(PrivateNames *names, const char *device) {
    while (*device) {
        const size_t length = strcspn(device, " -()");
        text_map_put(&names->device_words, device, length, "");
        device += max_size(length, 1);
    }
}

static void add_this_machine(PrivateNames *names) {
    struct utsname system;
    if (uname(&system) == 0) {
        add_host_words(names, arena_text(names->words.arena, "%s", system.nodename), "this host");
    }
    const struct passwd *account = getpwuid(getuid());
    const char *home = getenv("HOME");
    const char *const users[] = {account ? account->pw_name : NULL, getenv("USER"),
                                 getenv("LOGNAME"), home ? file_base_name(home) : NULL};
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        const char *user = arena_text(names->words.arena, "%s", users[i] ? users[i] : "");
        add_word(names, user, strlen(user), "user");
    }
}

PrivateNames private_names_of(Arena *arena, const Row *rows, size_t count) {
    PrivateNames names = {.hosts = {.arena = arena},
                          .words = {.arena = arena, .ignores_case = true},
                          .device_words = {.arena = arena, .ignores_case = true}};
    for (size_t i = 0; i < count; i++) {
        add_device_words(&names, rows[i].device);
    }
    // A report shows only the hosts of measured rows, so those get the first numbers.
    for (Source source = 0; source < SOURCE_COUNT; source++) {
        for (size_t i = 0; i < count; i++) {
            add_host(&names, rows[i].source == source ? rows[i].host : "");
        }
    }
    add_this_machine(&names);
    return names;
}

void private_names_learn(PrivateNames *names, const char *text) {
    static const char *const homes[] = {"home/", "Users/", "Users\\"};
    for (size_t i = 0; i < COUNT_OF(homes); i++) {
        for (const char *at = text; (at = strstr(at, homes[i]));) {
            const bool is_whole_word = at == text || !is_letter(at[-1]);
            at += strlen(homes[i]);
            if (!is_whole_word) {
                continue;
            }
            const size_t length = strcspn(at, "/\\:;,\")");
            const bool is_folder = at[length] == '/' || at[length] == '\\';
            add_word(names, at, is_folder ? length : min_size(length, strcspn(at, " '")), "user");
        }
    }
}

const char *private_names_host(const PrivateNames *names, const char *host) {
    const char *replacement = text_map_get(&names->hosts, host, strlen(host));
    return replacement ? replacement : "";
}

// The longest name that the text starts with, as whole words.
static const char *find_name(const PrivateNames *names, const char *text, size_t *length) {
    for (*length = strnlen(text, names->words.longest); *length > 0; --*length) {
        const char *replacement =
            is_letter(text[*length]) ? NULL : text_map_get(&names->words, text, *length);
        if (replacement) {
            return replacement;
        }
    }
    return NULL;
}

const char *private_names_replace(const PrivateNames *names, const char *text) {
    const char *done = "";
    const char *rest = text;
    for (const char *at = text; *at;) {
        size_t length = 0;
        const char *replacement =
            at > text && is_letter(at[-1]) ? NULL : find_name(names, at, &length);
        if (replacement) {
            done = arena_text(names->words.arena, "%s%.*s%s", done, (int)(at - rest), rest,
                              replacement);
            rest = at + length;
        }
        at += max_size(length, 1);
    }
    return rest == text ? text : arena_text(names->words.arena, "%s%s", done, rest);
}
