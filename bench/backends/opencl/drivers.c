#include "backends/opencl/drivers.h"

#include "backends/gpu/cache.h"
#include "core/case.h"
#include "support/host.h"
#include "support/text.h"

#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PLATFORMS = 16
};

// Whatever the system's library finds by itself. On Android that library is the driver.
static const char default_driver[] = "the default driver";
static const char system_vendors[] = "/etc/OpenCL/vendors";
static const char install_one[] =
    "install your GPU's OpenCL driver, or pocl-opencl-icd to use the processor";

typedef struct {
    Driver *drivers;
    size_t count;
} DriverList;

static const char *environment_value(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static void add_library(DriverList *list, const char *library) {
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->drivers[i].name, library) == 0) {
            return;
        }
    }
    if (library[0] && list->count < MOST_DRIVERS) {
        text_copy(list->drivers[list->count++].name, sizeof list->drivers->name, library);
    }
}

static bool is_icd(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".icd") == 0;
}

static void add_icd(DriverList *list, const char *folder, const char *name) {
    char path[PATH_MAX];
    char library[sizeof list->drivers->name];
    path_in_folder(path, folder, name);
    if (is_icd(name) && host_read_line(path, library, sizeof library)) {
        add_library(list, library);
    }
}

// In the order of the files' names, so that a device keeps its number from run to run.
static void add_folder(DriverList *list, const char *folder) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        add_icd(list, folder, entries[i]->d_name);
        free(entries[i]);
    }
    if (count >= 0) {
        free(entries);
    }
}

// OCL_ICD_VENDORS holds a folder, an .icd file or a library.
static void add_chosen(DriverList *list, const char *chosen, const char *vendors) {
    struct stat status;
    const bool exists = stat(chosen, &status) == 0;
    if (exists && S_ISDIR(status.st_mode)) {
        add_folder(list, chosen);
    } else if (is_icd(chosen)) {
        add_icd(list, exists || strchr(chosen, '/') ? "" : vendors, chosen);
    } else if (exists || strstr(chosen, ".so")) {
        add_library(list, chosen);
    }
}

bool opencl_find_drivers(Driver *drivers, size_t *count, Error *error) {
    const char *chosen = environment_value("OCL_ICD_VENDORS");
    const char *vendors = environment_value("OPENCL_VENDOR_PATH");
    const char *conda = environment_value("CONDA_PREFIX");
    DriverList list = {drivers, 0};
    char path[PATH_MAX];
    for (const char *rest = getenv("OCL_ICD_FILENAMES"); path_list_next(&rest, path);) {
        add_library(&list, path);
    }
    if (chosen) {
        add_chosen(&list, chosen, vendors ? vendors : system_vendors);
    } else if (vendors) {
        add_folder(&list, vendors);
    } else {
        add_folder(&list, system_vendors);
        if (conda) {
            text_format(path, sizeof path, "%s%s", conda, system_vendors);
            add_folder(&list, path);
        }
        if (list.count == 0) {
            add_library(&list, default_driver);
        }
    }
    *count = list.count;
    if (list.count > 0 && strcmp(drivers->name, default_driver) != 0) {
        cache_settle();
    }
    return list.count > 0 ||
           fail_as(error, STATUS_UNSUPPORTED,
                   "no OpenCL driver: %s is %s, which holds no .icd file; unset it, or %s",
                   chosen ? "OCL_ICD_VENDORS" : "OPENCL_VENDOR_PATH", chosen ? chosen : vendors,
                   install_one);
}

static bool is_pocl(const char *library) {
    return strstr(file_base_name(library), "pocl") != NULL;
}

// Without a cache that it can write, PoCL shows no device or builds no kernel.
static bool give_pocl_a_cache(void) {
    char folder[PATH_MAX];
    if (environment_value("POCL_CACHE_DIR")) {
        text_copy(folder, sizeof folder, environment_value("POCL_CACHE_DIR"));
    } else {
        cache_user_folder("pocl/kcache", folder);
    }
    return cache_make_folder(folder) || !cache_path("pocl", folder) ||
           setenv("POCL_CACHE_DIR", folder, 1) == 0;
}

// Whether we may use the first `count` processors and no others.
static bool has_first_processors(size_t count) {
    cpu_set_t allowed, first;
    CPU_ZERO(&first);
    for (size_t i = 0; i < count; i++) {
        CPU_SET(i, &first);
    }
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_EQUAL(&allowed, &first);
}

// OpenCL has no portable way to ask for this. PoCL has one, under an old and a new name, and its
// units then show what was granted. Intel's variable leaves its units as they were.
static bool ask_for_threads(size_t threads) {
    static const char *const names[] = {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"};
    const size_t count = threads ? threads : host_processors();
    Word number;
    text_format(number.text, sizeof number.text, "%zu", count);
    bool fills_machine = has_first_processors(count);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (setenv(names[i], number.text, threads > 0) != 0) {
            return false;
        }
        const char *in_force = getenv(names[i]);
        fills_machine = fills_machine && in_force && strcmp(in_force, number.text) == 0;
    }
    // PoCL's threads sleep between launches, and Linux often wakes two on one core, which doubles a
    // short kernel's time. PoCL can pin them, but only thread i to processor i.
    return !fills_machine || setenv("POCL_AFFINITY", "1", 0) == 0;
}

