#include "network/onnx/symbols.h"

#include "support/parse.h"
#include "support/text.h"

#include <string.h>

Symbol *symbols_find(Symbols *symbols, const char *name) {
    for (size_t i = 0; i < symbols->count; i++) {
        if (strcmp(symbols->all[i].name, name) == 0) {
            return &symbols->all[i];
        }
    }
    return NULL;
}

bool symbol_set(Symbol *symbol, size_t value, const char *set_by, Error *error) {
    if (symbol->set_by && symbol->value != value) {
        return fail(error, "dimension '%.100s' is %zu by %s, but %zu by %s", symbol->name,
                    symbol->value, symbol->set_by, value, set_by);
    }
    symbol->value = value;
    symbol->set_by = set_by;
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

static bool names_the_batch(const Symbol *symbol) {
    return !symbol->is_unnamed && strcasestr(symbol->name, "batch") &&
           !names_a_length(symbol->name);
}

static bool may_be_batch(const Symbol *symbol) {
    const bool counts = strcasestr(symbol->name, "num") || strcasestr(symbol->name, "sample");
    return symbol->comes_first && (symbol->is_unnamed || !(counts || names_a_length(symbol->name)));
}

static bool is_numbered(const char *name, const char *stem) {
    const size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && name[length] &&
           !name[length + strspn(name + length, "0123456789")];
}

// tf2onnx numbers the dimensions that nobody named.
static bool has_no_name(const Symbol *symbol) {
    return symbol->is_unnamed || is_numbered(symbol->name, "unk__");
}

static bool has_usual_letter(const Symbol *symbol) {
    return text_is_among(symbol->name, "n b bs");
}

// PyTorch numbers every open dimension, and often puts a length first.
static bool yields_to_option(const Symbol *symbol) {
    return has_no_name(symbol) || has_usual_letter(symbol) || is_numbered(symbol->name, "s");
}

static BatchGuess guess_for(const Symbol *symbol, bool has_option) {
    const bool is_usual =
        has_usual_letter(symbol) || (has_no_name(symbol) && !symbol->first_of_three);
    const bool is_likely = has_option ? yields_to_option(symbol) : is_usual;
    return is_likely && !symbol->may_be_length ? GUESS_LIKELY : GUESS_DOUBTFUL;
}

// A name that says so settles it. Otherwise it may be what comes first in an input: in one alone,
// or in several where --batch says that there is a batch.
static void mark_batches(Symbols *symbols, const NetworkSizing *sizing) {
    Symbol *const end = symbols->all + symbols->count;
    bool any_named = false;
    size_t candidates = 0;
    for (Symbol *symbol = symbols->all; symbol < end; symbol++) {
        symbol->is_batch = names_the_batch(symbol);
        any_named |= symbol->is_batch;
        candidates += may_be_batch(symbol);
    }
    if (any_named || sizing->unstated == UNSTATED_IS_ASKED_FOR) {
        return;
    }
    for (Symbol *symbol = symbols->all; symbol < end; symbol++) {
        const bool is_wanted = sizing->batch > 0 ? candidates == 1 || yields_to_option(symbol)
                                                 : candidates == 1 && !symbol->set_by;
        if (is_wanted && may_be_batch(symbol)) {
            const BatchGuess guess = guess_for(symbol, sizing->batch > 0);
            symbols->guess = guess > symbols->guess ? guess : symbols->guess;
            symbol->is_batch = symbol->is_assumed = true;
        }
    }
}

static void work_out_sum(Symbols *symbols, Symbol *sum) {
    char terms[256];
    char *rest = NULL;
    size_t total = 0;
    text_copy(terms, sizeof terms, sum->name);
    for (char *term = strtok_r(terms, "+", &rest); term; term = strtok_r(NULL, "+", &rest)) {
        term = text_trim(term);
        const Symbol *symbol = symbols_find(symbols, term);
        uint64_t number = 0;
        Error ignored;
        if (symbol ? !symbol->set_by : !text_to_whole(term, "", 0, &number, &ignored)) {
            return;
        }
        total += min_size(symbol ? symbol->value : number, MOST_TENSOR_ELEMENTS + 1);
    }
    sum->value = total;
    sum->set_by = "its terms";
}

static bool name_unset(const Symbols *symbols, Error *error) {
    char names[160] = "";
    char options[240] = "";
    size_t count = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        const char *name = symbols->all[i].name;
        if (!symbols->all[i].set_by) {
            const char *quote = strpbrk(name, " *()[]<>|&;$?") ? "'" : "";
            text_append(names, sizeof names, "%s'%s'", count++ ? ", " : "", name);
            text_append(options, sizeof options, " --dim %s%s=N%s", quote, name, quote);
        }
    }
    return count == 0 ||
           fail(error, "%s %s %s not set: add%s", count > 1 ? "dimensions" : "dimension", names,
                count > 1 ? "are" : "is", options);
}

