// Brings a model to a later operator set. ONNX has bf16 from set 13 on, and for convolutions only
// from 22. Most operators only gained types and attributes on the way; the others are listed here.
#include "network/convert/value_graph.h"
#include "network/onnx/build.h"

#include <inttypes.h>

enum {
    IR_VERSION_OF_OPSET_22 = 10,
    MOST_ADDED_INPUTS = 4
};

typedef struct {
    Converter *converter;
    Arena *arena;
    int64_t from, to;
    Error *error;
} Raiser;

// Attributes that became inputs.
static const struct {
    const char *operators, *attribute;
    int64_t since;
    size_t input;
    bool is_scalar;
} moved[] = {
    {"Slice", "starts", 10, 1, false},
    {"Slice", "ends", 10, 2, false},
    {"Slice", "axes", 10, 3, false},
    {"TopK", "k", 10, 1, false},
    {"Upsample", "scales", 9, 1, false},
    {"Clip", "min", 11, 1, true},
    {"Clip", "max", 11, 2, true},
    {"Pad", "pads", 11, 1, false},
    {"Pad", "value", 11, 2, true},
    {"Dropout", "ratio", 12, 1, true},
    {"Squeeze Unsqueeze ReduceSum", "axes", 13, 1, false},
    {"Split", "split", 13, 1, false},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSumSquare",
     "axes", 18, 1, false},
    {"DFT", "axis", 20, 2, true},
};

// Values of attributes that were renamed. Where `before` is NULL, `after` is the old behaviour,
// which the later set no longer has by default.
static const struct {
    const char *operators, *attribute;
    int64_t since;
    const char *before, *after;
} reworded[] = {
    {"Upsample Resize", "coordinate_transformation_mode", 11, NULL, "asymmetric"},
    {"Upsample Resize", "nearest_mode", 11, NULL, "floor"},
    {"Upsample", "mode", 11, "bilinear", "linear"},
    {"RoiAlign", "coordinate_transformation_mode", 16, NULL, "output_half_pixel"},
    {"GridSample", "mode", 20, "bilinear", "linear"},
    {"GridSample", "mode", 20, "bicubic", "cubic"},
};

static bool has_text(const Onnx__NodeProto *node, const char *name, const char *text) {
    const Onnx__AttributeProto *attribute = node_attribute(node, name);
    return attribute && attribute->s.len == strlen(text) &&
           memcmp(attribute->s.data, text, attribute->s.len) == 0;
}

static bool was_before(const Raiser *raiser, const Onnx__NodeProto *node, const char *operators,
                       int64_t since) {
    return raiser->from < since && since <= raiser->to && node_is(node, operators);
}

static bool can_raise(const Raiser *raiser, const Onnx__NodeProto *node) {
    const bool trains = node->n_output > 1 || node_integer(node, "spatial", 1) != 1;
    return !was_before(raiser, node, "Cast Concat GlobalLpPool LpPool Pad Reshape Split Tile", 6) &&
           !was_before(raiser, node,
                       "Add And BatchNormalization Div Dropout Equal GRU Gemm Greater "
                       "LSTM Less Mul Or PRelu Pow RNN Sub Upsample Xor",
                       7) &&
           !was_before(raiser, node, "Scan", 9) &&
           !was_before(raiser, node, "GroupNormalization", 21) &&
           !(was_before(raiser, node, "BatchNormalization", 14) && trains) &&
           !has_text(node, "coordinate_transformation_mode", "tf_half_pixel_for_nn");
}

static char *new_name(const Raiser *raiser, const Onnx__NodeProto *node, const char *ending) {
    return names_add_new(&raiser->converter->graph->taken, raiser->arena, node->name, ending, 0);
}

static void set_input(Onnx__NodeProto *node, size_t input, char *name) {
    while (node->n_input <= input) {
        node->input[node->n_input++] = "";
    }
    node->input[input] = name;
}

static bool move_attributes(const Raiser *raiser, Onnx__NodeProto *node, NodeList *list) {
    for (size_t i = 0; i < COUNT_OF(moved); i++) {
        const Onnx__AttributeProto *attribute = node_attribute(node, moved[i].attribute);
        if (!attribute || !was_before(raiser, node, moved[i].operators, moved[i].since)) {
            continue;
        }
        char *name = new_name(raiser, node, arena_text(raiser->arena, "_%s", moved[i].attribute));
        Onnx__NodeProto *constant = node_new(raiser->arena, "Constant", name, NULL, name);
        if (!node_list_add(list, raiser->arena, constant) ||
            !node_set_tensor(raiser->arena, constant, "value",
                             tensor_of_attribute(raiser->arena, attribute, moved[i].is_scalar))) {
            return false;
        }
        set_input(node, moved[i].input, name);
        node_remove_attribute(node, moved[i].attribute);
    }
    return true;
}

static bool reword_attributes(const Raiser *raiser, Onnx__NodeProto *node) {
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(reworded); i++) {
        if (was_before(raiser, node, reworded[i].operators, reworded[i].since) &&
            (!reworded[i].before || has_text(node, reworded[i].attribute, reworded[i].before))) {
            ok = node_set_text(raiser->arena, node, reworded[i].attribute, reworded[i].after);
        }
    }
    return ok;
}

