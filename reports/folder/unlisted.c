#include "reports/folder/unlisted.h"

#include "reports/folder/file_kinds.h"
#include "reports/folder/files.h"
#include "results/results_file.h"

#include <fnmatch.h>
#include <string.h>

// A file with no fixed beginning is known by the one beside it that has `ending` for an extension.
static const struct {
    const char *pattern, *ending, *beginning;
} signatures[] = {
    {"report.html", ".html",
     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
     "<meta http-equiv=\"Content-Security-Policy\"\n      content=\"default-src 'none'; img-src"},
    {"report.md", ".md", "# fp16 against fp32: "},
    {"report.md", ".md", "> **Warning:** "},
    {"report.tex", ".tex", "% Compile with `pdflatex report.tex`"},
    {"*/*.tex", ".tex", "% Needs "},
    {"plots/!(*.tex)", ".gp", "# Run `gnuplot "},
    {"keep-*.txt", "-trtexec.sh", "#!/bin/sh\n# For TensorRT "},
    {"keep-*.sh", ".sh", "#!/bin/sh\n# For TensorRT "},
    {"compare.md", ".md", "## fp16bench compare. "},
    {"compare.xml", ".xml",
     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fp16bench compare\""},
    {"benchmark.json", ".json", "[\n"},
};

// A writer that was killed may have left less than the beginning.
static bool has_signature(Arena *arena, const char *folder, const char *name, bool may_be_cut) {
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (fnmatch(signatures[i].pattern, name, FNM_EXTMATCH) != 0) {
            continue;
        }
        const FileContents file =
            file_read(arena, folder, file_name_beside(arena, name, signatures[i].ending));
        const size_t length = strlen(signatures[i].beginning);
        if (file.bytes && (may_be_cut || file.size >= length) &&
            memcmp(file.bytes, signatures[i].beginning, min_size(file.size, length)) == 0) {
            return true;
        }
    }
    return false;
}

// One file that was copied from a report does not make its folder ours.
static bool was_written_to(Arena *arena, const char *folder, const char *name) {
    if (file_is_among(name, FILES_COMPARISON)) {
        return has_signature(arena, folder, "compare.xml", false);
    }
    return file_type(folder, results_file_names[SOURCE_MEASURED]) == FILE_REGULAR ||
           file_type(folder, results_file_names[SOURCE_MODELLED]) == FILE_REGULAR ||
           has_signature(arena, folder, "report.html", false);
}

bool unlisted_looks_ours(Arena *arena, const char *folder, const char *name) {
    return has_signature(arena, folder, name, true) && was_written_to(arena, folder, name);
}
