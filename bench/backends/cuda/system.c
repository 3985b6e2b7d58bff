#include "backends/cuda/system.h"

#include "backends/library.h"
#include "support/host.h"
#include "support/parse.h"
#include "support/text.h"

#include <ctype.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// TX1 and Nano, TX2, Xavier, and Orin before and after JetPack 6.
#define JETSON_GPU "/sys/class/devfreq/*.{gpu,gp10b,gv11b,ga10b}"

typedef bool FolderTest(const char *folder);

static bool read_in(const char *folder, const char *name, char *line, size_t size) {
    char path[PATH_MAX];
    path_in_folder(path, folder, name);
    return host_read_line(path, line, size);
}

// The first path that matches and passes the test, if there is a test.
static bool find(const char *pattern, FolderTest *test, char path[PATH_MAX]) {
    const char *root = getenv("FP16BENCH_SYSTEM_ROOT");
    glob_t found = {0};
    bool passed = false;
    glob_pattern_under(path, PATH_MAX, root ? root : "", pattern);
    if (glob(path, GLOB_BRACE, NULL, &found) == 0) {
        for (size_t i = 0; !passed && i < found.gl_pathc; i++) {
            text_copy(path, PATH_MAX, found.gl_pathv[i]);
            passed = !test || test(path);
        }
    }
    globfree(&found);
    return passed;
}

static bool read_field(const char *file, const char *key, char *value, size_t size) {
    char path[PATH_MAX];
    return find(file, NULL, path) && host_read_field(path, key, value, size);
}

// NVIDIA makes bridges and audio devices too.
static bool is_nvidia_gpu(const char *folder) {
    char word[32];
    return read_in(folder, "vendor", word, sizeof word) && strcmp(word, "0x10de") == 0 &&
           read_in(folder, "class", word, sizeof word) && strncmp(word, "0x03", 4) == 0;
}

// The driver stops at the first entry that is neither a number nor a GPU's or a partition's name.
static bool are_hidden(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !isdigit((unsigned char)visible[0]) && strncmp(visible, "GPU-", 4) != 0 &&
           strncmp(visible, "MIG-", 4) != 0;
}

bool system_has_nvidia_gpu(void) {
    char path[PATH_MAX];
    return !are_hidden() && (find("/dev/{nvidia[0-9]*,nvhost-gpu,nvgpu/igpu0}", NULL, path) ||
                             find("/proc/driver/nvidia/gpus/*", NULL, path) ||
                             find("/usr/lib/wsl/lib/libcuda.so.1", NULL, path) ||
                             find("/sys/bus/pci/devices/*", is_nvidia_gpu, path));
}

// "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.95.05  Tue Sep 23 ..."
void system_driver_version(char *text, size_t size) {
    char line[256];
    text[0] = '\0';
    char *rest =
        read_field("/proc/driver/nvidia/version", "NVRM version", line, sizeof line) ? line : NULL;
    while (rest && !text[0]) {
        const char *word = strsep(&rest, " ");
        if (isdigit((unsigned char)word[0]) && strchr(word, '.')) {
            text_copy(text, size, word);
        }
    }
}

// "# R32 (release), REVISION: 7.1, GCID: ..."
void jetson_release(char *text, size_t size) {
    char line[256];
    char release[16];
    char revision[16];
    text[0] = '\0';
    if (read_field("/etc/nv_tegra_release", "#", line, sizeof line) &&
        sscanf(line, "R%15[0-9]%*[^,], REVISION: %15[^, ]", release, revision) == 2) {
        text_format(text, size, "L4T %s.%s", release, revision);
    }
}

// The status is "pmode:0001 fmode:...", and the modes are named by "< POWER_MODEL ID=1 NAME=5W >".
void jetson_power_mode(char *text, size_t size) {
    char line[128];
    char label[64];
    char key[64];
    text[0] = '\0';
    if (!read_field("/var/lib/nvpmodel/status", "pmode", line, sizeof line) ||
        !isdigit((unsigned char)line[0])) {
        return;
    }
    const unsigned long mode = strtoul(line, NULL, 10);
    text_format(text, size, "%lu", mode);
    text_format(key, sizeof key, "< POWER_MODEL ID=%lu", mode);
    if (read_field("/etc/nvpmodel.conf", key, line, sizeof line) &&
        sscanf(line, "NAME=%63[^ >]", label) == 1) {
        text_format(text, size, "%s", label);
    }
}

static bool is_gpu_zone(const char *folder) {
    char type[64];
    return read_in(folder, "type", type, sizeof type) && strncasecmp(type, "gpu-therm", 9) == 0;
}

static double read_number(const char *folders, FolderTest *test, const char *name) {
    char folder[PATH_MAX];
    char line[64];
    double value = NAN;
    Error ignored;
    const bool known = find(folders, test, folder) && read_in(folder, name, line, sizeof line) &&
                       text_to_real(line, name, &value, &ignored);
    return known ? value : NAN;
}

void jetson_read_sensors(Sensors *sensors) {
    sensors->clock_mhz = read_number(JETSON_GPU, NULL, "cur_freq") / 1e6;
    const double celsius = read_number("/sys/class/thermal/*", is_gpu_zone, "temp") / 1e3;
    sensors->temperature_c = celsius > -200 ? celsius : NAN; // a sleeping GPU reads -256
}
