#include "cli/missing_shards.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMED = 8
};

// `firsts` gets a row of each shard. Cases go to shards from 1 on, so the later shards may have
// none while no shard has two. Returns how many had some, or 0 where the rows are not of one split.
static size_t find_shards(const RowList *rows, size_t count, const Row **firsts) {
    size_t expected = 0;
    for (const Row *row = rows->rows; row < rows->rows + rows->count; row++) {
        const Shard shard = row->shard;
        if (shard.count != count) {
            return 0;
        }
        const Row **first = &firsts[shard.number - 1];
        *first = *first ? *first : row;
        const bool has_two = strcmp((*first)->run_id, row->run_id) == 0 &&
                             case_compare(&(*first)->subject, &row->subject) != 0;
        expected = max_size(expected, has_two ? count : shard.number);
    }
    return expected;
}

bool missing_shards_describe(const RowList *rows, char *notice, size_t size, Error *error) {
    const size_t count = rows->count > 0 ? rows->rows->shard.count : 0;
    const Row **firsts = allocate(count + 1, sizeof(Row *), error);
    notice[0] = '\0';
    if (!firsts) {
        return false;
    }
    const size_t expected = count > 0 ? find_shards(rows, count, firsts) : 0;
    char names[MOST_NAMED * sizeof(Word)] = "";
    size_t missing = 0;
    for (size_t i = 0; i < expected; i++) {
        if (!firsts[i] && missing++ < MOST_NAMED) {
            text_append(names, sizeof names, "%s%zu/%zu", missing > 1 ? ", " : "", i + 1, count);
        }
    }
    if (missing > 0) {
        text_format(
            notice, size,
            missing > MOST_NAMED
                ? "These results lack shard %s and more, so no total here is of a whole list or "
                  "network."
                : "These results lack shard %s, so no total here is of a whole list or network.",
            names);
    }
    free(firsts);
    return true;
}
