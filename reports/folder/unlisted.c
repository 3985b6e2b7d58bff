#include "reports/folder/unlisted.h"

#include "reports/folder/keep_files.h"
#include "reports/folder/names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 4096, // a killed writer leaves whole buffers
    WRITING_S = 60      // a report is written, or copied, in less; a file that is newer was edited
};

// How version 0.2.0 began and ended each file. The first pattern that matches counts.
typedef struct {
    const char *pattern, *head, *tails[2];
    bool (*fits)(const Evidence *evidence, const FolderEntry *file); // with the files beside it
} Form;

static const Form *form_of(const char *name);

static bool is_cut_off(const FolderEntry *file) {
    return file->size % BLOCK_BYTES == 0;
}

static bool is_whole(const FolderEntry *file) {
    const Form *form = form_of(file->name);
    const bool ends = form->tails[0] ? entry_ends_with(file, form->tails[0]) ||
                                           (form->tails[1] && entry_ends_with(file, form->tails[1]))
                                     : entry_is_whole_picture(file);
    return ends && entry_starts_with(file, form->head);
}

static bool is_newer(const FolderEntry *file, time_t written) {
    return written != 0 && file->modified > written + WRITING_S;
}

FolderEntry evidence_beside(const Evidence *evidence, const FolderEntry *file, const char *ending) {
    const int stem = (int)(strrchr(file->name, '.') - file->name);
    return entry_read(evidence->arena, evidence->folder,
                      arena_text(evidence->arena, "%.*s%s", stem, file->name, ending));
}

// ---- A report

// What the Markdown and the LaTeX have and the HTML lacks.
static const char markup_words[] =
    "Compile with pdflatex report.tex in this folder a4paper article utf8 inputenc margin 20mm "
    "geometry booktabs graphicx 0pt 4pt 5pt 1em totalnumber 0.95 0.05 0.85 document itemize quote "
    "tabular figure htbp Needs and Figures italics are modelled not measured The table goes on "
    "report.html Some details left out to keep short has them 8288";

static size_t word_length(const char *word) {
    size_t length = 0;
    while (isalnum((unsigned char)word[length]) ||
           (length > 0 && word[length] == '.' && isdigit((unsigned char)word[length + 1]))) {
        length++;
    }
    return length;
}

// How much to pass over: a command, a file's name, a code point or a table's alignments.
static size_t markup_length(const char *at) {
    static const char *const starts[] = {"{plots/", "{tables/", "(plots/", "{@{}", "U+"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(at, starts[i], strlen(starts[i])) == 0) {
            return strlen(starts[i]) + strcspn(at + strlen(starts[i]), "})]@\n");
        }
    }
    return *at == '\\' ? 1 + word_length(at + 1) : 0;
}

// All forms say the same, so a word or a number that the HTML lacks is an author's.
static bool agrees_with_html(const Evidence *evidence, const FolderEntry *file) {
    const char *html = evidence->html.bytes;
    if (!html) {
        return true;
    }
    const char *end = html + evidence->html.size;
    const char *place = html;
    for (const char *at = file->bytes; *at;) {
        const size_t markup = markup_length(at);
        const size_t length = markup > 0 ? 0 : word_length(at);
        if (length > 2 && !memmem(markup_words, sizeof markup_words, at, length)) {
            place = memmem(place, (size_t)(end - place), at, length);
            place = place ? place : memmem(html, evidence->html.size, at, length);
        }
        if (!place) {
            return false;
        }
        at += max_size(markup + length, 1);
    }
    return true;
}

static bool is_as_old_as_report(const Evidence *evidence, const FolderEntry *file) {
    return !is_newer(file, evidence->report_written);
}

static bool fits_text(const Evidence *evidence, const FolderEntry *file) {
    return is_as_old_as_report(evidence, file) && agrees_with_html(evidence, file);
}

// A warning may stand above the title.
static bool fits_markdown(const Evidence *evidence, const FolderEntry *file) {
    static const char title[] = "# fp16 against fp32: speed, error and memory\n";
    return (entry_starts_with(file, title) ||
            (entry_starts_with(file, "> **Warning:** ") && strstr(file->bytes, title))) &&
           fits_text(evidence, file);
}

