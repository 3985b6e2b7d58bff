#include "input/text_file.h"

#include "support/host.h"
#include "support/text.h"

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

static bool refuse_binary(Error *error) {
    return fail(error, "it is not text; a spreadsheet has to be saved as CSV");
}

// Linux would grant more than there is, and then kill the process.
static bool resize(char **data, size_t size, Error *error) {
    const bool fits = size <= 16 * MIB || size <= host_free_bytes();
    char *resized = fits ? realloc(*data, size) : NULL;
    if (!resized) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "there is not enough memory: it needs %s",
                       text_bytes((double)size).text);
    }
    *data = resized;
    return true;
}

// Leaves room for a zero after the bytes. What is no text shows early, and is not read to its end.
static bool read_stream(FILE *stream, Bytes *bytes, Error *error) {
    static const char zeros[4] = {0};
    struct stat status;
    const size_t size = fstat(fileno(stream), &status) == 0 ? (size_t)status.st_size : 0;
    for (size_t capacity = 1 << 16;; capacity = capacity <= size ? size + 1 : 2 * capacity) {
        if (!resize(&bytes->data, capacity, error)) {
            return false;
        }
        char *part = bytes->data + bytes->length;
        const size_t length = fread(part, 1, capacity - bytes->length, stream);
        bytes->length += length;
        if (ferror(stream)) {
            return fail(error, "%s", strerror(errno));
        }
        if (memmem(part, length, zeros, sizeof zeros)) {
            return refuse_binary(error);
        }
        if (bytes->length < capacity) {
            return true;
        }
    }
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

static bool open_converter(const char *encoding, iconv_t *converter, Error *error) {
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1 ||
           fail(error, "the C library cannot convert from %s: %s", encoding, strerror(errno));
}

// A piece at a time. One that ends inside a character leaves it for the next.
static bool is_valid(iconv_t converter, Bytes bytes) {
    char scratch[1 << 14];
    while (bytes.length > 0) {
        char *next = scratch;
        size_t room = sizeof scratch;
        const size_t piece = min_size(bytes.length, room);
        size_t left = piece;
        if (iconv(converter, &bytes.data, &left, &next, &room) != 0 && left == piece) {
            return false;
        }
        bytes.length -= piece - left;
    }
    return true;
}

static bool convert_narrow(iconv_t from_utf8, Bytes bytes, char **end, Error *error) {
    iconv_t converters[] = {from_utf8, NULL};
    if (!open_converter("WINDOWS-1252", &converters[1], error)) {
        return false;
    }
    const bool converted = convert_lines(converters, bytes, end);
    (void)iconv_close(converters[1]); // it fails only on a bad descriptor
    return converted || refuse_binary(error);
}

static bool transcode(iconv_t converter, bool is_wide, Bytes *bytes, Error *error) {
    char *text = NULL;
    if (!resize(&text, 3 * bytes->length + 1, error)) {
        return false;
    }
    char *end = text;
    const bool ok = is_wide ? convert(converter, *bytes, &end) || refuse_binary(error)
                            : convert_narrow(converter, *bytes, &end, error);
    free(bytes->data);
    *bytes = (Bytes){text, (size_t)(end - text)};
    return ok;
}

// The largest files are our own, which are UTF-8 and need no copy.
static bool decode(Bytes *bytes, Error *error) {
    const char *wide = wide_encoding(*bytes);
    iconv_t converter = NULL;
    if (!open_converter(wide ? wide : "UTF-8", &converter, error)) {
        return false;
    }
    const bool ok =
        (!wide && is_valid(converter, *bytes)) || transcode(converter, wide != NULL, bytes, error);
    (void)iconv_close(converter);
    return ok;
}

static bool check_no_zero(Bytes bytes, Error *error) {
    return !memchr(bytes.data, '\0', bytes.length) || refuse_binary(error);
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
    if (!read || !decode(&bytes, error) || !check_no_zero(bytes, error)) {
        free(bytes.data);
        error_set(error, error->status, "cannot read %s: %s", text_file_name(path), error->message);
        return NULL;
    }
    bytes.data[bytes.length] = '\0';
    tidy(bytes.data);
    return bytes.data;
}
