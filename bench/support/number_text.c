#include "support/number_text.h"

#include "support/parse.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

enum {
    MOST_EXACT_DIGITS = 15, // that a spreadsheet keeps
    MOST_DIGITS = 40
};

typedef struct {
    char digits[MOST_DIGITS + 1];
    size_t count;
} Digits;

static size_t take_digits(const char **text, Digits *number) {
    const size_t count = min_size(strspn(*text, DIGITS), MOST_DIGITS - number->count);
    memcpy(number->digits + number->count, *text, count);
    number->count += count;
    *text += count;
    return count;
}

bool number_is_ambiguous(const char *text) {
    text += text[0] == '-' || text[0] == '+';
    const size_t lead = strspn(text, DIGITS);
    return lead >= 1 && lead <= 3 && text[0] != '0' && (text[lead] == ',' || text[lead] == '.') &&
           strspn(text + lead + 1, DIGITS) == 3 && text[lead + 4] == '\0';
}

bool number_is_absent(const char *text) {
    return text[0] == '\0' || strcasecmp(text, "NaN") == 0 || strcmp(text, "NA") == 0 ||
           strcasecmp(text, "n/a") == 0 || strcmp(text, "-") == 0;
}

// Takes the groups of thousands that follow the leading digits, and gives their mark.
static const char *take_groups(const char **text, Digits *number) {
    // The last two are a narrow no-break space and a typographer's apostrophe.
    static const char *const marks[] = {",", ".", " ", "'", "_", "\xe2\x80\xaf", "\xe2\x80\x99"};
    if (number->count > 3 || number->digits[0] == '0' || strpbrk(*text, "eE")) {
        return "";
    }
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const size_t length = strlen(marks[i]);
        const size_t before = number->count;
        while (strncmp(*text, marks[i], length) == 0 && strspn(*text + length, DIGITS) == 3 &&
               number->count + 3 <= MOST_DIGITS) {
            *text += length;
            take_digits(text, number);
        }
        if (number->count > before) {
            return marks[i];
        }
    }
    return "";
}

void number_ungroup(char *text) {
    text += text[0] == '-';
    const char *rest = text;
    Digits whole = {.count = 0};
    const char *mark = take_digits(&rest, &whole) > 0 ? take_groups(&rest, &whole) : "";
    // strchr finds the empty mark too, which stands for no groups.
    if (!strchr(".,", *mark) || (*mark == ',' && *rest == '.') || (*mark == '.' && *rest == ',')) {
        memcpy(text, whole.digits, whole.count);
        memmove(text + whole.count, rest, strlen(rest) + 1);
    }
}

typedef enum {
    NUMBER_WHOLE,
    NUMBER_ROUNDED,
    NUMBER_OTHER
} NumberKind;

static NumberKind to_digits(const char *text, Digits *number) {
    text += text[0] == '+';
    if (take_digits(&text, number) == 0) {
        return NUMBER_OTHER;
    }
    const char *grouping = take_groups(&text, number);
    size_t point = number->count;
    if ((*text == '.' || *text == ',') && *text != *grouping) {
        text++;
        take_digits(&text, number);
    }
    if (*text == 'e' || *text == 'E') {
        const char *exponent = text + 1 + (text[1] == '+');
        const size_t length = strspn(exponent, DIGITS);
        if (length == 0 || length > 3 || exponent[length] != '\0') {
            return NUMBER_OTHER;
        }
        point += strtoul(exponent, NULL, 10);
        // People and R write 1e6 for just that. A spreadsheet writes 1E+06 for anything near it.
        const bool typed = number->count == 1 && (*text == 'e' || text[1] != '+');
        if (point > MOST_EXACT_DIGITS || (point > number->count && !typed)) {
            return NUMBER_ROUNDED;
        }
        while (number->count < point) {
            number->digits[number->count++] = '0';
        }
    } else if (*text != '\0') {
        return NUMBER_OTHER;
    }
    const bool whole = strspn(number->digits + point, "0") == number->count - point;
    number->digits[point] = '\0';
    return whole ? NUMBER_WHOLE : NUMBER_OTHER;
}

bool number_to_whole(const char *text, const char *what, uint64_t least, uint64_t *value,
                     Error *error) {
    if (number_is_ambiguous(text)) {
        return fail(error, "%s '%s' may hold a decimal or a thousands mark; write digits alone",
                    what, text);
    }
    Digits number = {.count = 0};
    const NumberKind kind = to_digits(text, &number);
    if (kind == NUMBER_ROUNDED) {
        return fail(error, "%s '%.60s' may have lost digits in a spreadsheet; write them all", what,
                    text);
    }
    return text_to_whole(kind == NUMBER_WHOLE ? number.digits : text, what, least, value, error);
}
