// The names of users and hosts, and what a report says in their place.
#ifndef REPORTS_PUBLISH_PRIVATE_NAMES_H
#define REPORTS_PUBLISH_PRIVATE_NAMES_H

#include "reports/publish/text_map.h"
#include "results/row.h"

typedef struct {
    TextMap hosts;        // each gives "host 1"
    TextMap words;        // that are replaced inside other text
    TextMap device_words; // a host called "v100" must not cost a V100 its name
} PrivateNames;

// Those of the rows' hosts, and of this machine and its user.
PrivateNames private_names_of(Arena *arena, const Row *rows, size_t count);

// Adds the owners of the home folders in a text, which it borrows.
void private_names_learn(PrivateNames *names, const char *text);

const char *private_names_host(const PrivateNames *names, const char *host);
const char *private_names_replace(const PrivateNames *names, const char *text);

#endif