// ocl-icd takes a library in OCL_ICD_VENDORS. The Khronos loader finds no folder of that name,
// and is left with OCL_ICD_FILENAMES.
static bool point_loader_at(const char *library) {
    return strcmp(library, default_driver) == 0 || (setenv("OCL_ICD_VENDORS", library, 1) == 0 &&
                                                    setenv("OCL_ICD_FILENAMES", library, 1) == 0);
}

static bool load_once(const Driver *driver, size_t threads, Error *error) {
    static Driver loaded;
    if (loaded.name[0]) {
        return strcmp(loaded.name, driver->name) == 0 ||
               fail_as(error, STATUS_UNSUPPORTED, "this process has already loaded %s",
                       loaded.name);
    }
    if (!point_loader_at(driver->name) || !ask_for_threads(threads) ||
        (is_pocl(driver->name) && !give_pocl_a_cache())) {
        return fail_as(error, STATUS_OUT_OF_MEMORY, "no memory for the environment");
    }
    if (!opencl_api_load(error)) {
        return false;
    }
    loaded = *driver;
    return true;
}

// An old loader ignores both variables and shows every driver's platforms, so each device would
// be listed once for each driver. The driver itself knows which are its own.
static void keep_own_platforms(const char *library, cl_platform_id *platforms, uint32_t *count) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    void *(*find)(const char *) = handle ? dlsym(handle, "clGetExtensionFunctionAddress") : NULL;
    __typeof__(opencl.clGetPlatformIDs) list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    if (!handle || (list && list(MOST_PLATFORMS, platforms, count) != OCL_SUCCESS)) {
        *count = 0;
    }
}

static const char *likely_cure(const char *library) {
    if (strcasestr(file_base_name(library), "rusticl")) {
        return "name your GPU's Mesa driver in RUSTICL_ENABLE (radeonsi, iris, panfrost, ...)";
    }
    if (is_pocl(library)) {
        return "check POCL_DEVICES, and that POCL_CACHE_DIR can be written";
    }
    glob_t nodes;
    bool denied = access("/dev/kfd", F_OK) == 0 && access("/dev/kfd", R_OK | W_OK) != 0;
    if (glob("/dev/dri/renderD*", 0, NULL, &nodes) == 0) {
        for (size_t i = 0; i < nodes.gl_pathc; i++) {
            denied = denied || access(nodes.gl_pathv[i], R_OK | W_OK) != 0;
        }
        globfree(&nodes);
    }
    return denied ? "you may not open the GPU: join the groups render and video, and log in again"
                  : "check that its GPU is present and its kernel module loaded, and that you are "
                    "in the render group";
}

// The loader skips a bad driver in silence; opening it here brings out the reason.
static bool explain_absence(const char *library, Error *error) {
    if (strcmp(library, default_driver) == 0) {
        return fail_as(error, STATUS_UNSUPPORTED, "no OpenCL driver: %s holds no .icd file; %s",
                       system_vendors, install_one);
    }
    if (!dlopen(library, RTLD_LAZY | RTLD_LOCAL)) {
        return fail_as(error, STATUS_UNSUPPORTED,
                       "the OpenCL driver does not load (%s); reinstall it or remove its .icd file",
                       dlerror());
    }
    return fail_as(error, STATUS_UNSUPPORTED, "the OpenCL driver %s shows no device; %s", library,
                   likely_cure(library));
}

static bool add_devices(cl_platform_id platform, OpenclHandle *devices, size_t *count,
                        Error *error) {
    const uint64_t kinds = OCL_DEVICE_TYPE_CPU | OCL_DEVICE_TYPE_GPU | OCL_DEVICE_TYPE_ACCELERATOR;
    cl_device_id ids[MOST_DEVICES];
    uint32_t found = 0;
    const int32_t code = opencl.clGetDeviceIDs(platform, kinds, MOST_DEVICES, ids, &found);
    for (size_t i = 0; code == OCL_SUCCESS && i < found && *count < MOST_DEVICES; i++) {
        devices[(*count)++] = (OpenclHandle){platform, ids[i]};
    }
    return code == OCL_DEVICE_NOT_FOUND || opencl_check(code, "listing the OpenCL devices", error);
}

bool opencl_load_driver(const Driver *driver, size_t threads, OpenclHandle *devices, size_t *count,
                        Error *error) {
    if (!load_once(driver, threads, error)) {
        return false;
    }
    cl_platform_id platforms[MOST_PLATFORMS];
    uint32_t platform_count = 0;
    const int32_t code = opencl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count);
    if (code == OCL_PLATFORM_NOT_FOUND_KHR) {
        platform_count = 0;
    } else if (!opencl_check(code, "listing the OpenCL platforms", error)) {
        return false;
    }
    if (platform_count > 1 && strcmp(driver->name, default_driver) != 0) {
        keep_own_platforms(driver->name, platforms, &platform_count);
    }
    *count = 0;
    for (size_t i = 0; i < min_size(platform_count, MOST_PLATFORMS); i++) {
        if (!add_devices(platforms[i], devices, count, error)) {
            return false;
        }
    }
    return *count > 0 || explain_absence(driver->name, error);
}
