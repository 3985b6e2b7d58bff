#include "support/messages.h"

#include "support/text.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

void say(const char *format, ...) {
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (length >= 0) {
        text_flatten(line);
        (void)fflush(stdout);                // keeps the two streams in order in a log
        (void)fprintf(stderr, "%s\n", line); // there is nowhere to report a failure
    }
}

void complain(const Error *error) {
    say("fp16bench: %s", error->message);
}

void print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
}
