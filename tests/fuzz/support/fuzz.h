// What the fuzz targets share.
#ifndef TESTS_FUZZ_SUPPORT_FUZZ_H
#define TESTS_FUZZ_SUPPORT_FUZZ_H

#include "support/error.h"

#include <stdint.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A broken claim is a finding, as a crash is.
#define require(claim) ((claim) ? (void)0 : fuzz_finding(__FILE__, __LINE__, #claim))
_Noreturn void fuzz_finding(const char *file, int line, const char *claim);

// A refusal must be one line that says something.
void require_message(const Error *error);

// The bytes as a string, for free().
char *fuzz_text(const uint8_t *data, size_t size);

// Writes the bytes to a file of that name in the working folder, which scripts/fuzz makes for the
// purpose, and returns the name.
const char *fuzz_file(const char *name, const void *data, size_t size);

#endif
