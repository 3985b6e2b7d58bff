#include "output/converted_file.h"

#include "cases/conversion_facts.h"
#include "cases/model_samples.h"
#include "network/convert/writer.h"
#include "network/runtime/loading.h"
#include "process/interrupt.h"
#include "reports/folder/draft.h"
#include "reports/folder/ownership.h"
#include "results/conversion_facts.h"
#include "support/text.h"
#include "support/unicode.h"

#include <errno.h>
#include <math.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDING ".onnx"
#define DATA_ENDING ".data"
#define UNCHECKED_NAME "unchecked" // within the draft

static bool is_part_of(const Network *network, const char *folder, const char *name) {
    Path path;
    Error unused;
    struct stat ours;
    struct stat theirs;
    const bool exists = path_join(&path, folder, name, &unused) && stat(path.text, &ours) == 0;
    for (const NetworkFile *each = network->files; exists && each; each = each->next) {
        if (stat(each->path, &theirs) == 0 && theirs.st_dev == ours.st_dev &&
            theirs.st_ino == ours.st_ino) {
            return true;
        }
    }
    return false;
}

bool converted_file_choose_names(ConvertedFile *file, Error *error) {
    const Network *network = file->request->flat->network;
    const char *slash = strrchr(network->path, '/');
    const char *base = slash ? slash + 1 : network->path;
    const char *dot = strrchr(base, '.');
    const int length =
        (int)(dot && dot > base && strcasecmp(dot, ENDING) == 0 ? (size_t)(dot - base)
                                                                : strlen(base));
    const char *format = formats[file->request->format].name;
    if (snprintf(file->data_name, sizeof file->data_name, "%.*s.%s" ENDING DATA_ENDING, length,
                 base, format) > NAME_MAX) {
        return fail(error, "the name of %.100s is too long to take an ending; rename it", base);
    }
    text_format(file->name, sizeof file->name, "%.*s.%s" ENDING, length, base, format);
    const char *const names[] = {file->name, file->data_name};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (is_part_of(network, file->folder, names[i])) {
            return fail_because(error, REASON_IN_THE_WAY,
                                "%.200s/%.200s is part of the original; choose another --out",
                                file->folder, names[i]);
        }
    }
    return ownership_check_files(file->folder, names, COUNT_OF(names), error);
}

typedef struct {
    const ConvertedFile *file;
    Inspection *inspection;
    Converter converter;
    MixedModel mixed;
    bool has_data;
    Error *refusal;
} Drafting;

// A power cut must not leave a name without its contents.
static bool close_on_disk(FILE *stream) {
    const bool is_stored = !stream || fsync(fileno(stream)) == 0 || errno == EINVAL;
    const int cause = errno;
    if (stream && fclose(stream) != 0) {
        return false;
    }
    errno = cause;
    return is_stored;
}

static bool write_files(Draft *draft, Drafting *work, Error *error) {
    const ConvertedFile *file = work->file;
    Network *network = file->request->flat->network;
    uint64_t bytes = 0;
    if (!model_measure(network, work->mixed.model, &bytes, error)) {
        return false;
    }
    work->has_data = bytes > MOST_ONNX_BYTES;
    ModelFiles files = {draft_open(draft, UNCHECKED_NAME, error), NULL, file->data_name};
    if (files.file && work->has_data) {
        files.data = draft_open(draft, file->data_name, error);
    }
    const bool is_open = files.file && (files.data || !work->has_data);
    bool ok = is_open && model_write(network, work->mixed.model, &files, error);
    FILE *const streams[] = {files.file, files.data};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        if (!close_on_disk(streams[i]) && ok) {
            ok = fail(error, "%s", strerror(errno));
        }
    }
    return ok || (is_open && fail(error, "cannot write %.200s/%.200s: %.100s", file->folder,
                                  file->name, error->message));
}

