// What --resume reads: results that were cut off anywhere, and the plan of a run.
// Also instruments: bench/output/plan_text.c
#include "output/plan_text.h"
#include "results/recovery.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>

static bool count_rows(const uint8_t *data, size_t size, size_t *count, size_t *length) {
    char *text = fuzz_text(data, size);
    RowList rows = {0};
    Error error;
    const bool read = recovery_read(text, &rows, length, &error);
    if (!read) {
        require_message(&error);
    }
    *count = rows.count;
    free(rows.rows);
    free(text);
    return read;
}

// What is kept reads the same again, and a byte less costs at most its last row.
static void check_results(const uint8_t *data, size_t size) {
    size_t count = 0;
    size_t length = 0;
    if (!count_rows(data, size, &count, &length) || count == 0) {
        return;
    }
    size_t again = 0;
    size_t kept = 0;
    require(length <= size && count_rows(data, length, &again, &kept));
    require(again == count && kept == length);
    require(count_rows(data, length - 1, &again, &kept) && again <= count && kept < length);
}

static bool agree(const uint8_t *first, size_t first_size, const uint8_t *second,
                  size_t second_size) {
    char *before = fuzz_text(first, first_size);
    char *now = fuzz_text(second, second_size);
    Error error;
    const bool same = plan_texts_agree(before, now, &error);
    require(same || error.message[0]);
    free(before);
    free(now);
    return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t half = size / 2;
    check_results(data, size);
    require(agree(data, size, data, size));
    require(agree(data, half, data + half, size - half) ==
            agree(data + half, size - half, data, half));
    return 0;
}
