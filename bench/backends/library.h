// Opens optional libraries at run time, so that one binary serves machines with and without them.
#ifndef BACKENDS_LIBRARY_H
#define BACKENDS_LIBRARY_H

#include "support/error.h"

#include <limits.h>

// For glob, with braces: Python's packages under a prefix.
#define SITE_PACKAGES "/lib/python3*/{site,dist}-packages"

// Writes `text` so that glob takes it literally, and then `pattern`.
void glob_pattern_under(char *buffer, size_t size, const char *text, const char *pattern);

// These four write up to PATH_MAX bytes.
// Takes the next item of a list such as PATH, which may be NULL. False at its end.
bool path_list_next(const char **list, char *item);

bool program_folder(char *folder);

// The folder of Python's packages into which pip installed this program. False where it did not.
bool pip_folder(char *folder);

// With an empty `folder` it is the bare name, which the system's loader searches for.
void path_in_folder(char *path, const char *folder, const char *name);

// Tries each of `names` (ended by NULL) in the folders of FP16BENCH_LIBRARY_PATH, then by the
// system's loader, then in the active conda environment. Fails with STATUS_UNSUPPORTED.
// Libraries stay open: their threads may outlive any call that we could make to end them.
bool library_open(const char *const *names, void **handle, Error *error);

// Opens a file that matches `pattern` in pip_folder. Where none is there, `error` is unchanged.
bool library_open_from_pip(const char *pattern, void **handle, Error *error);

// Searches as library_open does and fails alike, but loads nothing.
bool library_is_installed(const char *const *names, Error *error);

typedef struct {
    const char *name;
    size_t offset; // of its pointer in the table of functions
    bool optional; // left NULL where the library lacks it
} LibrarySymbol;

// For a list of X(result, name, (parameters)): declares that function's pointer in a table.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define LIBRARY_POINTER(result, name, parameters) result(*name) parameters;

// Fills a struct of function pointers. Fails with STATUS_UNSUPPORTED, naming what is missing.
bool library_bind(void *handle, const LibrarySymbol *symbols, size_t count, void *functions,
                  Error *error);

#endif
