// Einsum: any equation for its sizes, and those of two operands as a product.
#include "network/onnx/operators/operators.h"

#include <ctype.h>

// An index is a letter's code. The axes under an ellipsis take the codes from 1 up, last first.
enum {
    INDICES = 128,
    MOST_TERMS = 8
};

typedef struct {
    size_t count;
    unsigned char indices[MOST_RANK];
} EinsumTerm;

typedef struct {
    EinsumTerm inputs[MOST_TERMS], output;
    size_t sizes[INDICES];
    size_t uses[INDICES];
    size_t ellipsis; // its most axes in any term
} Equation;

// `rank` is the term's; or NO_INDEX for the output, whose ellipsis has all the axes.
static bool parse_term(const char *text, size_t length, size_t rank, Equation *equation,
                       EinsumTerm *term) {
    size_t letters = 0;
    for (size_t i = 0; i < length; i++) {
        letters += isalpha((unsigned char)text[i]) != 0;
    }
    size_t dotted = rank == NO_INDEX ? equation->ellipsis : rank - letters;
    if (letters > MOST_RANK || dotted > MOST_RANK) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        const unsigned char c = (unsigned char)text[i];
        const size_t added = c == '.' ? dotted : c != ' ';
        if ((c != '.' && c != ' ' && !isalpha(c)) || c >= INDICES ||
            term->count + added > MOST_RANK) {
            return false;
        }
        for (size_t j = added; j > 0; j--) {
            term->indices[term->count++] = c == '.' ? (unsigned char)j : c;
        }
        if (c == '.') {
            equation->ellipsis = max_size(equation->ellipsis, dotted);
            dotted = 0;
        }
    }
    return rank == NO_INDEX || term->count == rank;
}

static bool note_sizes(Equation *equation, const EinsumTerm *term, const Dims *dims) {
    for (size_t i = 0; i < term->count; i++) {
        size_t *size = &equation->sizes[term->indices[i]];
        if (equation->uses[term->indices[i]]++ == 0 || *size == 1) {
            *size = dims->at[i];
        } else if (dims->at[i] != 1 && dims->at[i] != *size) {
            return false;
        }
    }
    return true;
}

static bool parse(const OnnxOp *op, Equation *equation) {
    const Onnx__AttributeProto *attribute = op_attribute(op, "equation");
    char text[256] = "";
    if (!attribute || attribute->s.len == 0 || attribute->s.len >= sizeof text ||
        op->node.input_count > MOST_TERMS) {
        return false;
    }
    memcpy(text, attribute->s.data, attribute->s.len);
    const char *at = text;
    for (size_t i = 0; i < op->node.input_count; i++) {
        at += i > 0 && *at == ',';
        const size_t length = strcspn(at, ",-");
        if (!parse_term(at, length, op_dims(op, i)->rank, equation, &equation->inputs[i]) ||
            !note_sizes(equation, &equation->inputs[i], op_dims(op, i))) {
            return false;
        }
        at += length;
    }
    if (strncmp(at, "->", 2) == 0) {
        return parse_term(at + 2, strlen(at + 2), NO_INDEX, equation, &equation->output);
    }
    // Left unsaid, the output is the ellipsis and the letters that occur once, in their order.
    char implied[INDICES] = "...";
    for (int c = 'A'; c <= 'z'; c++) {
        implied[strlen(implied)] = (char)(equation->uses[c] == 1 ? c : 0);
    }
    return !*at && parse_term(implied, strlen(implied), NO_INDEX, equation, &equation->output);
}

// Which of the three terms have an index.
enum {
    IN_LEFT = 1,
    IN_RIGHT = 2,
    IN_OUTPUT = 4,
    BATCH = IN_LEFT | IN_RIGHT | IN_OUTPUT,
    ROW = IN_LEFT | IN_OUTPUT,
    COLUMN = IN_RIGHT | IN_OUTPUT,
    SUMMED = IN_LEFT | IN_RIGHT
};

