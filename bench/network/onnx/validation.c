// Refuses attribute values that ONNX's specification does not have.
#include "network/onnx/op.h"
#include "support/text.h"

#include <inttypes.h>

// With the values of every version of an operator.
static const struct {
    const char *operators; // NULL: any that has the attribute
    const char *attribute, *values;
} choices[] = {
    {NULL, "auto_pad", "NOTSET SAME_UPPER SAME_LOWER VALID"},
    {"LSTM GRU RNN DynamicQuantizeLSTM", "direction", "forward reverse bidirectional"},
    {"BitShift", "direction", "LEFT RIGHT"},
    {"Resize", "keep_aspect_ratio_policy", "stretch not_larger not_smaller"},
    {"Resize", "mode", "nearest linear cubic"},
    {"Resize", "nearest_mode", "round_prefer_floor round_prefer_ceil floor ceil"},
    {"Resize", "coordinate_transformation_mode",
     "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
     "tf_half_pixel_for_nn tf_crop_and_resize"},
    {"Upsample", "mode", "nearest linear bilinear"},
    {"Pad", "mode", "constant reflect edge wrap"},
    {"DepthToSpace SpaceToDepth", "mode", "DCR CRD"},
    {"GridSample", "mode", "nearest linear cubic bilinear bicubic"},
    {"GridSample", "padding_mode", "zeros border reflection"},
    {"RoiAlign", "mode", "avg max"},
    {"RoiAlign", "coordinate_transformation_mode", "half_pixel output_half_pixel"},
    {"Gelu", "approximate", "none tanh"},
    {"ScatterElements ScatterND", "reduction", "none add mul max min mean"},
    {"Cast CastLike", "round_mode", "up down nearest"},
};

// The whole numbers that bear on sizes or types.
static const struct {
    const char *attribute;
    int64_t least, most;
} numbers[] = {
    {"layout", 0, 1},
    {"ceil_mode", 0, 1},
    {"keepdims", 0, 1},
    {"allowzero", 0, 1},
    {"noop_with_empty_axes", 0, 1},
    {"onesided", 0, 1},
    {"inverse", 0, 1},
    {"group", 1, INT64_MAX},
    {"transA", INT64_MIN, INT64_MAX},
    {"transB", INT64_MIN, INT64_MAX},
    {"axis", INT64_MIN, INT64_MAX},
    {"to", 1, ELEMENT_COUNT - 1},
    {"dtype", 1, ELEMENT_COUNT - 1},
    {"output_datatype", 1, ELEMENT_COUNT - 1},
    {"output_dtype", 0, ELEMENT_COUNT - 1},
};

static bool check_choice(OnnxOp *op, const char *name, const char *values) {
    const Onnx__AttributeProto *attribute = op_attribute(op, name);
    // Some exporters write an empty auto_pad, which ONNX Runtime takes for the default too.
    if (!attribute || (strcmp(name, "auto_pad") == 0 && attribute->has_s && !attribute->s.len)) {
        return true;
    }
    char value[64];
    text_format(value, sizeof value, "%.*s", (int)min_size(attribute->s.len, sizeof value),
                attribute->s.len > 0 ? (const char *)attribute->s.data : "");
    const bool is_one_word = strlen(value) == attribute->s.len && !strchr(value, ' ');
    return (is_one_word && text_has_word(values, value)) ||
           op_refuse(op, "has %s=\"%s\", but ONNX has only these values: %s", name, value, values);
}

static bool check_number(OnnxOp *op, const char *name, int64_t least, int64_t most) {
    const Onnx__AttributeProto *attribute = op_attribute(op, name);
    // Up to version 5, Cast named its type.
    if (!attribute || (op_is(op, "Cast") && op->scope->opset < 6)) {
        return true;
    }
    if (!attribute->has_i &&
        (attribute->has_s || attribute->has_f || attribute->n_ints || attribute->n_floats)) {
        return op_refuse(op, "has an attribute %s that is not one whole number", name);
    }
    return (attribute->i >= least && attribute->i <= most) ||
           op_refuse(op, "has %s=%" PRId64 ", which is not a value that is known here", name,
                     attribute->i);
}

bool op_validate(OnnxOp *op) {
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(choices); i++) {
        ok = (choices[i].operators && !op_is(op, choices[i].operators)) ||
             check_choice(op, choices[i].attribute, choices[i].values);
    }
    for (size_t i = 0; ok && i < COUNT_OF(numbers); i++) {
        ok = check_number(op, numbers[i].attribute, numbers[i].least, numbers[i].most);
    }
    return ok;
}
