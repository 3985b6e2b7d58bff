#include "network/convert/operators.h"

// clang-format off
const OperatorTypes operator_types[] = {
    {"Abs Add Ceil Clip Div Erf Exp Floor Gemm Hardmax LRN Log LogSoftmax MatMul Max Mean "
     "Min Mod Mul Neg Reciprocal ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu "
     "ScatterElements ScatterND Sigmoid Sign Softmax SoftmaxCrossEntropyLoss Sqrt Sub Sum Tanh "
     "AffineGrid CausalConvWithState Col2Im CumProd DFT Expm1 GeGLU Gelu GroupNormalization "
     "GroupedMatMul Log1p LogCumSumExp RotaryEmbedding STFT SwiGLU Swish",
                                    "a", "a", OPERATOR_COMPUTES, 7, 13},
    {"Acos Acosh Asin Asinh Atan Atanh AveragePool Conv ConvTranspose Cos Cosh DeformConv Det Elu "
     "GRU GlobalAveragePool GlobalLpPool GlobalMaxPool HardSigmoid HardSwish InstanceNormalization "
     "LSTM LpNormalization LpPool MaxRoiPool MaxUnpool Mish NegativeLogLikelihoodLoss RNN RoiAlign "
     "Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu",
                                    "a", "a", OPERATOR_COMPUTES, 7, 22},
    {"LeakyRelu PRelu",             "a", "a", OPERATOR_COMPUTES, 7, 16},
    {"Einsum",                      "a", "a", OPERATOR_COMPUTES, 7, 28},
    {"Shrink",                      "a", "a", OPERATOR_COMPUTES, 7, NO_OPSET},
    {"CumSum",                      "a", "a", OPERATOR_COMPUTES, 14, 14},
    {"Range",                       "a", "a", OPERATOR_COMPUTES, 27, 27},
    {"Celu",                        "a", "a", OPERATOR_COMPUTES, 28, 28},
    {"Pow",                         "ab", "a", OPERATOR_COMPUTES, 7, 15},
    {"GridSample",                  "ab", "a", OPERATOR_COMPUTES, 7, NO_OPSET},
    {"MaxPool",                     "a", "a-", OPERATOR_COMPUTES, 7, 22},
    {"TopK",                        "a", "a-", OPERATOR_COMPUTES, 7, 24},
    {"Unique",                      "a", "a-", OPERATOR_COMPUTES, 7, 28},
    {"Resize",                      "a-", "a", OPERATOR_COMPUTES, 7, 13},
    {"Upsample",                    "a-", "a", OPERATOR_COMPUTES, 7, NO_OPSET},
    {"BatchNormalization",          "abbc", "ac", OPERATOR_COMPUTES, 7, 14},
    {"LayerNormalization",          "a", "aF", OPERATOR_COMPUTES, 7, 13},
    {"RMSNormalization",            "ab", "b", OPERATOR_COMPUTES, 7, 13},
    {"Attention",                   "aabcab-", "aaba", OPERATOR_COMPUTES, 7, 13},
    {"LinearAttention",             "aaaba", "ab", OPERATOR_COMPUTES, 7, 13},
    // The function that defines it has a constant of fp32, whatever its input.
    {"MeanVarianceNormalization",   "a", "a", OPERATOR_COMPUTES, NO_OPSET, NO_OPSET},
    {"TfIdfVectorizer",             "-", "F", OPERATOR_COMPUTES, NO_OPSET, NO_OPSET},
    {"DynamicQuantizeLinear",       "-", "-F-", OPERATOR_COMPUTES, NO_OPSET, NO_OPSET},
    {"And BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor ConvInteger ImageDecoder "
     "MatMulInteger NonMaxSuppression Not Or Pack QLinearConv RegexFullMatch StringConcat "
     "StringNormalizer StringSplit Unpack Xor",
                                    "-", "-", OPERATOR_COMPUTES, NO_OPSET, NO_OPSET},

    {"Equal Greater Less",          "a", "-", OPERATOR_COMPARES, 7, 13},
    {"GreaterOrEqual LessOrEqual",  "a", "-", OPERATOR_COMPARES, 7, 16},

    {"CenterCropPad Concat DepthToSpace Expand Flatten Gather GatherElements GatherND Identity Pad "
     "Reshape Slice SpaceToDepth Split Squeeze TensorScatter Tile Transpose Trilu Unsqueeze",
                                    "a", "a", OPERATOR_MOVES, 7, 13},
    {"Compress ReverseSequence",    "a", "a", OPERATOR_MOVES, 7, 28},
    {"Scatter SequenceErase SequenceInsert",
                                    "a", "a", OPERATOR_MOVES, 7, NO_OPSET},
    {"Where",                       "-a", "a", OPERATOR_MOVES, 7, 16},
    {"OneHot",                      "--a", "a", OPERATOR_MOVES, 7, 28},
    {"Dropout",                     "a-", "a-", OPERATOR_MOVES, 7, 13},
    {"SequenceConstruct SplitToSequence Optional",
                                    "a", "s", OPERATOR_MOVES, 7, NO_OPSET},
    {"SequenceAt ConcatFromSequence OptionalGetElement",
                                    "a", "e", OPERATOR_MOVES, 7, NO_OPSET},

    {"ArgMax ArgMin IsNaN NonZero", "a", "-", OPERATOR_INSPECTS, 7, 13},
    {"IsInf",                       "a", "-", OPERATOR_INSPECTS, 20, 20},
    {"Shape Size",                  "a", "-", OPERATOR_MEASURES, 7, 13},
    {"SequenceLength OptionalHasElement",
                                    "a", "-", OPERATOR_MEASURES, 7, NO_OPSET},

    // ONNX Runtime has few of these in half, and noise of another type would be other noise.
    {"Bernoulli BitCast EyeLike RandomNormalLike RandomUniformLike",
                                    "a", "t", OPERATOR_GENERATES, NO_OPSET, NO_OPSET},
    {"BlackmanWindow HammingWindow HannWindow MelWeightMatrix RandomNormal RandomUniform",
                                    "-", "t", OPERATOR_GENERATES, NO_OPSET, NO_OPSET},
    {"DequantizeLinear",            "-a-", "t", OPERATOR_GENERATES, NO_OPSET, NO_OPSET},
    {"Multinomial QLinearMatMul QuantizeLinear",
                                    "-", "-", OPERATOR_GENERATES, NO_OPSET, NO_OPSET},

    {"Cast CastLike Constant",      "-", "t", OPERATOR_SPECIAL, 7, 13},
    {"ConstantOfShape",             "-", "t", OPERATOR_SPECIAL, 7, 20},
    {"SequenceEmpty",               "-", "t", OPERATOR_SPECIAL, 7, NO_OPSET},
    {"If Loop Scan",                "-", "t", OPERATOR_SPECIAL, 7, 16},
};
// clang-format on

const size_t operator_type_count = COUNT_OF(operator_types);

const OperatorTypes *operator_types_of(const Onnx__NodeProto *node) {
    for (size_t i = 0; i < operator_type_count; i++) {
        if (node_is(node, operator_types[i].operators)) {
            return &operator_types[i];
        }
    }
    return NULL;
}

bool operator_has_format(const OperatorTypes *types, Format format, int64_t opset) {
    const unsigned since = format == FORMAT_FP16   ? types->fp16_since
                           : format == FORMAT_BF16 ? types->bf16_since
                                                   : NO_OPSET;
    return since != NO_OPSET && opset >= since;
}