static unsigned role_of(const Equation *equation, int index) {
    const EinsumTerm *terms[] = {&equation->inputs[0], &equation->inputs[1], &equation->output};
    unsigned role = 0;
    for (size_t i = 0; i < COUNT_OF(terms); i++) {
        role |= (unsigned)(memchr(terms[i]->indices, index, terms[i]->count) != NULL) << i;
    }
    return role;
}

static size_t extent(const Equation *equation, unsigned role) {
    double product = 1;
    for (int index = 1; index < INDICES; index++) {
        product *= role_of(equation, index) == role ? (double)equation->sizes[index] : 1;
    }
    return size_from(product);
}

// Walks a term's tensor by the batch's indices, then the outer role's, then the inner one's.
static TensorView walk(const Equation *equation, const EinsumTerm *term, TensorView whole,
                       unsigned outer, unsigned inner) {
    const unsigned roles[] = {BATCH, outer, inner};
    TensorView view = {.tensor = whole.tensor};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        for (int index = 1; index < INDICES; index++) {
            if (role_of(equation, index) != roles[i]) {
                continue;
            }
            for (size_t j = 0; j < term->count; j++) {
                const bool moves = term->indices[j] == index && whole.dims.at[j] > 1;
                view.strides[view.dims.rank] += moves ? whole.strides[j] : 0;
            }
            dims_append(&view.dims, equation->sizes[index]);
        }
    }
    return view;
}

static bool ends_with(const Equation *equation, const EinsumTerm *term, unsigned role) {
    return term->count > 0 && role_of(equation, term->indices[term->count - 1]) == role;
}

static bool add_product(OnnxOp *op, const Equation *equation, const Dims *output) {
    const EinsumTerm *left = &equation->inputs[0];
    const EinsumTerm *right = &equation->inputs[1];
    OnnxProduct product = {.batch = extent(equation, BATCH),
                           .rows = extent(equation, ROW),
                           .columns = extent(equation, COLUMN),
                           .depth = extent(equation, SUMMED),
                           .left_transposed = ends_with(equation, left, ROW),
                           .right_transposed = ends_with(equation, right, SUMMED),
                           .right_is_weights = op_input(op, 1)->is_constant};
    if (product.depth == 1) {
        return true; // it multiplies element by element, and sums no products
    }
    if (extent(equation, IN_LEFT) != 1 || extent(equation, IN_RIGHT) != 1) {
        return op_give_up(op, "sums over an index that only one operand has");
    }
    Layer layer = product_layer(NULL, product);
    layer.operands[0] = product.right_transposed
                            ? walk(equation, right, op_view(op, 1), COLUMN, SUMMED)
                            : walk(equation, right, op_view(op, 1), SUMMED, COLUMN);
    layer.operands[1] = product.left_transposed ? walk(equation, left, op_view(op, 0), SUMMED, ROW)
                                                : walk(equation, left, op_view(op, 0), ROW, SUMMED);
    layer.output =
        walk(equation, &equation->output, view_whole(op_output_index(op), output), ROW, COLUMN);
    return op_add_layer(op, layer);
}

bool einsum_rule(OnnxOp *op) {
    Equation equation = {.ellipsis = 0};
    for (size_t i = 1; i < op->node.input_count; i++) {
        op_require(op, i);
    }
    if (op->gave_up || !parse(op, &equation)) {
        return op_misfit(op);
    }
    Dims dims = {0};
    for (size_t i = 0; i < equation.output.count; i++) {
        const unsigned char index = equation.output.indices[i];
        if (equation.uses[index] == 0 || memchr(equation.output.indices, index, i)) {
            return op_misfit(op);
        }
        dims_append(&dims, equation.sizes[index]);
    }
    op_set_dims(op, 0, &dims);
    if (op->node.input_count > 2) {
        return op_give_up(op, "has more than two operands, and their order decides the work");
    }
    return op->node.input_count == 1 || op->gave_up || add_product(op, &equation, &dims);
}
