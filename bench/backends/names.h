// The names that --backend and --impl take. One that this build lacks is missing, not a mistake.
#ifndef BACKENDS_NAMES_H
#define BACKENDS_NAMES_H

#include "support/error.h"

enum {
    MOST_KNOWN = 128
};

typedef struct {
    const char *names[MOST_KNOWN];
    size_t count;
} KnownNames;

KnownNames backend_names(void);
KnownNames implementation_names(void);

// Both give the name's own spelling.
bool backend_name_parse(const char *text, const char **name, Error *error);
bool implementation_name_parse(const char *text, const char **name, Error *error);

#endif