bool symbols_complete(Symbols *symbols, const NetworkSizing *sizing, Error *error) {
    size_t batch = sizing->batch;
    mark_batches(symbols, sizing);
    // A sample's batch goes before the option's, and holds for the inputs that have no sample.
    for (size_t i = symbols->count, asked = batch; i-- > 0;) {
        Symbol *symbol = &symbols->all[i];
        if (asked > 0 && symbol->is_batch && strcmp(or_empty(symbol->set_by), "--dim") == 0 &&
            !symbol_set(symbol, asked, "--batch", error)) {
            return false;
        }
        batch = symbol->is_batch && symbol->set_by ? symbol->value : batch;
    }
    for (size_t i = 0; i < symbols->count; i++) {
        Symbol *symbol = &symbols->all[i];
        if (symbol->is_batch && !symbol->set_by) {
            symbol->value = max_size(batch, 1);
            symbol->set_by = "--batch";
            symbol->is_assumed |= sizing->batch == 0;
        }
        if (symbol->is_batch && sizing->unstated == UNSTATED_IS_DOUBLED) {
            symbol->value *= 2;
        }
    }
    for (size_t i = 0; i < symbols->count; i++) {
        if (!symbols->all[i].set_by && strchr(symbols->all[i].name, '+')) {
            work_out_sum(symbols, &symbols->all[i]);
        }
    }
    return name_unset(symbols, error);
}

void symbols_list(const Symbols *symbols, char *text, size_t size) {
    text_copy(text, size, symbols->count > 0 ? "" : "none");
    for (size_t i = 0; i < symbols->count; i++) {
        text_append(text, size, "%s%s", i ? ", " : "", symbols->all[i].name);
    }
}

static const Onnx__TypeProto__Tensor *tensor_type(const Onnx__ValueInfoProto *declared) {
    return declared && declared->type ? declared->type->tensor_type : NULL;
}

ElementType declared_type(const Onnx__ValueInfoProto *declared) {
    return element_type_of(tensor_type(declared) ? tensor_type(declared)->elem_type : 0);
}

const Onnx__TensorShapeProto *declared_shape(const Onnx__ValueInfoProto *declared) {
    return tensor_type(declared) ? tensor_type(declared)->shape : NULL;
}

bool declared_dims(const Onnx__ValueInfoProto *declared, Symbols *symbols, Dims *dims) {
    const Onnx__TensorShapeProto *shape = declared_shape(declared);
    // Some writers give an empty shape for an unknown one.
    if (!shape || shape->n_dim == 0 || shape->n_dim > MOST_RANK) {
        return false;
    }
    dims->rank = shape->n_dim;
    for (size_t i = 0; i < dims->rank; i++) {
        const Symbol *symbol =
            shape->dim[i]->dim_param ? symbols_find(symbols, shape->dim[i]->dim_param) : NULL;
        if (!symbol && shape->dim[i]->dim_value <= 0) {
            return false;
        }
        dims->at[i] = symbol ? symbol->value : (size_t)shape->dim[i]->dim_value;
    }
    return dims_are_possible(dims);
}
