#include "predict/gpus.h"

#include "input/decimal_marks.h"
#include "input/table.h"
#include "input/text_file.h"
#include "support/embedded.h"
#include "support/number_text.h"
#include "support/parse.h"
#include "support/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define KNOWN_GPUS "configs/gpus.csv"
#define GIB 0x1p30
#define ADVICE "; `predict --list` shows the known cards, and `--gpu FILE` takes your own"

enum {
    MOST_CARDS = 10000
};

// ---- Reading a table of cards ----

// A line of the table. Its capability and its memory are in other units than GpuSpec's.
typedef struct {
    GpuSpec gpu;
    double capability, memory_gib;
} CardLine;

// A figure's limits are wide enough for any card, and narrow enough to catch the wrong unit.
typedef struct {
    const char *name;
    size_t offset, text_size; // in CardLine; the size is 0 for a figure
    double least, most;
    bool whole, optional;
} CardColumn;

#define FIGURE(member) offsetof(CardLine, member), 0
#define TEXT(member) offsetof(CardLine, member), sizeof(((CardLine *)0)->member), .optional = true

static const CardColumn columns[] = {
    {"gpu", TEXT(gpu.name)},
    {"compute_capability", FIGURE(capability), 3, 29, .whole = false},
    {"sm_count", FIGURE(gpu.multiprocessors), 1, 1e5, .whole = true},
    {"boost_mhz", FIGURE(gpu.clock_mhz), 50, 2e4, .whole = false},
    {"fp32_per_clk_sm", FIGURE(gpu.rates[PRECISION_FP32]), 1, 1e5, .whole = true},
    {"fp16_per_clk_sm", FIGURE(gpu.rates[PRECISION_FP16]), 0, 1e5, .whole = true},
    {"tensor_fma_fp16acc", FIGURE(gpu.rates[PRECISION_TENSOR_ACC16]), 0, 1e6, .whole = true},
    {"tensor_fma_fp32acc", FIGURE(gpu.rates[PRECISION_TENSOR_ACC32]), 0, 1e6, .whole = true},
    {"mem_gbs", FIGURE(gpu.memory_gbps), 1, 1e6, .whole = false},
    {"l2_bytes", FIGURE(gpu.l2_bytes), 1024, 1e12, .whole = true},
    {"memory_gib", FIGURE(memory_gib), 0.01, 1e5, .optional = true},
    {"device", TEXT(gpu.device)},
    {"alias", TEXT(gpu.alias)},
    {"unverified", TEXT(gpu.unverified)},
};

static bool read_figure(char *text, const CardColumn *column, double *figure, Error *error) {
    const char *name = column->name;
    if (!*text) {
        *figure = NAN;
        return column->optional || fail(error, "%s is missing", name);
    }
    uint64_t whole = 0;
    if (column->whole && number_to_whole(text, name, 0, &whole, error)) {
        *figure = (double)whole;
    } else if (!table_plain_number(text, true, error) || !text_to_real(text, name, figure, error)) {
        return false;
    }
    // 1.555 is an A100's bandwidth in much of Europe, and no card's anywhere else.
    if (column->offset == offsetof(CardLine, gpu.memory_gbps) && *figure < 10 &&
        !table_refuse_doubtful(text, name, error)) {
        return false;
    }
    if (*figure < column->least || *figure > column->most ||
        (column->whole && *figure != floor(*figure))) {
        return fail(error,
                    column->whole ? "%s must be a whole number from %.13g to %.13g, not '%.60s'"
                                  : "%s must be a number from %.13g to %.13g, not '%.60s'",
                    name, column->least, column->most, text);
    }
    return true;
}

static bool read_cell(char *cell, const CardColumn *column, CardLine *line, Error *error) {
    void *value = (char *)line + column->offset;
    char empty[] = "";
    char *text = cell ? text_trim(cell) : empty;
    if (column->text_size == 0) {
        return read_figure(text, column, value, error);
    }
    text_copy(value, column->text_size, text);
    text_flatten(value);
    return strlen(text) < column->text_size ||
           fail(error, "%s is longer than %zu bytes", column->name, column->text_size - 1);
}

static bool read_gpu(char *const *cells, GpuSpec *gpu, Error *error) {
    CardLine line = {.capability = 0};
    bool ok = table_refuse_summary(text_trim(cells[0]), error);
    for (size_t i = 0; ok && i < COUNT_OF(columns); i++) {
        ok = read_cell(cells[i], &columns[i], &line, error);
    }
    if (!ok) {
        return false;
    }
    *gpu = line.gpu;
    gpu->capability = (int)lround(10 * line.capability);
    gpu->memory_bytes = line.memory_gib * GIB;
    gpu->rates[PRECISION_FP16_ACC32] = gpu->rates[PRECISION_FP32];
    if (!*gpu->name) {
        return fail(error, "gpu, the card's short name, is missing");
    }
    if (gpu->capability < 70 && gpu_has_tensor_cores(gpu)) {
        return fail(error, "tensor cores need compute capability 7.0 or later");
    }
    if (!*gpu->device) {
        text_copy(gpu->device, sizeof gpu->device, gpu->name);
    }
    text_format(gpu->notes, sizeof gpu->notes, "%s: %.0f SM%s at %.0f MHz", gpu->device,
                gpu->multiprocessors, gpu->multiprocessors == 1 ? "" : "s", gpu->clock_mhz);
    return true;
}

