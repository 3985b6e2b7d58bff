#include "input/shape_columns.h"

#include "core/number_text.h"
#include "core/text.h"
#include "input/table_header.h"

#include <string.h>

enum {
    GEMM = 1 << WORKLOAD_GEMM,
    CONV = 1 << WORKLOAD_CONV,
    QR = 1 << WORKLOAD_QR
};

// The long aliases are those of DeepBench's spreadsheets.
const SizeColumnName size_columns[SIZE_COLUMNS] = {
    [SIZE_M] = {"m", "rows", GEMM | QR},
    [SIZE_N] = {"n", "cols columns nbatchsize", GEMM | CONV | QR},
    [SIZE_K] = {"k", "outchannels cout oc filters knumberoffilters", GEMM | CONV},
    [SIZE_BATCH] = {"batch", "b batches batchcount batchsize mb", GEMM | CONV},
    [SIZE_TRANSPOSE_A] = {"transa", "at ta opa transposea atranspose atrans", GEMM},
    [SIZE_TRANSPOSE_B] = {"transb", "bt tb opb transposeb btranspose btrans", GEMM},
    [SIZE_TRANSPOSES] = {"trans", "transposes", GEMM},
    [SIZE_C] = {"c", "channels inchannels cin ic cchannels", CONV},
    [SIZE_H] = {"h", "height ih inh hinputheight", CONV},
    [SIZE_W] = {"w", "width iw inw winputwidth", CONV},
    [SIZE_KERNEL] = {"kernel_size", "filtersize ksize", CONV},
    [SIZE_R] = {"r", "fh kh filterh kernelh filterheight rfilterheight", CONV},
    [SIZE_S] = {"s", "fw kw filterw kernelw filterwidth sfilterwidth", CONV},
    [SIZE_STRIDE] = {"stride", "strides", CONV},
    [SIZE_STRIDE_H] = {"stride_h", "hstride sh u verticalstride", CONV},
    [SIZE_STRIDE_W] = {"stride_w", "wstride sw v horizontalstride", CONV},
    [SIZE_PAD] = {"pad", "pads padding", CONV},
    [SIZE_PAD_H] = {"pad_h", "hpad ph paddingh", CONV},
    [SIZE_PAD_W] = {"pad_w", "wpad pw paddingw", CONV},
    [SIZE_DILATION] = {"dilation", "dilations", CONV},
    [SIZE_DILATION_H] = {"dilation_h", "hdilation", CONV},
    [SIZE_DILATION_W] = {"dilation_w", "wdilation", CONV},
    [SIZE_GROUPS] = {"groups", "g group groupcount", CONV},
    [SIZE_CONDITION] = {"cond", "condition conditionnumber", QR},
};

bool size_columns_suffice(const bool *present) {
    return (present[SIZE_M] && present[SIZE_N]) || (present[SIZE_C] && present[SIZE_H]);
}

bool size_column_suspected(const char *name) {
    static const char *const parts[] = {"transp", "strid", "pad", "dilat", "group", "batch"};
    const ColumnName key = column_key(name);
    bool suspected = text_is_among(key.text, "d t depth kd dh dw");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        suspected |= strstr(key.text, parts[i]) != NULL;
    }
    return suspected;
}

bool size_columns_given(char *const *cells) {
    bool given = false;
    for (size_t i = 0; i < SIZE_COLUMNS; i++) {
        given |= cells[i] != NULL;
    }
    return given;
}

bool size_columns_workload(char *const *cells, Workload *workload, Error *error) {
    if (cells[SIZE_C] || cells[SIZE_H] || cells[SIZE_W]) {
        *workload = WORKLOAD_CONV;
    } else if (cells[SIZE_K]) {
        *workload = WORKLOAD_GEMM;
    } else if (cells[SIZE_CONDITION]) {
        *workload = WORKLOAD_QR;
    } else {
        return fail(error, "k is missing; for QR, say so in a column called workload");
    }
    return true;
}

