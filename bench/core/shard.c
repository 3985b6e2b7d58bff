#include "core/shard.h"

#include "support/parse.h"
#include "support/text.h"

enum {
    MOST_SHARDS = 1000000
};

bool shard_parse(const char *text, Shard *shard, Error *error) {
    const char *slash = strchr(text, '/');
    Word before;
    uint64_t number = 0;
    uint64_t count = 0;
    text_format(before.text, sizeof before.text, "%.*s", (int)strcspn(text, "/"), text);
    if (!slash || text + strlen(before.text) != slash ||
        !text_to_whole(before.text, "I", 1, &number, error) ||
        !text_to_whole(slash + 1, "N", number, &count, error) || count > MOST_SHARDS) {
        return fail(error, "shard '%.60s' is not I/N, with I from 1 to N and N at most %d", text,
                    MOST_SHARDS);
    }
    *shard = (Shard){number, count};
    return true;
}