// Whether the two take the same time over everything.
static bool same_figures(const GpuSpec *a, const GpuSpec *b) {
    bool same = a->capability == b->capability && a->multiprocessors == b->multiprocessors &&
                a->clock_mhz == b->clock_mhz && a->memory_gbps == b->memory_gbps &&
                a->l2_bytes == b->l2_bytes;
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        same = same && a->rates[i] == b->rates[i];
    }
    return same;
}

typedef struct {
    const GpuSpec *gpus;
    const char *name;
} NameSearch;

static int order_by_name(const void *key, const void *index) {
    const NameSearch *search = key;
    return strcmp(search->name, search->gpus[*(const size_t *)index].name);
}

// `place` is where the name is in `by_name`, or belongs.
static const GpuSpec *find_place(const GpuList *list, const char *name, size_t *place) {
    const size_t found = equal_range(&(NameSearch){list->gpus, name}, list->by_name, list->count,
                                     sizeof *list->by_name, order_by_name, place);
    return found > 0 ? &list->gpus[list->by_name[*place]] : NULL;
}

const GpuSpec *gpus_find(const GpuList *list, const char *name) {
    size_t place = 0;
    return find_place(list, name, &place);
}

static bool append(GpuList *list, const GpuSpec *gpu, Error *error) {
    size_t place = 0;
    const GpuSpec *earlier = find_place(list, gpu->name, &place);
    if (earlier) {
        const bool same =
            same_figures(earlier, gpu) && !islessgreater(earlier->memory_bytes, gpu->memory_bytes);
        return same || fail(error, "two different cards are called '%s'", gpu->name);
    }
    if (list->count == MOST_CARDS) {
        return fail(error, "a run may model at most %d cards", MOST_CARDS);
    }
    GpuSpec *gpus = grow(list->gpus, list->count, sizeof *gpus, error);
    if (!gpus) {
        return false;
    }
    list->gpus = gpus;
    size_t *by_name = grow(list->by_name, list->count, sizeof *by_name, error);
    if (!by_name) {
        return false;
    }
    list->by_name = by_name;
    memmove(by_name + place + 1, by_name + place, (list->count - place) * sizeof *by_name);
    by_name[place] = list->count;
    gpus[list->count++] = *gpu;
    return true;
}

typedef struct {
    GpuList *list;
    const GpuList *known; // NULL while those are read
    Notes *notes;
    size_t rows, line;
    DecimalMarks marks;
} GpuListParser;

static bool take_row(void *context, char *const *cells, Error *error) {
    GpuListParser *reading = context;
    DecimalMarks marks = reading->marks;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        decimal_marks_see(&marks, columns[i].text_size == 0 ? cells[i] : NULL, reading->line);
    }
    GpuSpec gpu;
    if (!read_gpu(cells, &gpu, error)) {
        return false;
    }
    reading->marks = marks;
    const GpuSpec *namesake = reading->known ? gpus_find(reading->known, gpu.name) : &gpu;
    gpu.known = namesake && same_figures(namesake, &gpu);
    reading->rows++;
    return append(reading->list, &gpu, error);
}

static bool read_table(const char *name, const char *text, GpuListParser reading, Error *error) {
    const char *names[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        names[i] = columns[i].name;
    }
    const TableReader reader = {.names = names,
                                .count = COUNT_OF(columns),
                                .required = 1,
                                .take_row = take_row,
                                .context = &reading,
                                .kind = "a table of cards",
                                .notes = reading.notes,
                                .line = &reading.line};
    if (!table_read(name, text, &reader, error) ||
        !decimal_marks_check(&reading.marks, name, reading.notes, error)) {
        return false;
    }
    return reading.rows > 0 || fail(error, "%s: there is no card below the header", name);
}

bool gpus_known(GpuList *list, Error *error) {
    return read_table(KNOWN_GPUS, embedded_text(KNOWN_GPUS), (GpuListParser){.list = list}, error);
}

// ---- Finding a card by name ----

typedef struct {
    char text[128];
} Key;

