// The rules that give each kind of node its types.
#include "network/convert/typing.h"

#include "network/onnx/build.h"

static bool touches_fp32(const Typing *typing) {
    bool touches = false;
    for (size_t i = 0; i < max_size(typing->message->n_input, typing->message->n_output); i++) {
        touches |= is_fp32(input_of(typing, i)) || is_fp32(output_of(typing, i));
    }
    return touches;
}

// ---- Operators that the table describes ----

// The first input with the letter whose type is known.
static const Value *input_with(const Typing *typing, char letter) {
    for (size_t i = 0; i < typing->message->n_input; i++) {
        const Value *input = input_of(typing, i);
        if (input && input->type && operator_letter(typing->types->inputs, i) == letter) {
            return input;
        }
    }
    return NULL;
}

static ElementType type_in_attribute(const Typing *typing, ElementType otherwise) {
    static const char *const names[] = {"to", "dtype", "output_datatype", "output_dtype"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const int64_t number = node_integer(typing->message, names[i], 0);
        if (number != 0) {
            return element_type_of(number);
        }
    }
    return otherwise;
}

static void type_output(const Typing *typing, char letter, Value *output) {
    const Value *like = input_with(typing, strchr("abc", letter) ? letter : 'a');
    if (letter == '-' || letter == 'F') {
        output->type = letter == 'F' ? ELEMENT_FP32 : ELEMENT_NOT_REAL;
    } else if (letter == 't') {
        const bool follows = strchr(typing->types->inputs, 'a') != NULL;
        output->type = type_in_attribute(typing, like      ? like->type
                                                 : follows ? output->type
                                                           : ELEMENT_FP32);
    } else if (like) {
        output->type = like->type;
        output->nesting = like->nesting + (letter == 's') - (letter == 'e' && like->nesting > 0);
    }
}

// Looking rows up in a table of weights is no mere move: it is where the table's size is decided.
static bool looks_up_weights(const Typing *typing) {
    const Value *table = input_of(typing, 0);
    return node_is(typing->message, "Gather GatherElements GatherND") && table && table->stored &&
           table->is_large;
}

static NodeRole role_from_table(const Typing *typing) {
    const OperatorKind kind = typing->types->kind;
    bool has_fp32 = false;
    bool is_possible = typing->has_format;
    for (size_t i = 0; i < typing->message->n_input; i++) {
        const Value *input = input_of(typing, i);
        const char letter = operator_letter(typing->types->inputs, i);
        if (!input || letter == '-') {
            continue;
        }
        if (!input->type) {
            return touches_fp32(typing) ? ROLE_UNTYPED : ROLE_UNTOUCHED;
        }
        has_fp32 |= is_fp32(input);
        is_possible &= !is_fp32(input) || input->nesting == 0 ||
                       (can_be_half(typing, input) && kind != OPERATOR_COMPUTES);
    }
    if (!is_possible && touches_fp32(typing)) {
        return kind == OPERATOR_GENERATES ? ROLE_GENERATES : ROLE_LACKS_FORMAT;
    }
    if (!has_fp32) {
        return ROLE_UNTOUCHED;
    }
    return kind == OPERATOR_COMPUTES || kind == OPERATOR_COMPARES || looks_up_weights(typing)
               ? ROLE_COMPUTES
               : ROLE_MOVES;
}

// All operands of these share a type, so a known one gives the type of another vendor's output.
static void infer_operands(const Typing *typing) {
    const Value *known = input_with(typing, 'a');
    if (!known || !node_is(typing->message, "Add Sub Mul Div MatMul Gemm Conv ConvTranspose Concat "
                                            "Sum Max Min LayerNormalization")) {
        return;
    }
    for (size_t i = 0; i < typing->message->n_input; i++) {
        Value *input = input_of(typing, i);
        if (input && !input->type) {
            input->type = known->type;
        }
    }
}

static void type_from_table(Typing *typing) {
    const OperatorTypes *types = typing->types;
    const Onnx__NodeProto *message = typing->message;
    infer_operands(typing);
    for (size_t i = 0; i < message->n_output; i++) {
        if (output_of(typing, i)) {
            type_output(typing, operator_letter(types->outputs, i), output_of(typing, i));
        }
    }
    typing->role = role_from_table(typing);
    if (typing->role != ROLE_COMPUTES && typing->role != ROLE_MOVES) {
        return;
    }
    if (types->kind == OPERATOR_INSPECTS || types->kind == OPERATOR_MEASURES) {
        typing->reads[0].kind = types->kind == OPERATOR_INSPECTS ? READ_UNROUNDED : READ_SIZES;
        return;
    }
    const size_t group =
        new_group(typing, typing->role == ROLE_MOVES || types->kind == OPERATOR_COMPARES);
    typing->node->group = group;
    for (size_t i = 0; i < message->n_input; i++) {
        typing->reads[i].group = operator_letter(types->inputs, i) == '-' ? GROUP_FP32 : group;
    }
    for (size_t i = 0; i < message->n_output; i++) {
        if (output_of(typing, i) && operator_letter(types->outputs, i) != 'F') {
            output_of(typing, i)->group = group;
        }
    }
}

// ---- Constants and casts ----

