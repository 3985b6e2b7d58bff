#include "support/unicode.h"

#include <utf8proc.h>

// The length of the first character, or 0 where its bytes are malformed.
static size_t decode(const char *text, utf8proc_int32_t *code) {
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, code);
    return length > 0 ? (size_t)length : 0;
}

uint32_t unicode_next(const char **text) {
    utf8proc_int32_t code = 0;
    const size_t length = decode(*text, &code);
    *text += length > 0 ? length : 1;
    return length > 0 ? (uint32_t)code : '?';
}

bool unicode_is_beyond_ascii(const char *bytes, size_t length) {
    bool is_beyond = false;
    for (size_t done = 0; done < length;) {
        utf8proc_int32_t code = 0;
        const utf8proc_ssize_t taken = utf8proc_iterate((const utf8proc_uint8_t *)bytes + done,
                                                        (utf8proc_ssize_t)(length - done), &code);
        if (taken <= 0) {
            return false;
        }
        is_beyond |= code > 0x7f && code != 0xfeff;
        done += (size_t)taken;
    }
    return is_beyond;
}

// Controls, line separators, changes of direction, and the two code points that XML forbids.
static bool is_harmful(uint32_t code) {
    return utf8proc_category((utf8proc_int32_t)code) == UTF8PROC_CATEGORY_CC ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
           code == 0xfffe || code == 0xffff;
}

static void rewrite(char *text, bool blank_harmful) {
    for (const char *rest = text; *rest;) {
        const uint32_t code = unicode_next(&rest);
        const uint32_t kept = blank_harmful && is_harmful(code) ? ' ' : code;
        text += utf8proc_encode_char((utf8proc_int32_t)kept, (utf8proc_uint8_t *)text);
    }
    *text = '\0';
}

void unicode_repair(char *text) {
    rewrite(text, false);
}

void unicode_clean(char *text) {
    rewrite(text, true);
}

void unicode_drop_split_end(char *text) {
    char *end = text;
    while (*text) {
        utf8proc_int32_t code = 0;
        const size_t length = decode(text, &code);
        text += length > 0 ? length : 1;
        end = length > 0 ? text : end;
    }
    *end = '\0';
}

static size_t take_width(const char **text) {
    return (size_t)utf8proc_charwidth((utf8proc_int32_t)unicode_next(text));
}

size_t unicode_width(const char *text) {
    size_t width = 0;
    while (*text) {
        width += take_width(&text);
    }
    return width;
}

size_t unicode_fit(const char *text, size_t width) {
    const char *end = text;
    const char *next = text;
    for (size_t used = 0; *end; end = next) {
        used += take_width(&next);
        if (used > width) {
            break;
        }
    }
    return (size_t)(end - text);
}