// Letters and digits in lower case, without the brands that may stand in front.
static Key key_of(const char *name) {
    static const char *const brands[] = {"nvidia", "geforce", "tesla", "jetson", "agx"};
    Key key = {""};
    for (size_t length = 0; *name && length + 1 < sizeof key.text; name++) {
        if (isalnum((unsigned char)*name)) {
            key.text[length++] = (char)tolower((unsigned char)*name);
        }
    }
    const char *rest = key.text;
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        rest += strncmp(rest, brands[i], strlen(brands[i])) == 0 ? strlen(brands[i]) : 0;
    }
    memmove(key.text, rest, strlen(rest) + 1);
    return key;
}

// A name may lack its series, as "1080 Ti" does, or end in the memory, as nvidia-smi's do. Only
// the card's own size will do, because bandwidth and L2 may change with it.
static bool answers_to(const GpuSpec *gpu, const char *typed) {
    static const char *const series[] = {"", "gtx", "rtx"};
    const Key names[] = {key_of(gpu->name), key_of(gpu->device)};
    bool found = *gpu->alias && strcmp(key_of(gpu->alias).text, typed) == 0;
    for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(series); i++) {
        const char *name = names[i % COUNT_OF(names)].text;
        Key whole, sized;
        text_format(whole.text, sizeof whole.text, "%s%s", series[i / COUNT_OF(names)], typed);
        text_format(sized.text, sizeof sized.text, "%s%.0fgb", name, gpu->memory_bytes / GIB);
        found = found || strcmp(whole.text, name) == 0 || strcmp(whole.text, sized.text) == 0;
    }
    return found;
}

// Whether the card's full name goes on after the typed words.
static bool continues(const GpuSpec *gpu, const char *typed) {
    bool found = false;
    for (const char *end = strchr(gpu->device, ' '); end; end = strchr(end + 1, ' ')) {
        char words[sizeof gpu->device];
        text_format(words, sizeof words, "%.*s", (int)(end - gpu->device), gpu->device);
        found = found || strcmp(key_of(words).text, typed) == 0;
    }
    return found;
}

static bool refuse_name(const GpuList *known, const char *text, Error *error) {
    enum {
        MOST_NAMES = 64,
        NEAREST = 3
    };
    const Key typed = key_of(text);
    const char *names[MOST_NAMES];
    size_t others = 0;
    size_t listed = 0;
    size_t candidates = 0;
    char list[300] = "";
    for (size_t i = 0; known->gpus && i < min_size(known->count, MOST_NAMES); i++) {
        const GpuSpec *gpu = &known->gpus[i];
        const Key name = key_of(gpu->name);
        if (*typed.text && (strstr(key_of(gpu->device).text, typed.text) ||
                            strstr(typed.text, name.text) == typed.text)) {
            text_append(list, sizeof list, "%s%s", listed++ > 0 ? ", " : "", gpu->name);
            candidates += continues(gpu, typed.text);
        } else {
            names[others++] = gpu->name;
        }
    }
    if (candidates > 1) {
        return fail(error, "the card '%.60s' is ambiguous; the nearest are %s" ADVICE, text, list);
    }
    for (; listed < NEAREST && others > 0; listed++) {
        const char *nearest = text_nearest(typed.text, names, others);
        text_append(list, sizeof list, "%s%s", listed > 0 ? ", " : "", nearest);
        others--;
        for (size_t i = 0; i < others; i++) {
            names[i] = names[i] == nearest ? names[others] : names[i];
        }
    }
    return fail(error, "unknown card '%.60s'; the nearest are %s" ADVICE, text, list);
}

bool gpus_is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}

const GpuSpec *gpus_match(const GpuList *list, const char *text) {
    const Key typed = key_of(text);
    for (size_t i = 0; i < list->count; i++) {
        if (answers_to(&list->gpus[i], typed.text)) {
            return &list->gpus[i];
        }
    }
    return NULL;
}

static bool choose(const GpuList *known, const char *text, GpuList *chosen, Notes *notes,
                   Error *error) {
    const bool is_path = strchr(text, '/') || strcasestr(text, ".csv") || strcmp(text, "-") == 0;
    const GpuSpec *named = is_path ? NULL : gpus_match(known, text);
    if (named) {
        return append(chosen, named, error);
    }
    if (!is_path && !gpus_is_file(text)) {
        return refuse_name(known, text, error);
    }
    char *table = text_file_read(text, error);
    const bool ok =
        table && read_table(text_file_name(text), table,
                            (GpuListParser){.list = chosen, .known = known, .notes = notes}, error);
    free(table);
    return ok;
}

bool gpus_choose(const char *text, GpuList *chosen, Notes *notes, Error *error) {
    GpuList known = {0};
    const bool ok = gpus_known(&known, error) && choose(&known, text, chosen, notes, error);
    gpus_free(&known);
    return ok;
}

void gpus_free(GpuList *list) {
    free(list->gpus);
    free(list->by_name);
    *list = (GpuList){0};
}

double gpu_peak_gflops(const GpuSpec *gpu, Precision precision) {
    return 2 * gpu->rates[precision] * gpu->multiprocessors * gpu->clock_mhz / 1000;
}
