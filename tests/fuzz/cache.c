// The files in the cache: a tuning result, and the marker of a build that crashed.
// Also instruments: bench/backends/gpu/cache.c bench/backends/gpu/crash.c
// Also instruments: bench/backends/gpu/tuner.c
#include "backends/gpu/cache.h"
#include "backends/gpu/crash.h"
#include "backends/gpu/tuner.h"
#include "support/text.h"
#include "tests/fuzz/support/fuzz.h"

#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What is taken is what would be written again. What is not taken is removed.
static void check_tuning(const void *data, size_t size) {
    KernelRanking ranking = {.count = min_size(tiles_family.tile_count, MOST_CANDIDATES)};
    for (size_t i = 0; i < ranking.count; i++) {
        ranking.choices[i] =
            (KernelChoice){.family = &tiles_family, .tile = &tiles_family.tiles[i]};
    }
    KernelChoice tuned = {.rate = 0};
    if (!tuning_file_load(fuzz_file("tuning", data, size), &ranking, &tuned)) {
        require(access("tuning", F_OK) != 0);
        return;
    }
    require(tuned.rate >= 1 && isfinite(tuned.rate) && memmem(data, size, "lanes=", 6));
    tuning_file_save("again", &tuned);
    size_t bytes = 0;
    char *again = cache_read("again", &bytes);
    require(again && bytes == size && memcmp(again, data, size) == 0);
    free(again);
}

// Any marker of a worker that crashed becomes one record.
static void check_marker(const uint8_t *data, size_t size) {
    fuzz_file("building-1", data, size);
    crash_settle(1, &(siginfo_t){.si_code = CLD_KILLED, .si_status = SIGSEGV});
    glob_t records;
    require(access("building-1", F_OK) != 0 && glob("crashed-*", 0, NULL, &records) == 0);
    require(records.gl_pathc == 1 && unlink(records.gl_pathv[0]) == 0);
    globfree(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    require(setenv("FP16BENCH_CACHE_DIR", ".", 1) == 0);
    check_tuning(data, size);
    check_marker(data, size);
    // No mutation would find the checksum.
    char *line = fuzz_text(data, size);
    char sealed[512];
    text_format(sealed, sizeof sealed, "%s%016" PRIx64 "\n", line, cache_hash(0, line));
    check_tuning(sealed, strlen(sealed));
    free(line);
    return 0;
}
