// Suites: INI files, built in or the user's own. This reads them; the option table gives them
// their meaning.
#ifndef INPUT_SUITE_H
#define INPUT_SUITE_H

#include "core/question.h"
#include "support/error.h"

#include <limits.h>

enum {
    MOST_BUILT_IN_SUITES = 32
};

typedef struct {
    size_t number; // its line in the file
    char *section; // set where a section starts; otherwise the next two are
    char *key;
    char *value;
} SuiteLine;

typedef struct {
    char *source;       // the file's path, or a built-in suite's name
    char question[256]; // the comment that opens it
    Focus focus;        // from the key `focus`, which is not among the lines
    bool is_built_in;
    SuiteLine *lines;
    size_t count;
} Suite;

// Their names, in order.
size_t suite_names(const char *names[MOST_BUILT_IN_SUITES]);

// A built-in suite, or else a file; a relative path starts beside `includer`, if there is one.
// Free the suite after a failure too.
bool suite_read(const char *name, const Suite *includer, Suite *suite, Error *error);
void suite_free(Suite *suite);

// Where a file that the suite names is. `suite` may be NULL.
void suite_path_beside(const Suite *suite, const char *name, char path[PATH_MAX]);

#endif
