#include "support/unicode.h"

#include "support/basics.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint32_t first, last;
} Range;

static const Range controls[] = {
    {0x00, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}};

// The common blocks of combining marks, joiners and selectors.
static const Range zero_width[] = {
    {0x0300, 0x036f}, {0x0483, 0x0489}, {0x0591, 0x05bd}, {0x064b, 0x065f}, {0x0e31, 0x0e31},
    {0x0e34, 0x0e3a}, {0x0e47, 0x0e4e}, {0x1160, 0x11ff}, {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff},
    {0x200b, 0x200f}, {0x2060, 0x2064}, {0x20d0, 0x20ff}, {0x3099, 0x309a}, {0xfe00, 0xfe0f},
    {0xfe20, 0xfe2f}, {0xfeff, 0xfeff}};

// East Asian scripts and emoji.
static const Range double_width[] = {
    {0x1100, 0x115f},   {0x26a1, 0x26a1},   {0x2705, 0x2705},   {0x2728, 0x2728},
    {0x274c, 0x274c},   {0x2b50, 0x2b50},   {0x2e80, 0x303e},   {0x3041, 0xa4cf},
    {0xac00, 0xd7a3},   {0xf900, 0xfaff},   {0xfe30, 0xfe6f},   {0xff01, 0xff60},
    {0xffe0, 0xffe6},   {0x1f300, 0x1f64f}, {0x1f680, 0x1f6ff}, {0x1f7e0, 0x1f7f0},
    {0x1f90c, 0x1f9ff}, {0x1fa70, 0x1faff}, {0x20000, 0x3fffd}};

static bool is_in(uint32_t code, const Range *ranges, size_t count) {
    for (size_t i = 0; i < count && code >= ranges[i].first; i++) {
        if (code <= ranges[i].last) {
            return true;
        }
    }
    return false;
}

// Returns the length of the first character. A malformed byte reads as '?'.
static size_t decode(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t length = 1 + (size_t)(bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code = bytes[0] < 0x80 ? bytes[0] : '?';
    if (length == 1 || bytes[0] > 0xf4) {
        return 1;
    }
    uint32_t value = bytes[0] & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 1;
        }
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 1;
    }
    *code = value;
    return length;
}

static size_t width_of(uint32_t code) {
    if (is_in(code, zero_width, COUNT_OF(zero_width))) {
        return 0;
    }
    return is_in(code, double_width, COUNT_OF(double_width)) ? 2 : 1;
}

void unicode_clean(char *text) {
    char *out = text;
    while (*text) {
        uint32_t code = 0;
        const size_t length = decode(text, &code);
        if (is_in(code, controls, COUNT_OF(controls))) {
            *out++ = ' ';
        } else if (length == 1) {
            *out++ = (char)code;
        } else {
            memmove(out, text, length);
            out += length;
        }
        text += length;
    }
    *out = '\0';
}

uint32_t unicode_next(const char **text) {
    uint32_t code = 0;
    *text += decode(*text, &code);
    return code;
}

size_t unicode_width(const char *text) {
    size_t width = 0;
    while (*text) {
        width += width_of(unicode_next(&text));
    }
    return width;
}

size_t unicode_fit(const char *text, size_t width) {
    size_t bytes = 0;
    while (text[bytes]) {
        uint32_t code = 0;
        const size_t length = decode(text + bytes, &code);
        if (width_of(code) > width) {
            break;
        }
        width -= width_of(code);
        bytes += length;
    }
    return bytes;
}
