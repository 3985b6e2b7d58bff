#include "support/text.h"

#include "support/unicode.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void
format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    const int length = vsnprintf(buffer, size, format, arguments);
    if (length < 0) {
        buffer[0] = '\0';
    } else if ((size_t)length >= size) {
        unicode_drop_split_end(buffer);
    }
}

void text_format(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_list(buffer, size, format, arguments);
    va_end(arguments);
}

void text_append(char *buffer, size_t size, const char *format, ...) {
    const size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    format_list(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

void text_copy(char *buffer, size_t size, const char *text) {
    const size_t length = strnlen(text, size - 1);
    const bool cut = text[length] != '\0';
    memmove(buffer, text, length);
    buffer[length] = '\0';
    if (cut) {
        unicode_drop_split_end(buffer);
    }
}

void text_flatten(char *text) {
    for (; *text; text++) {
        if (iscntrl((unsigned char)*text)) {
            *text = ' ';
        }
    }
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    return text;
}

Word text_whole(uint64_t value) {
    size_t length = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10) {
        length++;
    }
    Word word = {""};
    for (; length > 0; value /= 10) {
        word.text[--length] = (char)('0' + value % 10);
    }
    return word;
}

Word text_real(double value) {
    if (value >= 1 && value < 1e4 && value == floor(value)) {
        return text_whole((uint64_t)value);
    }
    Word word;
    int decimals = 0;
    do {
        text_format(word.text, sizeof word.text, "%.*e", decimals, value);
    } while (strtod(word.text, NULL) != value && ++decimals < 17);

    char *mark = strchr(word.text, 'e');
    if (!mark) {
        return word;
    }
    const int exponent = (int)strtol(mark + 1, NULL, 10);
    if (abs(exponent) < 4) {
        text_format(word.text, sizeof word.text, "%.*f",
                    decimals > exponent ? decimals - exponent : 0, value);
    } else {
        *mark = '\0';
        text_append(word.text, sizeof word.text, "e%d", exponent);
    }
    return word;
}

static Word with_unit(double value, const char *const *units, size_t count) {
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < count; unit++) {
        value /= 1000;
    }
    Word word;
    text_format(word.text, sizeof word.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value,
                units[unit]);
    return word;
}

Word text_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    return with_unit(bytes, units, COUNT_OF(units));
}

Word text_seconds(double seconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return with_unit(seconds * 1e9, units, COUNT_OF(units));
}

bool text_is_among(const char *text, const char *words) {
    while (*words) {
        const char *letter = text;
        while (*letter && *words != ' ' && tolower((unsigned char)*letter) == *words) {
            letter++, words++;
        }
        if (!*letter && (*words == ' ' || !*words)) {
            return true;
        }
        words = strchrnul(words, ' ');
        words += *words == ' ';
    }
    return false;
}

bool text_has_word(const char *words, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at, word)); at++) {
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) {
            return true;
        }
    }
    return false;
}
