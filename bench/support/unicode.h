// Aligns UTF-8 text and keeps it harmless, through utf8proc. Nothing depends on the locale.
#ifndef SUPPORT_UNICODE_H
#define SUPPORT_UNICODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void unicode_repair(char *text); // replaces each malformed byte with '?'

// Also replaces with a space each character that would break the line, steer a terminal or reverse
// the text.
void unicode_clean(char *text);

void unicode_drop_split_end(char *text); // after a cut that may have gone through a character

uint32_t unicode_next(const char **text); // takes one character off the front

// Whether the bytes are valid UTF-8 that holds more than ASCII and byte order marks.
bool unicode_is_beyond_ascii(const char *bytes, size_t length);

size_t unicode_width(const char *text); // in a terminal's columns

// The length in bytes of the longest start of `text` that fits in `width` columns.
size_t unicode_fit(const char *text, size_t width);

#endif
