#include "results/command_words.h"

#include "support/home.h"

#include <ctype.h>
#include <string.h>

bool command_word_print(FILE *stream, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=,.:/@%";
    // A shell expands ~/ only outside quotes.
    const size_t home = home_length(word);
    if (home > 0 && word[home] == '\0') {
        return fputc('~', stream) != EOF;
    }
    if (home > 0 && word[home] == '/') {
        word += home + 1;
        if (fputs("~/", stream) == EOF) {
            return false;
        }
    }
    if (word[0] && word[strspn(word, plain)] == '\0') {
        return fputs(word, stream) != EOF;
    }
    bool ok = fputc('\'', stream) != EOF;
    for (; ok && *word; word++) {
        ok = (*word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream)) != EOF;
    }
    return ok && fputc('\'', stream) != EOF;
}

// Adds the word to the text, without its quotes. Returns the start of the next.
static const char *take_word(const char *at, char *text, size_t size) {
    size_t length = strlen(text);
    for (bool quoted = false; *at && (quoted || *at != ' '); at++) {
        if (*at == '\'') {
            quoted = !quoted;
            continue;
        }
        if (!quoted && at[0] == '\\' && at[1] == '\'') {
            at++;
        }
        if (length + 1 < size) {
            text[length++] = *at;
        }
    }
    text[length] = '\0';
    return at + strspn(at, " ");
}

static bool starts_option(const char *at) {
    at += *at == '\'';
    return *at == '-' && isalpha((unsigned char)at[strspn(at, "-")]);
}

static void split_option(CommandArgument *argument) {
    const char *at = argument->value + strspn(argument->value, "-");
    size_t length = 0;
    for (; *at && *at != '=' && length + 1 < sizeof argument->option; at++) {
        argument->option[length++] = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    }
    argument->option[length] = '\0';
    argument->has_equals = *at == '=';
    at += argument->has_equals;
    memmove(argument->value, at, strlen(at) + 1);
}

bool command_next(const char **command, CommandArgument *argument) {
    const char *at = *command + strspn(*command, " ");
    if (!*at) {
        return false;
    }
    char *value = argument->value;
    const bool is_option = starts_option(at);
    argument->option[0] = '\0';
    argument->has_equals = false;
    value[0] = '\0';
    at = take_word(at, value, sizeof argument->value);
    if (is_option) {
        split_option(argument);
    }
    // All up to the next option is one value, even if its quotes were lost.
    while (is_option && *at && !starts_option(at)) {
        const size_t length = strlen(value);
        if (length > 0 && length + 1 < sizeof argument->value) {
            memcpy(value + length, " ", sizeof " ");
        }
        at = take_word(at, value, sizeof argument->value);
    }
    *command = at;
    return true;
}
