#include "support/version.h"

#include "commit.h"

const char *version_text(void) {
    return COMMIT[0] ? RELEASE "+" COMMIT : RELEASE;
}
