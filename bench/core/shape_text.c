#include "core/shape_text.h"

#include "support/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t offset;  // of the first of its numbers in ConvShape
    size_t numbers; // 2 for HxW, 4 for TxLxBxR
    size_t least;   // which is also the default
    bool optional;
} ConvField;

static const ConvField conv_fields[] = {
    {"n", offsetof(ConvShape, n), 1, 1, false},
    {"c", offsetof(ConvShape, c), 1, 1, false},
    {"h", offsetof(ConvShape, h), 1, 1, false},
    {"w", offsetof(ConvShape, w), 1, 1, false},
    {"k", offsetof(ConvShape, k), 1, 1, false},
    {"r", offsetof(ConvShape, r), 1, 1, false},
    {"s", offsetof(ConvShape, s), 1, 1, false},
    {"stride", offsetof(ConvShape, stride_h), 2, 1, true},
    {"pad", offsetof(ConvShape, pad_top), 4, 0, true},
    {"dilation", offsetof(ConvShape, dilation_h), 2, 1, true},
    {"groups", offsetof(ConvShape, groups), 1, 1, true},
};

enum {
    CONV_FIELDS = COUNT_OF(conv_fields),
    MOST_NUMBERS = 4
};

static void print_conv(const ConvShape *conv, ShapeText *out) {
    for (const ConvField *field = conv_fields; field < conv_fields + CONV_FIELDS; field++) {
        size_t values[MOST_NUMBERS];
        size_t count = field->numbers;
        memcpy(values, (const char *)conv + field->offset, count * sizeof *values);
        while (count > 1 && memcmp(values, values + count / 2, count / 2 * sizeof *values) == 0) {
            count /= 2;
        }
        text_append(out->text, sizeof out->text, "%s%s=%zu", field == conv_fields ? "" : ",",
                    field->name, values[0]);
        for (size_t i = 1; i < count; i++) {
            text_append(out->text, sizeof out->text, "x%zu", values[i]);
        }
    }
}

static void print_gemm(const GemmShape *gemm, ShapeText *out) {
    text_format(out->text, sizeof out->text, "%zux%zux%zu", gemm->m, gemm->n, gemm->k);
    if (gemm->transpose_a || gemm->transpose_b || gemm->batch > 1) {
        text_append(out->text, sizeof out->text, ":%c%c", gemm->transpose_a ? 't' : 'n',
                    gemm->transpose_b ? 't' : 'n');
    }
    if (gemm->batch > 1) {
        text_append(out->text, sizeof out->text, ":b%zu", gemm->batch);
    }
}

static void print_qr(const QrShape *qr, ShapeText *out) {
    text_format(out->text, sizeof out->text, "%zux%zu", qr->m, qr->n);
    if (qr->condition > 0) {
        text_append(out->text, sizeof out->text, ":cond=%s", text_real(qr->condition).text);
    }
}

ShapeText shape_text(const Shape *shape) {
    ShapeText out = {""};
    if (shape->workload == WORKLOAD_GEMM) {
        print_gemm(&shape->gemm, &out);
    } else if (shape->workload == WORKLOAD_CONV) {
        print_conv(&shape->conv, &out);
    } else {
        print_qr(&shape->qr, &out);
    }
    return out;
}

static size_t count_parts(const char *text) {
    size_t count = 1;
    for (; *text; text++) {
        count += *text == 'x';
    }
    return count;
}

static bool parse_size(char *text, const char *name, size_t least, size_t *size, Error *error) {
    uint64_t value = 0;
    const bool parsed = text_to_whole(text_trim(text), name, least, &value, error);
    *size = value;
    return parsed;
}

// Takes "MxNxK" or "MxN" off the front of `rest`.
static bool parse_dimensions(char **rest, size_t *const *sizes, size_t count, Error *error) {
    static const char *const names[] = {"m", "n", "k"};
    char *dimensions = strsep(rest, ":");
    if (count_parts(dimensions) != count) {
        return fail(error, "expected %s", count == 3 ? "MxNxK, as in 1024x16x512" : "MxN");
    }
    for (size_t i = 0; i < count; i++) {
        if (!parse_size(strsep(&dimensions, "x"), names[i], 1, sizes[i], error)) {
            return false;
        }
    }
    return true;
}

