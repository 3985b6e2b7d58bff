#include "input/text_file.h"

#include "support/host.h"
#include "support/text.h"
#include "support/unicode.h"

#include <errno.h>
#include <iconv.h>
#include <magic.h>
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

// What is no text shows early, and is not read to its end.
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

// iconv's name for what libmagic says of the bytes.
static const char *iconv_name(const char *answer, Bytes bytes) {
    static const char *const names[][2] = {
        {"utf-8", "UTF-8"},
        {"utf-16le", "UTF-16LE"},
        {"utf-16be", "UTF-16BE"},
        {"iso-8859-1", "WINDOWS-1252"},
        {"unknown-8bit", "WINDOWS-1252"},
        {"us-ascii", "WINDOWS-1252"}, // to libmagic, its ellipsis is an ASCII control
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(answer, names[i][0]) == 0) {
            return names[i][1];
        }
    }
    // "binary" stands for a label with a control in it, and for UTF-16 without a byte order mark,
    // whose first, Latin, character shows the order.
    const char *zero = memchr(bytes.data, '\0', min_size(bytes.length, 4));
    if (!zero) {
        return "UTF-8";
    }
    return (zero - bytes.data) % 2 == 0 ? "UTF-16BE" : "UTF-16LE";
}

// libmagic takes nine times the memory of what it is shown, so it sees the part that tells: a
// mebibyte from where plain ASCII ends. It needs two bytes.
static const char *find_encoding(Bytes bytes, Error *error) {
    size_t start = 0;
    while (start < bytes.length && (signed char)bytes.data[start] > 0) {
        start++;
    }
    start -= start > 0;
    const bool ends_as_on_dos = bytes.length > start && bytes.data[bytes.length - 1] == '\x1a';
    size_t length = min_size(bytes.length - start - ends_as_on_dos, MIB);
    magic_t magic = magic_open(MAGIC_MIME_ENCODING | MAGIC_NO_CHECK_SOFT | MAGIC_NO_CHECK_TAR |
                               MAGIC_NO_CHECK_CDF | MAGIC_NO_CHECK_TEXT);
    bool ready = magic && magic_load(magic, "/dev/null") == 0; // encodings need no database
#ifdef MAGIC_PARAM_ENCODING_MAX // before version 5.40 it has no such limit
    ready = ready && magic_setparam(magic, MAGIC_PARAM_ENCODING_MAX, &length) == 0;
#endif
    const char *answer = ready ? magic_buffer(magic, bytes.data + start, length) : NULL;
    const char *encoding = answer ? iconv_name(answer, bytes) : NULL;
    if (!encoding) {
        error_set(error, STATUS_ERROR, "libmagic cannot tell its encoding: %s", strerror(errno));
    }
    magic_close(magic);
    return encoding;
}

// Leaves room for two bytes after the text.
static bool convert(iconv_t converter, Bytes bytes, Bytes *text, Error *error) {
    int cause = E2BIG;
    while (cause == E2BIG) {
        size_t room = bytes.length + 4; // at least a character
        if (!resize(&text->data, text->length + room + 2, error)) {
            return false;
        }
        char *end = text->data + text->length;
        cause = iconv(converter, &bytes.data, &bytes.length, &end, &room) == (size_t)-1 ? errno : 0;
        text->length = (size_t)(end - text->data);
    }
    if (cause == EINVAL) { // the file was cut off inside a character
        text->data[text->length++] = '?';
    }
    text->data[text->length] = '\0';
    if (cause == EILSEQ) {
        return fail(error, "it is not text in UTF-8, UTF-16 or Windows-1252; a spreadsheet has to "
                           "be saved as CSV");
    }
    return strlen(text->data) == text->length || refuse_binary(error);
}

// Windows-1252 has a character for nearly every byte, so it would garble such a line in silence.
static bool check_no_utf8_line(Bytes bytes, Error *error) {
    size_t line = 1;
    for (size_t start = 0, end = 0; start < bytes.length; start = ++end) {
        while (end < bytes.length && bytes.data[end] != '\n' && bytes.data[end] != '\r') {
            end++;
        }
        if (unicode_is_beyond_ascii(bytes.data + start, end - start)) {
            return fail(error,
                        "line %zu is in UTF-8, but other lines are not; save it in one encoding",
                        line);
        }
        // Of "\r\n", only the second ends the line.
        line += end + 1 < bytes.length && (bytes.data[end] == '\n' || bytes.data[end + 1] != '\n');
    }
    return true;
}

static bool decode(Bytes bytes, Bytes *text, Error *error) {
    const char *encoding = find_encoding(bytes, error);
    if (!encoding) {
        return false;
    }
    if (strcmp(encoding, "WINDOWS-1252") == 0 && !check_no_utf8_line(bytes, error)) {
        return false;
    }
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        return fail(error, "the C library cannot convert from %s: %s", encoding, strerror(errno));
    }
    const bool ok = convert(converter, bytes, text, error);
    (void)iconv_close(converter); // it fails only on a bad descriptor
    return ok;
}

// Of a byte order mark: UTF-8's, also in a file that is otherwise Windows-1252.
static size_t mark_length(const char *text) {
    static const char *const marks[] = {"\ufeff", "\u00ef\u00bb\u00bf"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strncmp(text, marks[i], strlen(marks[i])) == 0) {
            return strlen(marks[i]);
        }
    }
    return 0;
}

static void tidy(char *text) {
    static const char no_break_space[] = "\u00a0";
    char *to = text;
    for (const char *from = text; *from && !(*from == '\x1a' && from[1] == '\0');) {
        if (*from == '\r') { // Python's csv module on Windows ends lines with \r\r\n
            const size_t returns = strspn(from, "\r");
            const size_t ends = from[returns] == '\n' ? 0 : returns;
            memset(to, '\n', ends);
            to += ends;
            from += returns;
        } else if ((to == text || to[-1] == '\n') && mark_length(from) > 0) {
            from += mark_length(from); // files joined with `cat` have one in each part
        } else if (from[0] == no_break_space[0] && from[1] == no_break_space[1]) {
            *to++ = ' '; // as in text from a web page
            from += strlen(no_break_space);
        } else {
            *to++ = *from++;
        }
    }
    *to = '\0';
}

char *text_file_read(const char *path, Error *error) {
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    Bytes bytes = {NULL, 0};
    const bool read =
        stream ? read_stream(stream, &bytes, error) : fail(error, "%s", strerror(errno));
    if (stream && stream != stdin) {
        (void)fclose(stream);
    }
    Bytes text = {NULL, 0};
    const bool decoded = read && decode(bytes, &text, error);
    free(bytes.data);
    if (!decoded) {
        free(text.data);
        error_set(error, error->status, "cannot read %s: %s", text_file_name(path), error->message);
        return NULL;
    }
    tidy(text.data);
    return text.data;
}
