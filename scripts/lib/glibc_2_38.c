// What static libraries call when they were built against glibc 2.38 or later, as Debian 13's and
// Ubuntu 24.04's are. With these they also link against the portable program's older glibc.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long c23_strtol(const char *text, char **end, int base) __asm__("__isoc23_strtol");
long long c23_strtoll(const char *text, char **end, int base) __asm__("__isoc23_strtoll");
unsigned long c23_strtoul(const char *text, char **end, int base) __asm__("__isoc23_strtoul");
unsigned long long c23_strtoull(const char *text, char **end,
                                int base) __asm__("__isoc23_strtoull");
int c23_sscanf(const char *text, const char *format, ...) __asm__("__isoc23_sscanf")
    __attribute__((format(scanf, 2, 3)));
size_t bounded_copy(char *to, const char *from, size_t size) __asm__("strlcpy");
size_t checked_copy(char *to, const char *from, size_t size, size_t room) __asm__("__strlcpy_chk");

// C23's conversions differ only in taking 0b before a binary number.
long c23_strtol(const char *text, char **end, int base) {
    return strtol(text, end, base);
}

long long c23_strtoll(const char *text, char **end, int base) {
    return strtoll(text, end, base);
}

unsigned long c23_strtoul(const char *text, char **end, int base) {
    return strtoul(text, end, base);
}

unsigned long long c23_strtoull(const char *text, char **end, int base) {
    return strtoull(text, end, base);
}

int c23_sscanf(const char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int count = vsscanf(text, format, arguments);
    va_end(arguments);
    return count;
}

size_t bounded_copy(char *to, const char *from, size_t size) {
    (void)snprintf(to, size, "%s", from);
    return strlen(from);
}

size_t checked_copy(char *to, const char *from, size_t size, size_t room) {
    if (size > room) {
        abort();
    }
    return bounded_copy(to, from, size);
}
