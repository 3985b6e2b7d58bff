// Reading and writing all of the bytes, through a descriptor. A failure leaves errno set.
#ifndef CORE_WHOLE_FILE_H
#define CORE_WHOLE_FILE_H

#include <stdbool.h>
#include <stddef.h>

// From the file's start, with a zero byte after it. For free(); NULL on failure.
char *whole_file_read(int descriptor);

bool whole_file_write(int descriptor, const char *bytes, size_t length);

#endif