// A node that can give its output in either type.
static void make_source(Typing *typing, Value *output, NodeEdit edit, bool is_exact) {
    if (!is_fp32(output)) {
        return;
    }
    typing->role = can_be_half(typing, output) ? ROLE_MOVES : ROLE_LACKS_FORMAT;
    if (typing->role == ROLE_MOVES) {
        output->group = typing->node->group = new_group(typing, true);
        typing->builder->graph->groups[output->group].has_digits_to_lose = !is_exact;
        typing->node->edit = edit;
    }
}

static bool type_constant(Typing *typing, Value *output) {
    const Onnx__AttributeProto *given =
        typing->message->n_attribute > 0 ? typing->message->attribute[0] : NULL;
    const Onnx__TensorProto *stored = given ? given->t : NULL;
    if (given && (given->has_f || given->n_floats > 0) &&
        !(stored = tensor_of_attribute(&typing->builder->converter->arena, given, given->has_f))) {
        return false;
    }
    if (!stored) {
        const bool is_empty_list = node_attribute(typing->message, "value_floats") != NULL;
        output->type = is_empty_list ? ELEMENT_FP32 : ELEMENT_NOT_REAL;
        return true;
    }
    typing->node->edit = stored->data_type == ELEMENT_FP32 ? EDIT_CONSTANT : EDIT_NOTHING;
    return builder_make_constant(typing->builder, output, stored);
}

static bool type_fill(Typing *typing, Value *output) {
    static const Onnx__AttributeProto zero = {.has_f = true};
    const Onnx__AttributeProto *given = node_attribute(typing->message, "value");
    const Onnx__TensorProto *fill =
        given && given->t ? given->t
                          : tensor_of_attribute(&typing->builder->converter->arena, &zero, false);
    bool is_exact = false;
    if (!fill || (fill->data_type == ELEMENT_FP32 &&
                  !builder_holds_exactly(typing->builder, fill, &is_exact))) {
        return false;
    }
    output->type = element_type_of(fill->data_type);
    typing->node->fill = fill;
    make_source(typing, output, EDIT_FILL, is_exact);
    return true;
}

static void type_cast(Typing *typing, Value *output) {
    const Value *input = input_of(typing, 0);
    const Value *like = input_of(typing, 1);
    const ElementType half = element_type_of_format(typing->builder->converter->format);
    output->type = like ? like->type : type_in_attribute(typing, ELEMENT_UNKNOWN);
    if (!input || !output->type) {
        return;
    }
    typing->node->cast_to = output->type;
    if (is_fp32(like)) {
        typing->reads[1].value = NO_INDEX; // it becomes a Cast
    }
    if (!is_fp32(output)) {
        typing->reads[0].kind = READ_UNROUNDED;
        typing->node->edit = is_fp32(input) && output->type == half ? EDIT_CAST : EDIT_NOTHING;
    } else if (is_fp32(input) && !output->is_result) {
        output->same_as = typing->reads[0].value;
        typing->reads[0].value = NO_INDEX;
        typing->node->edit = EDIT_DROP;
    } else if (input->type == half && !output->is_result) {
        output->group = GROUP_HALF;
        output->names[WIDTH_HALF] = input->name;
        typing->node->edit = EDIT_DROP;
    } else {
        make_source(typing, output, EDIT_CAST, input->type == half || is_fp32(input));
        typing->reads[0].group = output->group;
    }
}

// ---- Any node ----

static void note_what_varies(const Typing *typing) {
    const OperatorTypes *types = typing->types;
    bool varies =
        !types || types->kind == OPERATOR_GENERATES || node_is(typing->message, "If Loop Scan");
    for (size_t i = 0; i < typing->message->n_input; i++) {
        const bool gives_only_its_type = i == 1 && node_is(typing->message, "CastLike");
        varies |= !gives_only_its_type && input_of(typing, i) && input_of(typing, i)->varies;
    }
    for (size_t i = 0; i < typing->message->n_output; i++) {
        if (output_of(typing, i)) {
            output_of(typing, i)->varies = varies && !(types && types->kind == OPERATOR_MEASURES);
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
bool node_assign_types(GraphBuilder *builder, const Onnx__NodeProto *message, GraphNode *node,
                       NodeRole *role) {
    const Converter *converter = builder->converter;
    const OperatorTypes *types = operator_types_of(message);
    Typing typing = {builder,
                     message,
                     types,
                     node,
                     builder->graph->reads + node->first_read,
                     .has_format =
                         types && operator_has_format(types, converter->format, converter->opset)};
    Value *output = output_of(&typing, 0);
    bool ok = true;
    note_what_varies(&typing);
    if (!types || !has_subgraphs(message, 0, 0)) {
        ok = type_node_with_subgraphs(&typing);
    } else if (types->kind != OPERATOR_SPECIAL) {
        type_from_table(&typing);
    } else if (output && node_is(message, "Constant")) {
        ok = type_constant(&typing, output);
    } else if (output && node_is(message, "ConstantOfShape")) {
        ok = type_fill(&typing, output);
    } else if (output && node_is(message, "Cast CastLike")) {
        type_cast(&typing, output);
    } else if (output && node_is(message, "SequenceEmpty")) {
        output->type = type_in_attribute(&typing, ELEMENT_FP32);
        output->nesting = 1;
        make_source(&typing, output, EDIT_SEQUENCE_TYPE, true);
    }
    *role = typing.role;
    return ok;
}
