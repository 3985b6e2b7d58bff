#include "input/network/onnx/symbols.h"

#include "core/text.h"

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

// A default of 1 for any of these would give times that look right and mean nothing.
static bool names_a_length(const char *name) {
    static const char *const words[] = {"seq",   "len",   "time",   "step",  "height", "width",
                                        "frame", "token", "sample", "point", "num",    "node"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasestr(name, words[i])) {
            return !strchr(name, ':'); // "tokens:0" is an input's axis that has no name
        }
    }
    return strlen(name) == 1 && strchr("TLSHWtlshw", name[0]);
}

// A name that says so settles it. Otherwise it is what comes first in an input.
static void mark_batches(Symbols *symbols) {
    bool any_named = false;
    for (size_t i = 0; i < symbols->count; i++) {
        Symbol *symbol = &symbols->all[i];
        symbol->is_batch = strcasestr(symbol->name, "batch") && !strpbrk(symbol->name, "*+/:");
        any_named |= symbol->is_batch;
    }
    for (size_t i = 0; i < symbols->count; i++) {
        Symbol *symbol = &symbols->all[i];
        symbol->is_batch |= symbol->comes_first && !names_a_length(symbol->name) &&
                            (!any_named || strchr(symbol->name, ':'));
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

bool symbols_complete(Symbols *symbols, size_t batch, Error *error) {
    mark_batches(symbols);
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
