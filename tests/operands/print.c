// print-operands WORKLOAD FILES: the shape, and a line for each operand as it lies in the store.
#include "input/arrays/operand_files.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

static bool print_operands(const char *workload_name, const char *text, Error *error) {
    Workload workload = 0;
    OperandSpec spec;
    OperandFiles loaded;
    if (!workload_parse(workload_name, &workload, error) ||
        !operand_spec_parse(workload, text, &spec, error) ||
        !operand_files_load(&spec, &loaded, NULL, error)) {
        return false;
    }
    puts(shape_text(&loaded.shape).text);
    for (size_t i = 0; i < loaded.count; i++) {
        const StoredOperand *stored = &loaded.files[i].stored;
        const float *values = store_view(stored, error);
        if (!values) {
            return false;
        }
        for (size_t j = 0; j < stored->count; j++) {
            printf("%.17g%c", values[j], j + 1 < stored->count ? ' ' : '\n');
        }
    }
    return true;
}

int main(int count, char **arguments) {
    Error error = {.status = STATUS_ERROR, .message = "usage: print-operands WORKLOAD FILES"};
    if (count != 3 || !print_operands(arguments[1], arguments[2], &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
