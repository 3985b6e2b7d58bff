#include "tests/support/scratch.h"

#include "support/folder.h"
#include "support/text.h"
#include "tests/support/testing.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char root[PATH_MAX];

int enter_scratch(void **state) {
    (void)state;
    text_copy(root, sizeof root, "/tmp/fp16bench-XXXXXX");
    return !mkdtemp(root) || chdir(root) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_scratch(void **state) {
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void put(const char *folder, const char *name, const char *text) {
    char path[PATH_MAX];
    Error error;
    assert_true(folder_make(folder, &error));
    text_format(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "we");
    assert_true(file && fputs(text, file) != EOF && fclose(file) == 0);
}
