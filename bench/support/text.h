// Strings in fixed buffers.
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "support/basics.h"

#include <stdbool.h>
#include <stdint.h>

// These three cut what does not fit, between UTF-8 characters, and always end the string.
void text_copy(char *buffer, size_t size, const char *text);
void text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

// Turns control characters into spaces, so that the text is one line and safe on a terminal.
void text_flatten(char *text);

// Strips white space in place, and returns the new start.
char *text_trim(char *text);

// A short string by value, for use as an argument: `text_bytes(n).text`.
typedef struct {
    char text[32];
} Word;

Word text_whole(uint64_t value);   // as printf has it, for lists too long to wait for that
Word text_real(double value);      // the fewest digits that read back as the same value
Word text_bytes(double bytes);     // "1.5 GB"
Word text_seconds(double seconds); // "12.3 ms"

// Is it, in any case, one of the words? They are in lower case, with a space between them.
bool text_is_among(const char *text, const char *words);

// Does the word, in the same case, stand between the spaces of `words`?
bool text_has_word(const char *words, const char *word);

#endif