static bool is_last_axis(const Raiser *raiser, const Onnx__NodeProto *node, int64_t axis) {
    const FlatModel *flat = raiser->converter->flat;
    const Network *network = flat->network;
    const Onnx__NodeProto *original = flat->nodes[flat_find_node(flat, node->name)].original;
    size_t agreeing = 0;
    for (size_t index = 0; index < network->node_count; index++) {
        const Node *each = &network->nodes[index];
        if (each->message == original && each->inputs[0] != NO_INDEX) {
            const Tensor *input = &network->tensors[each->inputs[0]];
            if (!input->has_dims || axis_index(axis, input->dims.rank) + 1 != input->dims.rank) {
                return axis == -1;
            }
            agreeing++;
        }
    }
    return axis == -1 || agreeing > 0;
}

// It used to work on all the axes from `axis` on, as one.
static bool add_softmax(const Raiser *raiser, Onnx__NodeProto *node, NodeList *list) {
    Arena *arena = raiser->arena;
    const int64_t axis = node_integer(node, "axis", 1);
    if (is_last_axis(raiser, node, axis)) {
        return node_set_integer(arena, node, "axis", -1) && node_list_add(list, arena, node);
    }
    char *sizes = new_name(raiser, node, "_sizes");
    char *rows = new_name(raiser, node, "_rows");
    char *result = new_name(raiser, node, "_result");
    Onnx__NodeProto *flatten = node_new(arena, "Flatten", rows, node->input[0], rows);
    Onnx__NodeProto *reshape = node_new(arena, "Reshape", result, result, node->output[0]);
    if (!flatten || !reshape ||
        !node_list_add(list, arena, node_new(arena, "Shape", sizes, node->input[0], sizes))) {
        return false;
    }
    node->input[0] = rows;
    node->output[0] = result;
    set_input(reshape, 1, sizes);
    return node_set_integer(arena, flatten, "axis", axis) &&
           node_set_integer(arena, node, "axis", -1) && node_list_add(list, arena, flatten) &&
           node_list_add(list, arena, node) && node_list_add(list, arena, reshape);
}

static bool add_raised(const Raiser *raiser, Onnx__NodeProto *node, NodeList *list) {
    node_remove_attribute(node, "consumed_inputs");
    if (was_before(raiser, node, "DFT", 20) &&
        !node_set_integer(raiser->arena, node, "axis", node_integer(node, "axis", 1))) {
        return false;
    }
    if (!move_attributes(raiser, node, list) || !reword_attributes(raiser, node)) {
        return false;
    }
    if (was_before(raiser, node, "Upsample Resize", 11) && node->n_input == 2) {
        node->op_type = "Resize";
        set_input(node, 2, node->input[1]);
        set_input(node, 1, "");
    } else if (was_before(raiser, node, "Scatter", 22)) {
        node->op_type = "ScatterElements";
    } else if (was_before(raiser, node, "BatchNormalization", 9)) {
        node_remove_attribute(node, "spatial");
    } else if (was_before(raiser, node, "Split", 18) && (node->n_input < 2 || !node->input[1][0]) &&
               !node_set_integer(raiser->arena, node, "num_outputs", (int64_t)node->n_output)) {
        return false;
    }
    const bool is_softmax = was_before(raiser, node, "Softmax LogSoftmax Hardmax", 13);
    return is_softmax && node->n_input == 1 && node->n_output == 1
               ? add_softmax(raiser, node, list)
               : node_list_add(list, raiser->arena, node);
}

// NOLINTNEXTLINE(misc-no-recursion): the limit on nested subgraphs bounds it
static Onnx__GraphProto *raise_graph(const Raiser *raiser, const Onnx__GraphProto *graph) {
    NodeList list = {0};
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = node_copy(raiser->arena, graph->node[i], MOST_ADDED_INPUTS);
        if (node && !can_raise(raiser, node)) {
            error_set(raiser->error, STATUS_UNSUPPORTED,
                      "%s needs a later operator set than its %" PRId64 ", and node '%.100s' has "
                      "no equal there; export it again with operator set %" PRId64 " or later",
                      formats[raiser->converter->format].name, raiser->from, node->name,
                      raiser->to);
            return NULL;
        }
        for (size_t j = 0; node && j < node->n_attribute; j++) {
            const Onnx__GraphProto *body = node->attribute[j]->g;
            if (body && (!(node->attribute[j] = message_copy(raiser->arena, node->attribute[j])) ||
                         !(node->attribute[j]->g = raise_graph(raiser, body)))) {
                return NULL;
            }
        }
        if (!node || !add_raised(raiser, node, &list)) {
            return NULL;
        }
    }
    Onnx__GraphProto *raised = message_copy(raiser->arena, graph);
    if (raised) {
        raised->node = list.nodes;
        raised->n_node = list.count;
    }
    return raised;
}

bool opset_raise(Converter *converter, int64_t opset, Error *error) {
    Arena *arena = &converter->arena;
    Onnx__ModelProto *model = message_copy(arena, converter->graph->model);
    if (!model ||
        !(model->graph = raise_graph(&(Raiser){converter, arena, converter->opset, opset, error},
                                     model->graph)) ||
        !(model->opset_import = list_copy(arena, model->opset_import, model->n_opset_import, 0))) {
        return false;
    }
    for (size_t i = 0; i < model->n_opset_import; i++) {
        if (!(model->opset_import[i] = message_copy(arena, model->opset_import[i]))) {
            return false;
        }
        if (domain_is_standard(model->opset_import[i]->domain)) {
            model->opset_import[i]->version = opset;
        }
    }
    if (opset == BF16_CONV_OPSET && model->ir_version < IR_VERSION_OF_OPSET_22) {
        model->ir_version = IR_VERSION_OF_OPSET_22;
    }
    converter->graph->model = model;
    converter->opset = opset;
    return true;
}
