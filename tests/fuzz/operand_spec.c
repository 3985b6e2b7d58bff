// The names of a case's files, as they are typed and as rows hold them.
#include "input/arrays/operand_spec.h"
#include "tests/fuzz/support/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    for (Workload workload = 0; workload < WORKLOAD_COUNT; workload++) {
        OperandSpec spec;
        Error error;
        if (operand_spec_parse(workload, text, &spec, &error)) {
            require(spec.files[spec.count - 1].path[0] && strstr(text, spec.files[0].path));
        } else {
            require_message(&error);
        }
    }
    const char *half = text + strlen(text) / 2;
    require(operands_compare(text, text) == 0);
    require((operands_compare(text, half) < 0) == (operands_compare(half, text) > 0));
    require(strlen(operands_in_brief(text).text) <= strlen(text));
    free(text);
    return 0;
}
