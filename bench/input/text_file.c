#include "input/text_file.h"

#include "core/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char *data;
    size_t length;
} Bytes;

const char *text_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static bool too_large(Error *error) {
    return fail(error, "it is larger than the limit of %zu MiB", MOST_TEXT_BYTES / MIB);
}

static bool read_stream(FILE *stream, Bytes *bytes, Error *error) {
    struct stat status;
    if (fstat(fileno(stream), &status) == 0 && (size_t)status.st_size > MOST_TEXT_BYTES) {
        return too_large(error);
    }
    for (size_t capacity = 1 << 16; !feof(stream); capacity *= 2) {
        capacity = min_size(capacity, MOST_TEXT_BYTES + 1);
        char *data = realloc(bytes->data, capacity);
        if (!data) {
            return fail(error, "it does not fit in memory");
        }
        bytes->data = data;
        bytes->length += fread(data + bytes->length, 1, capacity - bytes->length, stream);
        if (ferror(stream)) {
            return fail(error, "%s", strerror(errno));
        }
        if (bytes->length > MOST_TEXT_BYTES) {
            return too_large(error);
        }
    }
    return true;
}

// Appends the bytes to the text at `end`, which has room for three times as many.
static bool convert(iconv_t converter, Bytes bytes, char **end) {
    size_t room = 3 * bytes.length;
    char *next = *end;
    const bool converted = iconv(converter, &bytes.data, &bytes.length, &next, &room) == 0;
    *end = converted ? next : *end;
    return converted;
}

// Each line has the first encoding that fits it, since files are joined and cut off.
static bool convert_lines(const iconv_t *converters, Bytes bytes, char **end) {
    while (bytes.length > 0) {
        const char *line_end = memchr(bytes.data, '\n', bytes.length);
        const Bytes line = {bytes.data,
                            line_end ? (size_t)(line_end - bytes.data) + 1 : bytes.length};
        if (!convert(converters[0], line, end) && !convert(converters[1], line, end)) {
            return false;
        }
        bytes = (Bytes){bytes.data + line.length, bytes.length - line.length};
    }
    return true;
}

// Without a byte order mark, UTF-16 shows in the zero byte of its first, Latin, character.
static const char *wide_encoding(Bytes bytes) {
    if (bytes.length < 2) {
        return NULL;
    }
    if (memcmp(bytes.data, "\xff\xfe", 2) == 0 || bytes.data[1] == 0) {
        return "UTF-16LE";
    }
    return memcmp(bytes.data, "\xfe\xff", 2) == 0 || bytes.data[0] == 0 ? "UTF-16BE" : NULL;
}

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

// NULL where the bytes are not text.
static char *decode(Bytes bytes) {
    const char *wide = wide_encoding(bytes);
    const iconv_t converters[] = {iconv_open("UTF-8", wide ? wide : "UTF-8"),
                                  iconv_open("UTF-8", "WINDOWS-1252")};
    char *text = malloc(3 * bytes.length + 1);
    char *end = text;
    bool ok = text && is_open(converters[0]) &&
              (convert(converters[0], bytes, &end) ||
               (!wide && is_open(converters[1]) && convert_lines(converters, bytes, &end)));
    for (size_t i = 0; i < COUNT_OF(converters); i++) {
        ok &= !is_open(converters[i]) || iconv_close(converters[i]) == 0;
    }
    if (!ok || memchr(text, '\0', (size_t)(end - text))) {
        free(text);
        return NULL;
    }
    *end = '\0';
    return text;
}

static void tidy(char *text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const size_t mark_length = strlen(byte_order_mark);
    const char *from = text;
    for (bool line_start = true; *from; from++) {
        if (*from >= ' ' && *from <= '~') {
            *text++ = *from;
            line_start = false;
            continue;
        }
        // Files joined with `cat` have a mark at the start of each part.
        while (line_start && strncmp(from, byte_order_mark, mark_length) == 0) {
            from += mark_length;
        }
        // Python's csv module on Windows ends lines with \r\r\n.
        const size_t returns = strspn(from, "\r");
        if (from[returns] == '\n') {
            from += returns;
        } else if (returns > 0) {
            memset(text, '\n', returns - 1);
            text += returns - 1;
            from += returns - 1;
        }
        // Text from a web page has no-break spaces, which look like any other.
        if (strncmp(from, "\xc2\xa0", 2) == 0) {
            *text++ = ' ';
            from++;
            line_start = false;
            continue;
        }
        if (*from == '\0' || (*from == '\x1a' && from[1] == '\0')) {
            break;
        }
        line_start = *from == '\r' || *from == '\n';
        *text++ = (char)(line_start ? '\n' : *from);
    }
    *text = '\0';
}

char *text_file_read(const char *path, Error *error) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    Bytes bytes = {NULL, 0};
    const bool read =
        stream ? read_stream(stream, &bytes, error) : fail(error, "%s", strerror(errno));
    if (stream && stream != stdin) {
        (void)fclose(stream);
    }
    char *text = read ? decode(bytes) : NULL;
    free(bytes.data);
    if (!text) {
        error_set(error, STATUS_ERROR, "cannot read %s: %s", text_file_name(path),
                  read ? "it is not text; a spreadsheet has to be saved as CSV" : error->message);
        return NULL;
    }
    tidy(text);
    return text;
}