typedef struct {
    char *const *cells;
    ShapeText *shape;
    Error *error;
} Spelling;

static void put_text(const Spelling *to, const char *text) {
    const size_t used = strlen(to->shape->text);
    text_copy(to->shape->text + used, sizeof *to->shape - used, text);
}

static bool put_number(const Spelling *to, const char *before, const char *text,
                       SizeColumn column) {
    const char *name = size_columns[column].name;
    const bool is_pad = column >= SIZE_PAD && column <= SIZE_PAD_W;
    uint64_t value = 0;
    if (!text) {
        return fail(to->error, "%s is missing", name);
    }
    if (text[0] == '0' && strlen(text) == 3 && strspn(text, "0123456789") == 3) {
        return fail(to->error, "%s is '%s'; was a number cut in two at its thousands comma?", name,
                    text);
    }
    if (!number_to_whole(text, name, is_pad ? 0 : 1, &value, to->error)) {
        return false;
    }
    put_text(to, before);
    put_text(to, text_whole(value).text);
    return true;
}

static bool put(const Spelling *to, const char *before, SizeColumn column) {
    return put_number(to, before, to->cells[column], column);
}

static bool put_if_given(const Spelling *to, const char *before, SizeColumn column) {
    return !to->cells[column] || put(to, before, column);
}

static bool refuse_both(SizeColumn one, SizeColumn other, Error *error) {
    return fail(error, "%s and %s say the same thing; give only one", size_columns[one].name,
                size_columns[other].name);
}

// ---- GEMM and QR ----

static bool put_transpose(const Spelling *to, const char *before, SizeColumn column) {
    const char *text = to->cells[column] ? to->cells[column] : "n";
    const bool yes = text_is_among(text, "t 1 1.0 y yes true wahr vrai trans cublas_op_t");
    put_text(to, before);
    put_text(to, yes ? "t" : "n");
    return yes || text_is_among(text, "n 0 0.0 f no false falsch faux notrans cublas_op_n") ||
           fail(to->error, "%s must be N or T, 0 or 1, or false or true, not '%.60s'",
                size_columns[column].name, text);
}

static bool put_transposes(const Spelling *to) {
    const char *both = to->cells[SIZE_TRANSPOSES];
    if (!both) {
        return put_transpose(to, ":", SIZE_TRANSPOSE_A) && put_transpose(to, "", SIZE_TRANSPOSE_B);
    }
    if (to->cells[SIZE_TRANSPOSE_A] || to->cells[SIZE_TRANSPOSE_B]) {
        return fail(to->error, "give either trans, or transa and transb");
    }
    text_append(to->shape->text, sizeof *to->shape, ":%.2s", both);
    return text_is_among(both, "nn nt tn tt") ||
           fail(to->error, "trans must be NN, NT, TN or TT, not '%.60s'", both);
}

static bool spell_gemm(const Spelling *to) {
    return put(to, "", SIZE_M) && put(to, "x", SIZE_N) && put(to, "x", SIZE_K) &&
           put_transposes(to) && put_if_given(to, ":b", SIZE_BATCH);
}

static bool spell_qr(const Spelling *to) {
    char *cell = to->cells[SIZE_CONDITION];
    double condition = 0;
    if (!put(to, "", SIZE_M) || !put(to, "x", SIZE_N) ||
        (cell && !(table_refuse_doubtful(cell, "cond", to->error) &&
                   table_plain_number(cell, true, to->error) &&
                   text_to_real(cell, "cond", &condition, to->error)))) {
        return false;
    }
    if (cell) {
        text_append(to->shape->text, sizeof *to->shape, ":cond=%s", text_real(condition).text);
    }
    return true;
}

// ---- Convolution ----

enum {
    MOST_PARTS = 4
};

