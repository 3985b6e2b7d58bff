// Reading and writing all of the bytes. A failure leaves errno set.
#ifndef SUPPORT_WHOLE_FILE_H
#define SUPPORT_WHOLE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// From the file's start, with a zero byte after it. For free(); NULL on failure.
char *whole_file_read(int descriptor);

bool whole_file_write(int descriptor, const char *bytes, size_t length);

// Readers find the old file or the new one, never a part, however many processes write it.
bool whole_file_replace(const char *path, mode_t mode, const char *bytes, size_t length);

#endif
