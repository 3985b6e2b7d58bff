#include "reports/analysis/networks.h"

#include "results/network_facts.h"

#include <string.h>

enum {
    MOST_NETWORKS = 64
};

// Of "models/net.onnx#0123 batch=2", it is "net.onnx, batch=2".
static const char *name_of(Arena *arena, const char *subject) {
    const char *hash = strrchr(subject, '#');
    if (!hash) {
        return arena_text(arena, "%s", subject);
    }
    const char *file = file_base_name(arena_text(arena, "%.*s", (int)(hash - subject), subject));
    const char *sizes = strchr(hash, ' ');
    return sizes ? arena_text(arena, "%s,%s", file, sizes) : file;
}

static void add_network(Arena *arena, NetworkList *networks, const char *subject,
                        const FactRecord *facts) {
    size_t place = networks->count;
    for (size_t i = 0; i < networks->count; i++) {
        if (operands_compare(networks->all[i].subject, subject) == 0) {
            return;
        }
        place = subjects_are_one_file(networks->all[i].subject, subject) ? i + 1 : place;
    }
    if (*subject && networks->count < MOST_NETWORKS) {
        SizedNetwork *at = &networks->all[place];
        memmove(at + 1, at, (networks->count++ - place) * sizeof *at);
        *at = (SizedNetwork){subject, name_of(arena, subject), facts};
    }
}

NetworkList networks_of(Arena *arena, const Analysis *analysis, const FactList *facts) {
    NetworkList networks = {arena_take(arena, MOST_NETWORKS, sizeof(SizedNetwork)), 0};
    if (!networks.all) {
        return networks;
    }
    for (const FactRecord *record = NULL; (record = facts_next(facts, TOPIC_NETWORK, record));) {
        add_network(arena, &networks, record->subject, record);
    }
    for (size_t i = 0; i < analysis->device_count; i++) {
        for (size_t j = 0; j < analysis->devices[i].case_count; j++) {
            add_network(arena, &networks, analysis->devices[i].cases[j].subject->network, NULL);
        }
    }
    return networks;
}
