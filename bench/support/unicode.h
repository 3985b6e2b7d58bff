// Enough of UTF-8 to align text and keep it harmless. It does not depend on the locale.
#ifndef SUPPORT_UNICODE_H
#define SUPPORT_UNICODE_H

#include <stddef.h>
#include <stdint.h>

// Replaces each malformed byte with '?', and each character that would break the line, steer a
// terminal or reverse the text with a space.
void unicode_clean(char *text);

uint32_t unicode_next(const char **text); // takes one character off the front

size_t unicode_width(const char *text); // in a terminal's columns

// The length in bytes of the longest start of `text` that fits in `width` columns.
size_t unicode_fit(const char *text, size_t width);

#endif
