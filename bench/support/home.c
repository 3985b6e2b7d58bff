#include "support/home.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

size_t home_length(const char *text) {
    const char *home = *text == '/' ? getenv("HOME") : NULL;
    size_t length = home ? strlen(home) : 0;
    while (length > 0 && home[length - 1] == '/') {
        length--;
    }
    const bool matches = length > 0 && strncmp(text, home, length) == 0;
    return matches && strchr("/:;,'\")\t\n", text[length]) ? length : 0;
}

typedef struct {
    const char *at;
    bool in_word;
} TextCursor;

// The next character of the abbreviated text.
static unsigned char take(TextCursor *cursor) {
    const size_t length = cursor->in_word ? 0 : home_length(cursor->at);
    const unsigned char next = length > 0 ? '~' : (unsigned char)*cursor->at;
    cursor->at += length > 0 ? length : 1;
    cursor->in_word = !strchr(" \t\n'\"`([<=,:;", next);
    return next;
}

void home_abbreviate(char *text) {
    TextCursor cursor = {text, false};
    do {
        *text = (char)take(&cursor);
    } while (*text++);
}

int home_compare(const char *a, const char *b) {
    if (strcmp(a, b) == 0) {
        return 0;
    }
    TextCursor cursors[] = {{a, false}, {b, false}};
    for (;;) {
        const int left = take(&cursors[0]);
        const int right = take(&cursors[1]);
        if (left != right || left == '\0') {
            return left - right;
        }
    }
}
