#include "reports/analysis/networks.h"

#include "results/network_facts.h"

#include <string.h>

enum {
    MOST_NETWORKS = 64
};

static const char *name_of(Arena *arena, const char *subject) {
    const char *hash = strrchr(subject, '#');
    const char *sizes = hash ? strchr(hash, ' ') : NULL;
    const char *file = subject;
    for (const char *at = subject; at < (hash ? hash : subject); at++) {
        file = *at == '/' ? at + 1 : file;
    }
    return arena_text(arena, "%.*s%s%s", hash ? (int)(hash - file) : (int)strlen(file), file,
                      sizes ? "," : "", sizes ? sizes : "");
}

static void note(Arena *arena, Networks *networks, const char *subject, const Record *facts) {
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

Networks networks_of(Arena *arena, const Study *study, const FactList *facts) {
    Networks networks = {arena_take(arena, MOST_NETWORKS, sizeof(SizedNetwork)), 0};
    if (!networks.all) {
        return networks;
    }
    for (const Record *record = NULL; (record = facts_next(facts, TOPIC_NETWORK, record));) {
        note(arena, &networks, record->subject, record);
    }
    for (size_t i = 0; i < study->device_count; i++) {
        for (size_t j = 0; j < study->devices[i].case_count; j++) {
            note(arena, &networks, study->devices[i].cases[j].subject->network, NULL);
        }
    }
    return networks;
}

Networks networks_of_file(const Networks *networks, size_t first) {
    Networks file = {&networks->all[first], 1};
    while (first + file.count < networks->count &&
           subjects_are_one_file(file.all[0].subject, file.all[file.count].subject)) {
        file.count++;
    }
    return file;
}
