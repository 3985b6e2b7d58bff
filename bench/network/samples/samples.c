#include "network/samples/samples.h"

#include "input/arrays/npz.h"
#include "support/text.h"
#include "support/unicode.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Samples *samples;
    uint64_t bytes;
    size_t named[MOST_SAMPLES]; // the samples that are made of NAME=FILE
    size_t named_count;
    Sample *sample; // being read, and from where
    const char *path;
} SampleReader;

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool begin_sample(SampleReader *reader, Error *error) {
    Samples *samples = reader->samples;
    if (samples->count == MOST_SAMPLES) {
        return fail(error, "--sample: there may be at most %d samples", MOST_SAMPLES);
    }
    Sample *all = grow(samples->all, samples->count, sizeof *all, error);
    if (all) {
        samples->all = all;
        reader->sample = &all[samples->count++];
        *reader->sample = (Sample){.arrays = NULL};
    }
    return all != NULL;
}

static bool has_array_for(const Sample *sample, const char *input) {
    for (size_t i = 0; i < sample->array_count; i++) {
        if (sample->arrays[i].input && strcmp(sample->arrays[i].input, input) == 0) {
            return true;
        }
    }
    return false;
}

// Takes over the array.
static bool add_array(SampleReader *reader, const char *input, const char *origin, Array *array,
                      Error *error) {
    Sample *sample = reader->sample;
    SampleArray *arrays = grow(sample->arrays, sample->array_count, sizeof *arrays, error);
    if (!arrays) {
        array_free(array);
        return false;
    }
    sample->arrays = arrays;
    SampleArray *added = &arrays[sample->array_count++];
    *added = (SampleArray){.array = *array};
    if (!(added->origin = text_duplicate(origin, error)) ||
        (input && !(added->input = text_duplicate(input, error)))) {
        return false;
    }
    if (array->rank > MOST_RANK) {
        return fail(error, "%.300s has more than %d dimensions", origin, MOST_RANK);
    }
    added->dims.rank = array->rank;
    memcpy(added->dims.at, array->dimensions, array->rank * sizeof(size_t));
    reader->bytes += array->count * array->element_bytes;
    return reader->bytes <= MOST_ARRAY_FILE_BYTES ||
           fail(error, "--sample: the samples may have at most 16 GiB together");
}

// numpy.savez calls an array "arr_0" that it is given without a name.
static bool add_member(void *context, const char *name, Array *array, Error *error) {
    SampleReader *reader = context;
    if (has_array_for(reader->sample, name)) {
        array_free(array);
        return fail(error, "it has two arrays named '%.100s'", name);
    }
    char origin[320];
    text_format(origin, sizeof origin, "%.200s (%.100s)", reader->path, name);
    unicode_clean(origin);
    return add_array(reader, strcmp(name, "arr_0") == 0 ? NULL : name, origin, array, error);
}

// A sample is known by its hash, so the folders that it lay in are left out.
static void add_to_name(Sample *sample, const char *path, const MappedFile *file) {
    const char *slash = strrchr(path, '/');
    text_append(sample->name, sizeof sample->name, "%s%s", sample->name[0] ? "," : "",
                hashed_name(slash ? slash + 1 : path, file->bytes, file->size).text);
    unicode_clean(sample->name);
}

static bool read_file(SampleReader *reader, const char *input, const char *path, Error *error) {
    MappedFile file;
    Array array;
    if (!file_map(path, MOST_ARRAY_FILE_BYTES, &file, error)) {
        return false;
    }
    reader->path = path;
    bool ok = false;
    if (!npz_has_magic(file.bytes, file.size)) {
        ok = npy_parse(file.bytes, file.size, &array, error)
                 ? add_array(reader, input, path, &array, error)
                 : fail(error, "%s: %s", path, error->message);
    } else if (input) {
        error_set(error, STATUS_ERROR, "%.200s names its inputs itself: leave out '%.100s='", path,
                  input);
    } else {
        ok = npz_parse(file, add_member, reader, error) ||
             fail(error, "%.200s: %s", path, error->message);
    }
    if (ok) {
        add_to_name(reader->sample, path, &file);
    }
    reader->path = NULL;
    file_unmap(&file);
    return ok;
}

static int is_array_file(const struct dirent *entry) {
    const char *ending = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && ending && text_is_among(ending, ".npy .npz");
}

static bool read_folder(SampleReader *reader, const char *folder, Error *error) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_array_file, versionsort);
    if (count < 0) {
        return fail(error, "cannot read %.300s: %s", folder, strerror(errno));
    }
    bool ok = count > 0 || fail(error, "%.300s holds no .npy or .npz file", folder);
    if (reader->samples->count + (size_t)count > MOST_SAMPLES) {
        ok = fail(error, "%.300s holds %d samples, and there may be at most %d in all", folder,
                  count, MOST_SAMPLES);
    }
    const char *separator = folder[strlen(folder) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        text_format(path, sizeof path, "%s%s%s", folder, separator, entries[i]->d_name);
        ok = ok && begin_sample(reader, error) && read_file(reader, NULL, path, error);
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool read_named(SampleReader *reader, const char *text, const char *path, Error *error) {
    char *input = text_duplicate(text, error);
    if (!input) {
        return false;
    }
    input[path - 1 - text] = '\0';
    size_t turn = 0;
    while (turn < reader->named_count &&
           has_array_for(&reader->samples->all[reader->named[turn]], input)) {
        turn++;
    }
    bool ok = turn < reader->named_count || begin_sample(reader, error);
    if (ok && turn == reader->named_count) {
        reader->named[reader->named_count++] = reader->samples->count - 1;
    }
    if (ok) {
        reader->sample = &reader->samples->all[reader->named[turn]];
        ok = read_file(reader, input, path, error);
    }
    free(input);
    return ok;
}

// Either part may hold an equals sign, so the longest ending that is a file is taken for one.
static const char *path_in(const char *text) {
    const char *path = text;
    while (access(path, F_OK) != 0 && strchr(path, '=')) {
        path = strchr(path, '=') + 1;
    }
    return path == text || access(path, F_OK) == 0 ? path : strchr(text, '=') + 1;
}

bool samples_read(Samples *samples, const char *const *texts, size_t count, Error *error) {
    SampleReader reader = {.samples = samples};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const char *path = path_in(texts[i]);
        if (path > texts[i] + 1) {
            ok = read_named(&reader, texts[i], path, error);
        } else if (is_folder(path)) {
            ok = read_folder(&reader, path, error);
        } else {
            ok = begin_sample(&reader, error) && read_file(&reader, NULL, path, error);
        }
    }
    if (!ok) {
        unicode_clean(error->message);
    }
    return ok;
}

void samples_free(Samples *samples) {
    for (size_t index = 0; index < samples->count; index++) {
        Sample *sample = &samples->all[index];
        for (size_t i = 0; i < sample->array_count; i++) {
            free(sample->arrays[i].input);
            free(sample->arrays[i].origin);
            array_free(&sample->arrays[i].array);
        }
        free(sample->arrays);
    }
    free(samples->all);
    *samples = (Samples){0};
}