// Names of files and nodes need not be text.
static void add_fact(const Drafting *work, const char *name, double value, const char *text) {
    char clean[sizeof(Error)];
    text_copy(clean, sizeof clean, text);
    unicode_clean(clean);
    facts_add(work->file->facts, name, value, clean);
}

// A runtime that widens halves holds the weights several times over, which a large network forbids.
static void try_loading(const Drafting *work, const char *path) {
    const double timeout_s = work->file->options->timeouts.phase_s;
    Error failure = {.message = ""};
    Error unused;
    LoadOutcome outcome = LOAD_NOT_TRIED;
    if (!work->has_data) {
        outcome = runtime_loads(path, true, timeout_s, &failure)   ? LOAD_WORKS
                  : runtime_loads(path, false, timeout_s, &unused) ? LOAD_ONLY_UNOPTIMISED
                                                                   : LOAD_FAILS;
    }
    add_fact(work, CONVERTED_LOAD, outcome, failure.message);
}

static void add_facts(const Drafting *work, const Network *written) {
    const ConvertedFile *file = work->file;
    add_fact(work, CONVERTED_FILE, network_file_bytes(written), file->name);
    if (work->has_data) {
        add_fact(work, CONVERTED_DATA, NAN, file->data_name);
    }
    facts_add_number(file->facts, CONVERTED_ERROR, work->inspection->certified_error);
    conversion_add_counts(file->facts, &work->converter, &work->mixed, written);
}

// Sets the refusal where the file does not hold.
static bool read_back(const Drafting *work, const char *path, Error *error) {
    const ConvertedFile *file = work->file;
    Network written;
    const bool ok =
        model_read(file->options, path, file->sizing, file->request->samples, &written, error) ||
        fail(error, "cannot read the converted network back: %.400s", error->message);
    if (ok && inspection_certify(work->inspection, file->request, &written, work->refusal)) {
        work->refusal->status = STATUS_OK;
        add_facts(work, &written);
    }
    network_free(&written);
    return ok;
}

static bool write_draft(Draft *draft, void *context, Error *error) {
    Drafting *work = context;
    Path unchecked;
    Path data;
    Path named;
    if (!path_join(&unchecked, draft->path.text, UNCHECKED_NAME, error) ||
        !path_join(&data, draft->path.text, work->file->data_name, error) ||
        !path_join(&named, draft->path.text, work->file->name, error) ||
        !write_files(draft, work, error) || !read_back(work, unchecked.text, error)) {
        return false;
    }
    const bool holds = work->refusal->status == STATUS_OK;
    if (holds) {
        try_loading(work, unchecked.text);
    }
    if (interrupt_signal()) {
        return fail(error, "interrupted; no network was written");
    }
    const bool is_done =
        holds ? rename(unchecked.text, named.text) == 0 : !work->has_data || unlink(data.text) == 0;
    return is_done || fail(error, "cannot write in %.400s: %s", draft->folder, strerror(errno));
}

static bool replace(const ConvertedFile *file, DraftWriter *write, void *context, Error *error) {
    const char *const names[] = {file->data_name, file->name};
    return draft_replace_files(file->folder, names, COUNT_OF(names), write, context, error);
}

bool converted_file_write(const ConvertedFile *file, Inspection *inspection, Error *refusal,
                          Error *error) {
    Drafting work = {.file = file, .inspection = inspection, .refusal = refusal};
    const bool ok =
        converter_open(&work.converter, file->request->flat, file->request->format, error) &&
        converter_rewrite(&work.converter, inspection->keep, &work.mixed, error) &&
        replace(file, write_draft, &work, error);
    if (ok && refusal->status == STATUS_OK) {
        FactList *facts = file->facts;
        conversion_add_unconverted(facts, facts->records[facts->count - 1].subject,
                                   &work.converter);
    }
    mixed_model_free(&work.mixed);
    converter_close(&work.converter);
    return ok;
}

bool converted_file_remove(const ConvertedFile *file, Error *error) {
    return replace(file, draft_nothing, NULL, error);
}
