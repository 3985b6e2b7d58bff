#include "tests/onnx_cases/case.h"

#include "support/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_tensor(const Onnx__ValueInfoProto *value) {
    return value->type && value->type->tensor_type;
}

static Onnx__TensorProto *read_data(const char *folder, const char *kind, size_t index,
                                    Error *error) {
    char path[PATH_MAX];
    MappedFile file;
    text_format(path, sizeof path, "%s/test_data_set_0/%s_%zu.pb", folder, kind, index);
    if (!file_map(path, UINT64_MAX, &file, error)) {
        return NULL;
    }
    Onnx__TensorProto *tensor = onnx__tensor_proto__unpack(NULL, file.size, file.bytes);
    file_unmap(&file);
    if (!tensor) {
        error_set(error, STATUS_ERROR, "%s is no tensor", path);
    }
    return tensor;
}

static bool is_stored(const Onnx__GraphProto *graph, const char *name) {
    for (size_t i = 0; i < graph->n_initializer; i++) {
        if (strcmp(graph->initializer[i]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool store_inputs(const char *folder, Onnx__GraphProto *graph, Error *error) {
    void *room =
        realloc(graph->initializer, (graph->n_initializer + graph->n_input + 1) * sizeof(void *));
    if (!room) {
        return fail(error, "out of memory");
    }
    graph->initializer = room;
    for (size_t i = 0, next = 0; i < graph->n_input; i++) {
        if (!is_tensor(graph->input[i])) {
            return fail_as(error, STATUS_UNSUPPORTED, "an input is no tensor");
        }
        if (!is_stored(graph, graph->input[i]->name)) {
            Onnx__TensorProto *input = read_data(folder, "input", next++, error);
            if (!input) {
                return false;
            }
            free(input->name);
            input->name = strdup(graph->input[i]->name);
            graph->initializer[graph->n_initializer++] = input;
        }
    }
    return true;
}

// Otherwise the reader would fall back on the answers.
static bool hide_outputs(Onnx__GraphProto *graph, Error *error) {
    for (size_t i = 0; i < graph->n_output; i++) {
        if (!is_tensor(graph->output[i]) || i == MOST_CASE_OUTPUTS) {
            return fail_as(error, STATUS_UNSUPPORTED, "an output is no tensor");
        }
        protobuf_c_message_free_unpacked(&graph->output[i]->type->base, NULL);
        graph->output[i]->type = NULL;
    }
    return true;
}

static bool write_model(const Onnx__ModelProto *model, const char *path, Error *error) {
    const size_t size = onnx__model_proto__get_packed_size(model);
    uint8_t *bytes = allocate(size, 1, error);
    FILE *file = bytes ? fopen(path, "wb") : NULL;
    bool ok = file && fwrite(bytes, 1, onnx__model_proto__pack(model, bytes), file) == size;
    ok = file && fclose(file) == 0 && ok;
    free(bytes);
    return ok || fail(error, "cannot write %s", path);
}

static bool read_expected(const char *folder, const char *name, PublishedCase *published,
                          Error *error) {
    Network *network = &published->network;
    const size_t index = published->output_count++;
    Tensor *expected = &published->expected[index];
    Onnx__TensorProto *stored = read_data(folder, "output", index, error);
    bool ok = stored && onnx_read_tensor(network, stored, expected, error);
    if (ok && expected->data) {
        ok =
            (expected->data = network_text(network, expected->data, tensor_bytes(expected), error));
    }
    expected->name = "";
    for (size_t i = 0; i < network->tensor_count; i++) {
        if (network->tensors[i].is_output && strcmp(network->tensors[i].name, name) == 0) {
            published->outputs[index] = i;
        }
    }
    if (stored) {
        onnx__tensor_proto__free_unpacked(stored, NULL);
    }
    return ok;
}

bool case_open(const char *folder, PublishedCase *published, Error *error) {
    static const char scratch[] = "case.onnx";
    char path[PATH_MAX];
    MappedFile file;
    *published = (PublishedCase){.name = strrchr(folder, '/') + 1};
    text_format(path, sizeof path, "%s/model.onnx", folder);
    if (!file_map(path, UINT64_MAX, &file, error)) {
        return false;
    }
    Onnx__ModelProto *model = onnx__model_proto__unpack(NULL, file.size, file.bytes);
    file_unmap(&file);
    if (!model) {
        return fail(error, "%s is no model", path);
    }
    bool ok = store_inputs(folder, model->graph, error) && hide_outputs(model->graph, error) &&
              write_model(model, scratch, error) &&
              network_read(scratch, &(NetworkSizing){.batch = 0}, &published->network, error);
    for (size_t i = 0; ok && i < model->graph->n_output; i++) {
        ok = read_expected(folder, model->graph->output[i]->name, published, error);
    }
    onnx__model_proto__free_unpacked(model, NULL);
    return ok;
}

double case_difference(const Tensor *expected, const float *values) {
    double largest = 0;
    double difference = 0;
    for (size_t i = 0; i < dims_elements(&expected->dims); i++) {
        const float wanted = (float)element_value(expected->type, expected->data, i);
        if (wanted != values[i] && !(isnan(wanted) && isnan(values[i]))) {
            const double apart = fabs((double)wanted - values[i]);
            difference = isfinite(apart) ? fmax(difference, apart) : INFINITY;
        }
        largest = isfinite(wanted) ? fmax(largest, fabsf(wanted)) : largest;
    }
    return difference > 0 ? difference / largest : 0;
}