static bool parse_gemm(char *rest, GemmShape *gemm, Error *error) {
    if (!parse_dimensions(&rest, (size_t *[]){&gemm->m, &gemm->n, &gemm->k}, 3, error)) {
        return false;
    }
    bool has_transposes = false;
    while (rest) {
        char *part = text_trim(strsep(&rest, ":"));
        if (!has_transposes && strlen(part) == 2 && strspn(part, "nt") == 2) {
            has_transposes = true;
            gemm->transpose_a = part[0] == 't';
            gemm->transpose_b = part[1] == 't';
        } else if (gemm->batch != 0 || part[0] != 'b') {
            return fail(error,
                        "unexpected ':%s'; the sizes may be followed by one of :nn, :nt, :tn "
                        "and :tt, and by a batch such as :b32",
                        part);
        } else if (!parse_size(part + 1, "the batch", 1, &gemm->batch, error)) {
            return false;
        }
    }
    gemm->batch = max_size(gemm->batch, 1);
    return true;
}

static bool parse_qr(char *rest, QrShape *qr, Error *error) {
    if (!parse_dimensions(&rest, (size_t *[]){&qr->m, &qr->n}, 2, error)) {
        return false;
    }
    if (!rest) {
        return true;
    }
    if (strcmp(text_trim(strsep(&rest, "=")), "cond") != 0 || !rest) {
        return fail(error, "only a condition number may follow the sizes, as in :cond=1e4");
    }
    return text_to_real(text_trim(rest), "cond", &qr->condition, error) &&
           (qr->condition >= 1 || fail(error, "cond must be at least 1"));
}

static bool parse_conv_field(const ConvField *field, char *text, ConvShape *conv, Error *error) {
    size_t values[MOST_NUMBERS] = {field->least};
    const size_t count = text ? count_parts(text) : 1;
    if (field->numbers % count != 0) {
        return fail(error, "%s takes one number%s%s", field->name,
                    field->numbers > 1 ? " or HxW" : "", field->numbers > 2 ? " or TxLxBxR" : "");
    }
    for (size_t i = 0; text && i < count; i++) {
        if (!parse_size(strsep(&text, "x"), field->name, field->least, &values[i], error)) {
            return false;
        }
    }
    for (size_t i = count; i < field->numbers; i++) {
        values[i] = values[i - count];
    }
    memcpy((char *)conv + field->offset, values, field->numbers * sizeof *values);
    return true;
}

static bool parse_conv(char *rest, ConvShape *conv, Error *error) {
    const char *names[CONV_FIELDS];
    char *given[CONV_FIELDS] = {NULL};
    for (size_t i = 0; i < CONV_FIELDS; i++) {
        names[i] = conv_fields[i].name;
    }
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = text_trim(strsep(&value, "="));
        size_t index = 0;
        if (!value) {
            return fail(error, "expected NAME=SIZE, as in n=8,c=64,h=56,w=56,k=64,r=3,s=3");
        }
        if (!text_choose(name, "size", names, CONV_FIELDS, &index, error)) {
            return false;
        }
        if (given[index]) {
            return fail(error, "%s is given twice", name);
        }
        given[index] = value;
    }
    for (size_t i = 0; i < CONV_FIELDS; i++) {
        if (!given[i] && !conv_fields[i].optional) {
            return fail(error, "%s is missing", names[i]);
        }
        if (!parse_conv_field(&conv_fields[i], given[i], conv, error)) {
            return false;
        }
    }
    return true;
}

// Lower case, with the multiplication sign as an x.
static bool normalise(const char *text, ShapeText *out, Error *error) {
    static const char times_sign[] = "\xc3\x97";
    size_t length = 0;
    for (; *text; text++) {
        if (length + 1 == sizeof out->text) {
            return fail(error, "it is longer than %zu characters", length);
        }
        const bool times = strncmp(text, times_sign, strlen(times_sign)) == 0;
        out->text[length++] = (char)(times ? 'x' : tolower((unsigned char)*text));
        text += times;
    }
    out->text[length] = '\0';
    return true;
}

static bool parse_normalised(char *text, Shape *shape, Error *error) {
    if (shape->workload == WORKLOAD_GEMM) {
        return parse_gemm(text, &shape->gemm, error);
    }
    if (shape->workload == WORKLOAD_CONV) {
        return parse_conv(text, &shape->conv, error);
    }
    return parse_qr(text, &shape->qr, error);
}

bool shape_parse(Workload workload, const char *text, Shape *shape, Error *error) {
    ShapeText copy;
    memset(shape, 0, sizeof *shape);
    shape->workload = workload;
    if (normalise(text, &copy, error) && parse_normalised(copy.text, shape, error) &&
        shape_validate(shape, error)) {
        return true;
    }
    text_copy(copy.text, 120, text);
    return fail(error, "%s shape '%s': %s", workloads[workload].name, copy.text, error->message);
}
