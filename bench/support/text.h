// Strings in fixed buffers, and numbers and names as people type them.
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include "support/error.h"

#include <stdint.h>

// These three cut what does not fit, between UTF-8 characters, and always end the string.
void text_copy(char *buffer, size_t size, const char *text);
void text_format(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

char *text_duplicate(const char *text, Error *error); // for free(); NULL on failure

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

// Both take the whole string or nothing. `what` names the value in the message.
bool text_to_whole(const char *text, const char *what, uint64_t least, uint64_t *value,
                   Error *error);
bool text_to_real(const char *text, const char *what, double *value, Error *error);

// Is it, in any case, one of the words? They are in lower case, with a space between them.
bool text_is_among(const char *text, const char *words);

// Does the word, in the same case, stand between the spaces of `words`?
bool text_has_word(const char *words, const char *word);

const char *text_nearest(const char *text, const char *const *names, size_t count);

// Finds a name in any case. The error for an unknown one names the nearest.
bool text_choose(const char *text, const char *what, const char *const *names, size_t count,
                 size_t *index, Error *error);

#endif