static bool fits_latex_part(const Evidence *evidence, const FolderEntry *file) {
    const char *input = arena_text(evidence->arena, "\\input{%s}", file->name);
    return evidence->latex.bytes && strstr(evidence->latex.bytes, input) &&
           fits_text(evidence, file);
}

static bool names_itself(const Evidence *evidence, const FolderEntry *script) {
    const char *name = strchr(script->name, '/') + 1;
    return entry_starts_with(script, arena_text(evidence->arena, "# Run `gnuplot %s` in", name));
}

static bool fits_script(const Evidence *evidence, const FolderEntry *file) {
    return names_itself(evidence, file) && is_as_old_as_report(evidence, file);
}

static bool fits_data(const Evidence *evidence, const FolderEntry *file) {
    const FolderEntry script = evidence_beside(evidence, file, ".gp");
    return names_itself(evidence, &script) && strstr(file->bytes, "\n# Columns: x (") &&
           is_as_old_as_report(evidence, file);
}

static unsigned long script_width(const FolderEntry *script) {
    static const char setting[] = "set terminal svg size ";
    const char *at = strstr(script->bytes, setting);
    return at ? strtoul(at + strlen(setting), NULL, 10) : 0;
}

// Where the report lacks its pictures, it asks for them to be drawn later.
static bool fits_picture(const Evidence *evidence, const FolderEntry *file) {
    const FolderEntry script = evidence_beside(evidence, file, ".gp");
    const bool were_drawn = evidence->html.bytes && strstr(evidence->html.bytes, "data:image/svg");
    return names_itself(evidence, &script) && (!were_drawn || is_as_old_as_report(evidence, file));
}

static bool fits_svg(const Evidence *evidence, const FolderEntry *file) {
    return fits_picture(evidence, file) && strstr(file->bytes, "<desc>Produced by GNUPLOT");
}

// It has twice the SVG's width.
static bool fits_png(const Evidence *evidence, const FolderEntry *file) {
    enum {
        WIDTH_AT = 18 // its low two bytes
    };
    const FolderEntry script = evidence_beside(evidence, file, ".gp");
    const unsigned char *bytes = (const unsigned char *)file->bytes;
    return fits_picture(evidence, file) && file->size > WIDTH_AT + 1 &&
           256UL * bytes[WIDTH_AT] + bytes[WIDTH_AT + 1] == 2 * script_width(&script);
}

// Each program has its own bytes in the second line; these are cairo's.
static bool fits_pdf(const Evidence *evidence, const FolderEntry *file) {
    return fits_picture(evidence, file) && strstr(file->bytes, "\n%\xb5\xed\xae\xfb\n");
}

// ---- A keep list

static bool fits_keep_list(const Evidence *evidence, const FolderEntry *file) {
    const FolderEntry script = evidence_beside(evidence, file, KEEP_SCRIPT_ENDING);
    if (!script.bytes || !is_whole(&script) || is_newer(file, script.modified)) {
        return false;
    }
    for (const char *line = file->bytes; *line;) {
        const size_t length = strcspn(line, "\n");
        if (!memmem(script.bytes, script.size, line, length)) {
            return false;
        }
        line += length + (line[length] == '\n');
    }
    return true;
}

static bool fits_keep_script(const Evidence *evidence, const FolderEntry *file) {
    const int stem = (int)(strlen(file->name) - strlen(KEEP_SCRIPT_ENDING));
    const char *name = arena_text(evidence->arena, "%.*s" KEEP_LIST_ENDING, stem, file->name);
    const FolderEntry list = entry_read(evidence->arena, evidence->folder, name);
    return list.bytes && !is_newer(file, list.modified);
}

// ---- A comparison

static bool fits_comparison(const Evidence *evidence, const FolderEntry *file) {
    return !is_newer(file, evidence->comparison_written);
}

