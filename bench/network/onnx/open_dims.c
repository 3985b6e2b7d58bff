#include "network/onnx/open_dims.h"

#include "support/parse.h"
#include "support/text.h"

OpenDim *open_dims_find(OpenDims *open, const char *name) {
    for (size_t i = 0; i < open->count; i++) {
        if (strcmp(open->all[i].name, name) == 0) {
            return &open->all[i];
        }
    }
    return NULL;
}

bool open_dim_set(OpenDim *dim, size_t value, const char *set_by, Error *error) {
    if (dim->set_by && dim->value != value) {
        return fail(error, "dimension '%.100s' is %zu by %s, but %zu by %s", dim->name, dim->value,
                    dim->set_by, value, set_by);
    }
    dim->value = value;
    dim->set_by = set_by;
    return true;
}

// Names run words together, as "seqlen" does, so a part counts. A false match only asks for --dim.
static bool names_a_length(const char *name) {
    static const char *const parts[] = {"seq",   "len",   "time",  "step",  "height",
                                        "width", "frame", "token", "point", "node"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcasestr(name, parts[i])) {
            return true;
        }
    }
    return text_is_among(name, "t l s h w") || strpbrk(name, "*+/");
}

static bool may_be_batch(const OpenDim *dim) {
    const bool counts = strcasestr(dim->name, "num") || strcasestr(dim->name, "sample");
    return dim->comes_first && (dim->is_unnamed || !(counts || names_a_length(dim->name)));
}

static bool is_numbered(const char *name, const char *stem) {
    const size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && name[length] &&
           !name[length + strspn(name + length, "0123456789")];
}

// tf2onnx numbers the dimensions that nobody named. PyTorch numbers every open one, and often puts
// a length first, so there it takes --batch to make a batch likely.
static bool has_likely_name(const OpenDim *dim, bool has_option) {
    const bool has_no_name = dim->is_unnamed || is_numbered(dim->name, "unk__");
    return text_is_among(dim->name, "n b bs") ||
           (has_option ? has_no_name || is_numbered(dim->name, "s")
                       : has_no_name && !dim->first_of_three);
}

// A name that says so settles it. Otherwise it may be what comes first in an input: in one alone,
// or in several where --batch says that there is a batch.
static void find_batches(OpenDims *open, const NetworkSizing *sizing) {
    OpenDim *const end = open->all + open->count;
    bool any_named = false;
    size_t candidates = 0;
    for (OpenDim *dim = open->all; dim < end; dim++) {
        dim->is_batch =
            !dim->is_unnamed && strcasestr(dim->name, "batch") && !names_a_length(dim->name);
        any_named |= dim->is_batch;
        candidates += may_be_batch(dim);
    }
    if (any_named || sizing->unnamed_batch == UNNAMED_BATCH_ASKED_FOR) {
        return;
    }
    for (OpenDim *dim = open->all; dim < end; dim++) {
        const bool is_likely = has_likely_name(dim, sizing->batch > 0);
        const bool is_wanted =
            sizing->batch > 0 ? candidates == 1 || is_likely : candidates == 1 && !dim->set_by;
        if (is_wanted && may_be_batch(dim)) {
            const BatchGuess guess =
                is_likely && !dim->may_be_length ? BATCH_GUESS_LIKELY : BATCH_GUESS_DOUBTFUL;
            open->guess = guess > open->guess ? guess : open->guess;
            dim->is_batch = dim->is_assumed = true;
        }
    }
}

static void work_out_sum(OpenDims *open, OpenDim *sum) {
    char terms[256];
    char *rest = NULL;
    size_t total = 0;
    text_copy(terms, sizeof terms, sum->name);
    for (char *term = strtok_r(terms, "+", &rest); term; term = strtok_r(NULL, "+", &rest)) {
        term = text_trim(term);
        const OpenDim *dim = open_dims_find(open, term);
        uint64_t number = 0;
        Error ignored;
        if (dim ? !dim->set_by : !text_to_whole(term, "", 0, &number, &ignored)) {
            return;
        }
        total += min_size(dim ? dim->value : number, MOST_TENSOR_ELEMENTS + 1);
    }
    sum->value = total;
    sum->set_by = "its terms";
}

static bool name_unset(const OpenDims *open, Error *error) {
    char names[160] = "";
    char options[240] = "";
    size_t count = 0;
    for (size_t i = 0; i < open->count; i++) {
        const char *name = open->all[i].name;
        if (!open->all[i].set_by) {
            const char *quote = strpbrk(name, " *()[]<>|&;$?") ? "'" : "";
            text_append(names, sizeof names, "%s'%s'", count++ ? ", " : "", name);
            text_append(options, sizeof options, " --dim %s%s=N%s", quote, name, quote);
        }
    }
    if (count > 1) {
        return fail(error, "dimensions %s are not set: add%s", names, options);
    }
    return count == 0 || fail(error, "dimension %s is not set: add%s", names, options);
}

bool open_dims_complete(OpenDims *open, const NetworkSizing *sizing, Error *error) {
    size_t batch = sizing->batch;
    find_batches(open, sizing);
    // A sample's batch goes before the option's, and holds for the inputs that have no sample.
    for (size_t i = open->count; i-- > 0;) {
        OpenDim *dim = &open->all[i];
        if (sizing->batch > 0 && dim->is_batch && dim->is_from_option &&
            !open_dim_set(dim, sizing->batch, "--batch", error)) {
            return false;
        }
        batch = dim->is_batch && dim->set_by ? dim->value : batch;
    }
    for (OpenDim *dim = open->all; dim < open->all + open->count; dim++) {
        if (dim->is_batch && !dim->set_by) {
            dim->value = max_size(batch, 1);
            dim->set_by = "--batch";
            dim->is_assumed |= sizing->batch == 0;
        }
        dim->value *= dim->is_batch && sizing->unnamed_batch == UNNAMED_BATCH_DOUBLED ? 2 : 1;
    }
    for (OpenDim *dim = open->all; dim < open->all + open->count; dim++) {
        if (!dim->set_by && strchr(dim->name, '+')) {
            work_out_sum(open, dim);
        }
    }
    return name_unset(open, error);
}

bool open_dims_resolve(OpenDims *open, const Onnx__TensorShapeProto *shape, Dims *dims) {
    // Some writers give an empty shape for an unknown one.
    if (!shape || shape->n_dim == 0 || shape->n_dim > MOST_RANK) {
        return false;
    }
    dims->rank = shape->n_dim;
    for (size_t i = 0; i < dims->rank; i++) {
        const OpenDim *dim =
            shape->dim[i]->dim_param ? open_dims_find(open, shape->dim[i]->dim_param) : NULL;
        if (!dim && shape->dim[i]->dim_value <= 0) {
            return false;
        }
        dims->at[i] = dim ? dim->value : (size_t)shape->dim[i]->dim_value;
    }
    return dims_are_possible(dims);
}
