// The files in which Linux describes the processor and the cgroups, with a form feed between them.
// Also instruments: bench/backends/cpu/processor.c
#include "backends/cpu/processor.h"
#include "support/host.h"
#include "tests/fuzz/support/fuzz.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const files[] = {"cpuinfo",     "index0/level",          "index0/type",
                                    "index0/size", "index0/shared_cpu_map", "cgroup",
                                    "memory.max",  "memory.current",        "memory.stat",
                                    "cpu.max",     "cpu.cfs_quota_us",      "cpu.cfs_period_us"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // A cgroup's path must not lead out of the working folder.
    if (memmem(data, size, "..", 2)) {
        return 0;
    }
    require(mkdir("index0", 0700) == 0 || errno == EEXIST);
    char *text = fuzz_text(data, size);
    char *rest = text;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *content = rest ? strsep(&rest, "\f") : "";
        fuzz_file(files[i], content, strlen(content));
    }
    free(text);
    const Processor processor = processor_read("cpuinfo", ".");
    require(processor.name[0] != '\0' && !strchr(processor.name, '\n'));
    require(cgroup_processors("cgroup", ".") >= 1);
    (void)cgroup_free_bytes("cgroup", ".");
    return 0;
}