// Other programs write this format too.
static bool fits_benchmark(const Evidence *evidence, const FolderEntry *file) {
    return evidence->comparison_written != 0 && fits_comparison(evidence, file) &&
           (strcmp(file->bytes, "[\n]\n") == 0 ||
            (strstr(file->bytes, "\"unit\": \"ms\"") && strstr(file->bytes, "; error ")));
}

static const Form forms[] = {
    {"report.html",
     "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n<meta "
     "name=\"viewport\" "
     "content=\"width=device-width, initial-scale=1\">\n<meta http-equiv=\"Content-Security-Policy"
     "\"\n      content=\"default-src 'none'; img-src data:;",
     {"});\n</script>\n</body>\n</html>\n"},
     is_as_old_as_report},
    {"report.md", "", {"\n\n", "report.html has them.\n"}, fits_markdown},
    {"report.tex",
     "% Compile with `pdflatex report.tex` in this folder.\n\\documentclass[a4paper]{article}\n",
     {"\n\n\\end{document}\n"},
     fits_text},
    {"tables/*",
     "% Needs booktabs and graphicx.\n",
     {"\\smallskip\n", "\\par}\n"},
     fits_latex_part},
    {"*.tex", "% Needs graphicx.\n", {"}\n\\end{figure}\n"}, fits_latex_part},
    {"*.gp", "# Run `gnuplot ", {"}\nunset output\n"}, fits_script},
    {"*.dat", "# ", {"\n\n\n"}, fits_data},
    {"*.svg", "<?xml ", {NULL}, fits_svg},
    {"*.png", "\x89PNG", {NULL}, fits_png},
    {"*.pdf", "%PDF-", {NULL}, fits_pdf},
    {"*.txt", "", {"\n"}, fits_keep_list},
    {"*.sh", "#!/bin/sh\n# For TensorRT 8.4 to 10.", {"\n    \"$@\"\n"}, fits_keep_script},
    {"compare.md", "## fp16bench compare. ", {"\n\n"}, fits_comparison},
    {"compare.xml",
     "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fp16bench compare\"",
     {"</testsuites>\n"},
     fits_comparison},
    {"*", "[\n", {"\n]\n"}, fits_benchmark},
};

static const Form *form_of(const char *name) {
    const Form *form = forms;
    while (fnmatch(form->pattern, name, 0) != 0) {
        form++;
    }
    return form;
}

// The file, where it looks like ours; and the earliest time that such a file was written.
static FolderEntry take_witness(const Evidence *evidence, const char *name, time_t *written) {
    const FolderEntry file = entry_read(evidence->arena, evidence->folder, name);
    if (!file.bytes || !is_whole(&file)) {
        return (FolderEntry){.name = name};
    }
    *written = *written != 0 && *written < file.modified ? *written : file.modified;
    return file;
}

Evidence evidence_in(Arena *arena, const char *folder) {
    Evidence evidence = {.arena = arena, .folder = folder};
    evidence.html = take_witness(&evidence, "report.html", &evidence.report_written);
    evidence.latex = take_witness(&evidence, "report.tex", &evidence.report_written);
    if (is_newer(&evidence.html, evidence.report_written)) {
        evidence.html.bytes = NULL;
    }
    take_witness(&evidence, "compare.xml", &evidence.comparison_written);
    take_witness(&evidence, "compare.md", &evidence.comparison_written);
    return evidence;
}

bool unlisted_is_ours(const Evidence *evidence, const FolderEntry *file) {
    if (!file->bytes || file->size == 0 ||
        !name_is_among(file->name, NAMES_OF_A_REPORT | NAMES_COMPARISON)) {
        return false;
    }
    const Form *form = form_of(file->name);
    return (is_whole(file) || (is_cut_off(file) && entry_starts_with(file, form->head))) &&
           form->fits(evidence, file);
}

bool unlisted_is_stub(const FolderEntry *file) {
    const char *head = form_of(file->name)->head;
    return file->bytes && file->size <= strlen(head) && memcmp(file->bytes, head, file->size) == 0;
}
