// Small files that outlive a run: tuning results, and the records of failed builds.
//
// They live in FP16BENCH_CACHE_DIR, or else in fp16bench under the user's cache folder. Where that
// cannot be written, one line says so and a private folder among the temporary files stands in.
#ifndef BACKENDS_GPU_CACHE_H
#define BACKENDS_GPU_CACHE_H

#include "support/error.h"

#include <limits.h>
#include <stdint.h>

// Where the file of that name belongs. False where there is no place to write at all.
bool cache_path(const char *name, char path[PATH_MAX]);

// Looks in both places for the file, without making a folder or complaining of one.
bool cache_may_have(const char *name);

// Finds the folder and passes it on in the environment, so that workers need not each complain.
void cache_settle(void);

// Replaces the file all at once. A failure is told on standard error, once.
bool cache_write(const char *name, const void *data, size_t bytes);

// The whole file from malloc, with a zero byte after it, or NULL where there is none.
char *cache_read(const char *name, size_t *bytes);

// The same two, for a file that ends in a checksum. cache_load rejects one that does not match it.
// A failure to save costs only the work again.
void cache_save(const char *name, const char *data, size_t bytes);
char *cache_load(const char *name, size_t *bytes);

// Says that the file is damaged, once in a process, and removes it.
void cache_reject(const char *name);

// Mixes text into a hash, for names. Start with 0.
uint64_t cache_hash(uint64_t hash, const char *text);

// `name` under XDG_CACHE_HOME or ~/.cache; empty where there is neither.
void cache_user_folder(const char *name, char path[PATH_MAX]);

// Creates a folder and its parents, and tells whether files can be made in it.
bool cache_make_folder(const char *path);

#endif
