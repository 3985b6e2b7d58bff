// print-operands WORKLOAD FILES: the shape, and a line for each operand as it lies in the store.
#include "input/arrays/operand_files.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

static bool print_operands(const char *workload_name, const char *text, Error *error) {
    size_t workload = 0;
    OperandSpec spec;
    OperandFiles loaded;
    if (!text_choose(workload_name, "workload", workload_names, WORKLOAD_COUNT, &workload, error) ||
        !operand_spec_parse((Workload)workload, text, &spec, error) ||
        !operand_files_load(&spec, &loaded, NULL, error)) {
        return false;
    }
    puts(shape_text(&loaded.shape).text);
    for (size_t i = 0; i < loaded.count; i++) {
        const Stored *stored = &loaded.files[i].stored;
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
    Error error = {STATUS_ERROR, "usage: print-operands WORKLOAD FILES"};
    if (count != 3 || !print_operands(arguments[1], arguments[2], &error)) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
