#include "backends/gpu/kernel.h"

#include "backends/gpu/cache.h"
#include "backends/gpu/crash.h"
#include "backends/gpu/family.h"
#include "support/embedded.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Failures are kept too, so that a broken kernel is compiled only once.
typedef struct Built {
    Recipe recipe;
    Kernel kernel;
    Error failure; // STATUS_OK: none
    bool has_started;
} Built;

static void write_definitions(FILE *source, const Recipe *recipe) {
    const KernelTile *tile = &recipe->tile;
    const struct {
        const char *name;
        unsigned value;
    } definitions[] = {{"STORE_HALF", precisions[recipe->precision].input == FORMAT_FP16},
                       {"SUM_HALF", precisions[recipe->precision].accumulator == FORMAT_FP16},
                       {"TENSOR_CORES", precisions[recipe->precision].needs_tensor_cores},
                       {"TILE_ROWS", tile->rows},
                       {"TILE_COLUMNS", tile->columns},
                       {"TILE_DEPTH", tile->depth},
                       {"THREAD_ROWS", tile->thread_rows},
                       {"THREAD_COLUMNS", tile->thread_columns},
                       {"THREADS", tile->threads},
                       {"WIDTH", tile->width},
                       {"A_ALONG_K", (recipe->flags & FLAG_A_ALONG_K) != 0},
                       {"B_ALONG_K", (recipe->flags & FLAG_B_ALONG_K) != 0},
                       {"CONVOLUTION", (recipe->flags & FLAG_CONVOLUTION) != 0},
                       {"DEPTHWISE", (recipe->flags & FLAG_DEPTHWISE) != 0},
                       {"CONSTANT_FILTER", (recipe->flags & FLAG_CONSTANT_FILTER) != 0}};
    for (size_t i = 0; i < COUNT_OF(definitions); i++) {
        fprintf(source, "#define %s %u\n", definitions[i].name, definitions[i].value);
    }
}

char *recipe_source(const Recipe *recipe, const char *prelude, Error *error) {
    const char *const files[] = {prelude, "kernels/gpu/arguments.cl", "kernels/gpu/common.cl",
                                 recipe->arithmetic, recipe->file};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (files[i] && !embedded_text(files[i])) {
            error_set(error, STATUS_ERROR, "this build lacks %s", files[i]);
            return NULL;
        }
    }
    char *text = NULL;
    size_t length;
    FILE *source = open_memstream(&text, &length);
    if (source) {
        write_definitions(source, recipe);
        for (size_t i = 0; i < COUNT_OF(files); i++) {
            if (files[i]) {
                fprintf(source, "#line 1 \"%s\"\n%s", files[i], embedded_text(files[i]));
            }
        }
        const bool written = !ferror(source);
        if (fclose(source) == 0 && written) {
            return text;
        }
    }
    free(text);
    error_set(error, STATUS_OUT_OF_MEMORY, "no memory for a kernel's source");
    return NULL;
}

static uint64_t build_hash(const GpuDevice *gpu, const char *source) {
    const DeviceInfo *info = &gpu->device->info;
    return cache_hash(cache_hash(cache_hash(0, info->name), info->driver_version), source);
}

// The file holds all that a report to the driver's maker would need.
static void keep_log(const GpuDevice *gpu, const char *source, const char *log, Error *error) {
    const DeviceInfo *info = &gpu->device->info;
    char name[64];
    char path[PATH_MAX];
    char *text;
    text_format(name, sizeof name, "build-%016" PRIx64 ".log", build_hash(gpu, source));
    const int length = asprintf(&text, "%s, %s\n%s\n\n%s\n\nThe source:\n%s", info->name,
                                info->driver_version, error->message, log, source);
    if (length >= 0 && cache_write(name, text, (size_t)length) &&
        cache_path(name, path, sizeof path)) {
        error_set(error, error->status, "%s; the log is in %s", error->message, path);
    } else {
        error_set(error, error->status, "%s: %s", error->message, log);
    }
    free(length >= 0 ? text : NULL);
}

static bool check_fit(const GpuDevice *gpu, const Kernel *kernel, size_t most_threads,
                      Error *error) {
    if (kernel->threads > most_threads) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "the kernel needs %zu threads in a group, and the device allows %zu",
                       kernel->threads, most_threads);
    }
    // Not every driver checks this, and some abort.
    return kernel->local_bytes <= gpu->limits.local_bytes ||
           fail_as(error, STATUS_UNSUPPORTED,
                   "the kernel needs %zu bytes of local memory, and the device has %zu",
                   kernel->local_bytes, gpu->limits.local_bytes);
}

static bool compile(GpuDevice *gpu, const Recipe *recipe, Kernel *kernel, Error *error) {
    *kernel = (Kernel){.threads = recipe->tile.threads};
    char *source = check_fit(gpu, kernel, gpu->limits.most_threads, error)
                       ? recipe_source(recipe, gpu->driver->prelude, error)
                       : NULL;
    char *log = NULL;
    bool compiled = false;
    if (source && crash_begin_build(build_hash(gpu, source), error)) {
        compiled = gpu->driver->compile(gpu, source, recipe->entry, kernel, &log, error);
        crash_end_build();
    }
    if (source && log && !compiled) {
        keep_log(gpu, source, log, error);
    }
    free(log);
    free(source);
    return compiled && check_fit(gpu, kernel, kernel->most_threads, error);
}

