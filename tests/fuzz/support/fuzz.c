#include "tests/fuzz/support/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fuzz_finding(const char *file, int line, const char *claim) {
    (void)fprintf(stderr, "%s:%d: it is not so that %s\n", file, line, claim);
    abort();
}

void require_message(const Error *error) {
    require(error->message[0] != '\0' && !strpbrk(error->message, "\r\n\x1b"));
}

char *fuzz_text(const uint8_t *data, size_t size) {
    char *text = strndup(size > 0 ? (const char *)data : "", size);
    require(text);
    return text;
}

const char *fuzz_file(const char *name, const void *data, size_t size) {
    // Truncating to nothing first would make some file systems flush on every close.
    const int file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    require(file >= 0 && write(file, data, size) == (ssize_t)size);
    require(ftruncate(file, (off_t)size) == 0 && close(file) == 0);
    return name;
}