// Splits "2x1", or "(2, 1)" as PyTorch prints it. Four numbers in brackets are left whole, to be
// refused: frameworks disagree on their order.
static size_t split_axes(char *cell, char *parts[MOST_PARTS]) {
    const size_t length = strlen(cell);
    const bool brackets = strchr("([", cell[0]) && strchr(")]", cell[length - 1]);
    if (brackets) {
        cell[length - 1] = '\0';
        cell++;
    }
    for (char *sign = strstr(cell, "\xc3\x97"); sign; sign = strstr(sign, "\xc3\x97")) {
        sign[0] = 'x';
        sign[1] = ' ';
    }
    size_t count = 0;
    while (cell && count + 1 < (brackets ? 2 : MOST_PARTS)) {
        parts[count++] = text_trim(strsep(&cell, brackets ? "," : "xX"));
    }
    if (cell) {
        parts[count++] = text_trim(cell);
    }
    return count;
}

// Writes what the column `both` says, or else the two after it.
static bool put_axes(const Spelling *to, const char *before, const char *between, SizeColumn both) {
    char *const *cells = &to->cells[both];
    if (!cells[0]) {
        return (both != SIZE_KERNEL && !cells[1] && !cells[2]) ||
               (put(to, before, both + 1) && put(to, between, both + 2));
    }
    if (cells[1] || cells[2]) {
        return refuse_both(both, both + (cells[1] ? 1 : 2), to->error);
    }
    // A table that writes 3,0 for three does so for all its sizes.
    const char *comma = strchr(cells[0], ',');
    if (both == SIZE_PAD && comma && strcmp(comma, ",0") == 0 && cells[0][0] != '0' &&
        !strchr(to->cells[SIZE_C], ',')) {
        return fail(to->error, "pad '%.60s' may be one number or two; write one, or HxW", cells[0]);
    }
    char *parts[MOST_PARTS];
    size_t count = split_axes(cells[0], parts);
    if (count > 2 && !(count == MOST_PARTS && both == SIZE_PAD)) {
        return fail(to->error, "%s takes one number or HxW%s", size_columns[both].name,
                    both == SIZE_PAD ? " or TxLxBxR" : "");
    }
    if (count == 1) {
        parts[count++] = parts[0];
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = put_number(to, i == 0 ? before : between, parts[i], both);
    }
    return ok;
}

static bool spell_conv(const Spelling *to) {
    const char *batch = to->cells[SIZE_BATCH];
    const char *n = to->cells[SIZE_N];
    // A table of both workloads may fill GEMM's batch with ones.
    if (n && batch && !text_is_among(batch, "1 1.0")) {
        return refuse_both(SIZE_N, SIZE_BATCH, to->error);
    }
    return put(to, "n=", batch && !n ? SIZE_BATCH : SIZE_N) && put(to, ",c=", SIZE_C) &&
           put(to, ",h=", SIZE_H) && put(to, ",w=", SIZE_W) && put(to, ",k=", SIZE_K) &&
           put_axes(to, ",r=", ",s=", SIZE_KERNEL) && put_axes(to, ",stride=", "x", SIZE_STRIDE) &&
           put_axes(to, ",pad=", "x", SIZE_PAD) && put_axes(to, ",dilation=", "x", SIZE_DILATION) &&
           put_if_given(to, ",groups=", SIZE_GROUPS);
}

bool size_columns_spell(char *const *cells, Workload workload, ShapeText *shape, Error *error) {
    for (size_t i = 0; i < SIZE_COLUMNS; i++) {
        if (cells[i] && !(size_columns[i].workloads >> workload & 1U)) {
            return fail(error, "%s does not apply to %s; leave it empty", size_columns[i].name,
                        workload_names[workload]);
        }
    }
    const Spelling to = {cells, shape, error};
    shape->text[0] = '\0';
    if (workload == WORKLOAD_GEMM) {
        return spell_gemm(&to);
    }
    return workload == WORKLOAD_CONV ? spell_conv(&to) : spell_qr(&to);
}