static bool same_recipe(const Recipe *a, const Recipe *b) {
    return a->precision == b->precision && a->flags == b->flags &&
           memcmp(&a->tile, &b->tile, sizeof a->tile) == 0 && strcmp(a->entry, b->entry) == 0;
}

static size_t place_of(const GpuDevice *gpu, const Recipe *recipe) {
    size_t i = 0;
    while (i < gpu->built_count && !same_recipe(&gpu->built[i].recipe, recipe)) {
        i++;
    }
    return i;
}

bool kernel_is_built(const GpuDevice *gpu, const Recipe *recipe) {
    const size_t i = place_of(gpu, recipe);
    return i < gpu->built_count && gpu->built[i].failure.status == STATUS_OK;
}

bool kernel_build(GpuDevice *gpu, const Recipe *recipe, Kernel *kernel, Error *error) {
    const size_t i = place_of(gpu, recipe);
    if (i == gpu->built_count) {
        Built *all = grow(gpu->built, gpu->built_count, sizeof *all, error);
        if (!all) {
            return false;
        }
        gpu->built = all;
        all[gpu->built_count++] = (Built){.recipe = *recipe};
        if (!compile(gpu, recipe, &all[i].kernel, error)) {
            all[i].failure = *error;
        }
    }
    if (gpu->built[i].failure.status != STATUS_OK) {
        *error = gpu->built[i].failure;
        return false;
    }
    *kernel = gpu->built[i].kernel;
    return true;
}

void kernel_note_start(GpuDevice *gpu, const Recipe *recipe, const Error *refusal) {
    Built *built = &gpu->built[place_of(gpu, recipe)];
    built->has_started = !refusal;
    if (refusal) {
        built->failure = *refusal;
    }
}

bool kernel_has_started(const GpuDevice *gpu, const Recipe *recipe) {
    const size_t i = place_of(gpu, recipe);
    return i < gpu->built_count && gpu->built[i].has_started;
}

unsigned kernel_width(const GpuDevice *gpu) {
    const size_t lanes = gpu->form->threads == 1 ? gpu->limits.vector_width : 4;
    return lanes >= 16 ? 16 : lanes >= 8 ? 8 : 4;
}

bool kernel_build_plain(GpuDevice *gpu, Recipe *recipe, Kernel *kernel, Error *error) {
    recipe->tile.width =
        precisions[recipe->precision].needs_tensor_cores ? TENSOR_WIDTH : kernel_width(gpu);
    recipe->tile.threads = gpu->form->threads;
    while (!kernel_build(gpu, recipe, kernel, error)) {
        if (error->status != STATUS_UNSUPPORTED || recipe->tile.threads == 1) {
            return false;
        }
        recipe->tile.threads /= 2;
    }
    return true;
}

void kernels_discard(GpuDevice *gpu) {
    for (size_t i = 0; i < gpu->built_count; i++) {
        gpu->driver->discard(gpu, &gpu->built[i].kernel);
    }
    free(gpu->built);
    gpu->built = NULL;
    gpu->built_count = 0;
}

size_t launch_wave(const GpuDevice *gpu) {
    return gpu->limits.units * (gpu->form->threads == 1 ? 1 : 4);
}

bool launch_part(GpuDevice *gpu, const Launch *launch, size_t first, size_t count, Error *error) {
    KernelArgument arguments[KERNEL_BUFFERS + 2];
    size_t used = 0;
    for (; used < KERNEL_BUFFERS && launch->buffers[used]; used++) {
        arguments[used] = (KernelArgument){&launch->buffers[used], sizeof(void *)};
    }
    const uint32_t first_group = (uint32_t)first;
    arguments[used++] = launch->numbers;
    arguments[used++] = (KernelArgument){&first_group, sizeof first_group};
    if (!gpu->driver->launch(gpu, &launch->kernel, arguments, used, count, error)) {
        return false;
    }
    gpu->unsubmitted_seconds += (double)count * launch->group_seconds;
    if (gpu->unsubmitted_seconds < LAUNCH_SECONDS / 2 || !gpu->driver->submit) {
        return true;
    }
    gpu->unsubmitted_seconds = 0;
    return gpu->driver->submit(gpu, error);
}

static size_t groups_at_a_time(const GpuDevice *gpu, const Launch *launch) {
    size_t most = INT32_MAX / launch->kernel.threads;
    if (launch->group_seconds * (double)most > LAUNCH_SECONDS) {
        most = (size_t)(LAUNCH_SECONDS / launch->group_seconds);
    }
    // Whole waves leave no unit idle, whether it holds 1, 2, 3, 4 or 6 groups at once.
    const size_t wave = launch_wave(gpu);
    const size_t multiple = most >= 3 * wave ? 3 * wave : wave;
    return launch->groups <= most ? launch->groups : max_size(most / multiple, 1) * multiple;
}

bool launch_all(GpuDevice *gpu, const Launch *launch, Error *error) {
    const size_t step = groups_at_a_time(gpu, launch);
    for (size_t first = 0; first < launch->groups; first += step) {
        if (!launch_part(gpu, launch, first, min_size(step, launch->groups - first), error)) {
            return false;
        }
    }
    return true;
}
