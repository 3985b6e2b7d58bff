#include "backends/cpu/libraries/onednn_library.h"

#include "backends/cpu/cpu.h"
#include "backends/cpu/libraries/vendor.h"
#include "support/text.h"

#include <stdlib.h>

#define REQUIRED(result, name, parameters) {#name, offsetof(Onednn, name), false},
static const LibrarySymbol symbols[] = {ONEDNN_FUNCTIONS(REQUIRED)};
static const LibrarySymbol openmp_symbols[] = {ONEDNN_OPENMP_FUNCTIONS(REQUIRED)};

static const int argument_of[ROLE_COUNT] = {ONEDNN_SOURCE, ONEDNN_WEIGHTS, ONEDNN_DESTINATION,
                                            ONEDNN_SCRATCHPAD};

// For each thread's generated code and packing buffers, which no scratchpad covers.
static const size_t BUFFER_BYTES = 16 * MIB;

bool onednn_check(const Onednn *dnn, OnednnStatus status, const char *action, Error *error) {
    if (status == ONEDNN_SUCCESS) {
        return true;
    }
    const Status ours = status == ONEDNN_OUT_OF_MEMORY   ? STATUS_OUT_OF_MEMORY
                        : status == ONEDNN_UNIMPLEMENTED ? STATUS_UNSUPPORTED
                                                         : STATUS_ERROR;
    return fail_as(error, ours, "oneDNN cannot %s: %s", action, dnn->dnnl_status2str(status));
}

const char *const onednn_files[] = {"libdnnl.so.3", NULL};

static bool load(void **handle, Error *error) {
    static const char *const older_names[] = {"libdnnl.so.2", "libdnnl.so.1", NULL};
    if (library_open(onednn_files, handle, error)) {
        return true;
    }
    Error ignored;
    if (library_is_installed(older_names, &ignored)) {
        error_set(error, STATUS_UNSUPPORTED, "the installed oneDNN is older than version 3: %s",
                  error->message);
    }
    return false;
}

static bool set_threads(Onednn *dnn, void *handle, const Device *device, Error *error) {
    const unsigned runtime = dnn->dnnl_version()->cpu_runtime;
    if (runtime == ONEDNN_RUNTIME_SEQUENTIAL) {
        return vendor_check_threads("oneDNN", device, 1, error);
    }
    if (runtime != ONEDNN_RUNTIME_OPENMP) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "this oneDNN's threads cannot be counted; a build with OpenMP is needed");
    }
    if (!library_bind(handle, openmp_symbols, COUNT_OF(openmp_symbols), dnn, error)) {
        return false;
    }
    const size_t in_force = min_size(device->threads, (size_t)dnn->omp_get_thread_limit());
    dnn->omp_set_dynamic(false);
    dnn->omp_set_num_threads((int)in_force);
    return vendor_check_threads("oneDNN", device, in_force, error) &&
           vendor_check_room("oneDNN", in_force, BUFFER_BYTES, error);
}

static bool start(Onednn *dnn, Error *error) {
    OnednnStatus status = dnn->dnnl_engine_create(&dnn->engine, ONEDNN_ENGINE_CPU, 0);
    if (status == ONEDNN_SUCCESS) {
        status = dnn->dnnl_stream_create(&dnn->stream, dnn->engine, ONEDNN_STREAM_IN_ORDER);
    }
    if (status == ONEDNN_SUCCESS) {
        status = dnn->dnnl_primitive_attr_create(&dnn->attributes);
    }
    if (status == ONEDNN_SUCCESS) {
        // ONEDNN_DEFAULT_FPMATH_MODE could otherwise turn fp32 into bf16 or TF32.
        status = dnn->dnnl_primitive_attr_set_fpmath_mode(dnn->attributes, ONEDNN_MATH_STRICT);
    }
    if (status == ONEDNN_SUCCESS) {
        status = dnn->dnnl_primitive_attr_set_scratchpad_mode(dnn->attributes,
                                                              ONEDNN_SCRATCHPAD_FROM_USER);
    }
    return onednn_check(dnn, status, "start", error);
}

bool onednn_open(Device *device, Library *library, Error *error) {
    Onednn *dnn = library->state = allocate(1, sizeof *dnn, error);
    if (!dnn) {
        return false;
    }
    void *handle = NULL;
    if (!load(&handle, error) || !library_bind(handle, symbols, COUNT_OF(symbols), dnn, error) ||
        !set_threads(dnn, handle, device, error) || !start(dnn, error)) {
        onednn_close(library);
        return false;
    }
    const OnednnVersion *version = dnn->dnnl_version();
    text_format(library->version, sizeof library->version, "oneDNN %d.%d.%d", version->major,
                version->minor, version->patch);
    return true;
}

void onednn_close(Library *library) {
    Onednn *dnn = library->state;
    if (dnn->attributes) {
        (void)dnn->dnnl_primitive_attr_destroy(dnn->attributes);
    }
    if (dnn->stream) {
        (void)dnn->dnnl_stream_destroy(dnn->stream);
    }
    if (dnn->engine) {
        (void)dnn->dnnl_engine_destroy(dnn->engine);
    }
    free(dnn);
    library->state = NULL;
}

const OnednnLayout *onednn_step_layout(const Onednn *dnn, const OnednnStep *step, Role role) {
    return dnn->dnnl_primitive_desc_query_md(step->choice, ONEDNN_QUERY_ARGUMENT_LAYOUT,
                                             argument_of[role]);
}

size_t onednn_step_bytes(const Onednn *dnn, const OnednnStep *step, Role role) {
    const OnednnLayout *layout = onednn_step_layout(dnn, step, role);
    return layout ? dnn->dnnl_memory_desc_get_size(layout) : 0;
}

bool onednn_step_build(const Onednn *dnn, OnednnStep *step, Error *error) {
    OnednnStatus status = dnn->dnnl_primitive_create(&step->primitive, step->choice);
    for (Role role = 0; role < ROLE_COUNT && status == ONEDNN_SUCCESS; role++) {
        if (onednn_step_bytes(dnn, step, role) > 0) {
            status = dnn->dnnl_memory_create(
                &step->memories[role], onednn_step_layout(dnn, step, role), dnn->engine, NULL);
        }
    }
    return onednn_check(dnn, status, "build its kernel", error);
}

bool onednn_step_run(const Onednn *dnn, const OnednnStep *step, const Address places[ROLE_COUNT],
                     Error *error) {
    OnednnArgument arguments[ROLE_COUNT];
    int count = 0;
    OnednnStatus status = ONEDNN_SUCCESS;
    for (Role role = 0; role < ROLE_COUNT && status == ONEDNN_SUCCESS; role++) {
        if (step->memories[role]) {
            arguments[count++] = (OnednnArgument){argument_of[role], step->memories[role]};
            status =
                dnn->dnnl_memory_set_data_handle(step->memories[role], cpu_pointer(places[role]));
        }
    }
    if (status == ONEDNN_SUCCESS) {
        status = dnn->dnnl_primitive_execute(step->primitive, dnn->stream, count, arguments);
    }
    if (status == ONEDNN_SUCCESS) {
        status = dnn->dnnl_stream_wait(dnn->stream);
    }
    return onednn_check(dnn, status, "run its kernel", error);
}

// The library's destroy functions accept NULL.
void onednn_step_free(const Onednn *dnn, OnednnStep *step) {
    for (Role role = 0; role < ROLE_COUNT; role++) {
        (void)dnn->dnnl_memory_destroy(step->memories[role]);
    }
    (void)dnn->dnnl_primitive_destroy(step->primitive);
    (void)dnn->dnnl_primitive_desc_destroy(step->choice);
}
