#include "network/convert/operators.h"

// clang-format off
const OperatorTypes operator_types[] = {
    {"Abs Add Ceil Clip Div Erf Exp Floor Gemm Hardmax LRN Log LogSoftmax MatMul Max Mean "
     "Min Mod Mul Neg Reciprocal ReduceL1 ReduceL2 ReduceLogSum "
     "ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu "
     "ScatterElements ScatterND Sigmoid Sign Softmax SoftmaxCrossEntropyLoss Sqrt Sub Sum Tanh "
     "AffineGrid CausalConvWithState Col2Im CumProd DFT Expm1 GeGLU Gelu GroupNormalization "
     "GroupedMatMul Log1p LogCumSumExp RotaryEmbedding STFT SwiGLU Swish",
                                    OPERATOR_COMPUTES, "a", "a", 7, 13},
    {"Acos Acosh Asin Asinh Atan Atanh AveragePool Conv ConvTranspose Cos Cosh DeformConv Det Elu "
     "GRU GlobalAveragePool GlobalLpPool GlobalMaxPool HardSigmoid HardSwish InstanceNormalization "
     "LSTM LpNormalization LpPool MaxRoiPool MaxUnpool Mish NegativeLogLikelihoodLoss RNN RoiAlign "
     "Round Selu Sin Sinh Softplus Softsign Tan ThresholdedRelu",
                                    OPERATOR_COMPUTES, "a", "a", 7, 22},
    {"LeakyRelu PRelu",             OPERATOR_COMPUTES, "a", "a", 7, 16},
    {"Einsum",                      OPERATOR_COMPUTES, "a", "a", 7, 28},
    {"Shrink",                      OPERATOR_COMPUTES, "a", "a", 7, NO_OPSET},
    {"CumSum",                      OPERATOR_COMPUTES, "a", "a", 14, 14},
    {"Range",                       OPERATOR_COMPUTES, "a", "a", 27, 27},
    {"Celu",                        OPERATOR_COMPUTES, "a", "a", 28, 28},
    {"Pow",                         OPERATOR_COMPUTES, "ab", "a", 7, 15},
    {"GridSample",                  OPERATOR_COMPUTES, "ab", "a", 7, NO_OPSET},
    {"MaxPool",                     OPERATOR_COMPUTES, "a", "a-", 7, 22},
    {"TopK",                        OPERATOR_COMPUTES, "a", "a-", 7, 24},
    {"Unique",                      OPERATOR_COMPUTES, "a", "a-", 7, 28},
    {"Resize",                      OPERATOR_COMPUTES, "a-", "a", 7, 13},
    {"Upsample",                    OPERATOR_COMPUTES, "a-", "a", 7, NO_OPSET},
    {"BatchNormalization",          OPERATOR_COMPUTES, "abbc", "ac", 7, 14},
    {"LayerNormalization",          OPERATOR_COMPUTES, "a", "aF", 7, 13},
    {"RMSNormalization",            OPERATOR_COMPUTES, "ab", "b", 7, 13},
    {"Attention",                   OPERATOR_COMPUTES, "aabcab-", "aaba", 7, 13},
    {"LinearAttention",             OPERATOR_COMPUTES, "aaaba", "ab", 7, 13},
    // The function that defines it has a constant of fp32, whatever its input.
    {"MeanVarianceNormalization",   OPERATOR_COMPUTES, "a", "a", NO_OPSET, NO_OPSET},
    {"TfIdfVectorizer",             OPERATOR_COMPUTES, "-", "F", NO_OPSET, NO_OPSET},
    {"DynamicQuantizeLinear",       OPERATOR_COMPUTES, "-", "-F-", NO_OPSET, NO_OPSET},
    {"And BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor ConvInteger ImageDecoder "
     "MatMulInteger NonMaxSuppression Not Or Pack QLinearConv RegexFullMatch StringConcat "
     "StringNormalizer StringSplit Unpack Xor",
                                    OPERATOR_COMPUTES, "-", "-", NO_OPSET, NO_OPSET},

    {"Equal Greater Less",          OPERATOR_COMPARES, "a", "-", 7, 13},
    {"GreaterOrEqual LessOrEqual",  OPERATOR_COMPARES, "a", "-", 7, 16},

    {"CenterCropPad Concat DepthToSpace Expand Flatten Gather GatherElements GatherND Identity Pad "
     "Reshape Slice SpaceToDepth Split Squeeze TensorScatter Tile Transpose Trilu Unsqueeze",
                                    OPERATOR_MOVES, "a", "a", 7, 13},
    {"Compress ReverseSequence",    OPERATOR_MOVES, "a", "a", 7, 28},
    {"Scatter SequenceErase SequenceInsert",
                                    OPERATOR_MOVES, "a", "a", 7, NO_OPSET},
    {"Where",                       OPERATOR_MOVES, "-a", "a", 7, 16},
    {"OneHot",                      OPERATOR_MOVES, "--a", "a", 7, 28},
    {"Dropout",                     OPERATOR_MOVES, "a-", "a-", 7, 13},
    {"SequenceConstruct SplitToSequence Optional",
                                    OPERATOR_MOVES, "a", "s", 7, NO_OPSET},
    {"SequenceAt ConcatFromSequence OptionalGetElement",
                                    OPERATOR_MOVES, "a", "e", 7, NO_OPSET},

    {"ArgMax ArgMin IsNaN NonZero", OPERATOR_INSPECTS, "a", "-", 7, 13},
    {"IsInf",                       OPERATOR_INSPECTS, "a", "-", 20, 20},
    {"Shape Size",                  OPERATOR_MEASURES, "a", "-", 7, 13},
    {"SequenceLength OptionalHasElement",
                                    OPERATOR_MEASURES, "a", "-", 7, NO_OPSET},

    // ONNX Runtime has few of these in half, and noise of another type would be other noise.
    {"Bernoulli BitCast EyeLike RandomNormalLike RandomUniformLike",
                                    OPERATOR_GENERATES, "a", "t", NO_OPSET, NO_OPSET},
    {"BlackmanWindow HammingWindow HannWindow MelWeightMatrix RandomNormal RandomUniform",
                                    OPERATOR_GENERATES, "-", "t", NO_OPSET, NO_OPSET},
    {"DequantizeLinear",            OPERATOR_GENERATES, "-a-", "t", NO_OPSET, NO_OPSET},
    {"Multinomial QLinearMatMul QuantizeLinear",
                                    OPERATOR_GENERATES, "-", "-", NO_OPSET, NO_OPSET},

    {"Cast CastLike Constant",      OPERATOR_SPECIAL, "-", "t", 7, 13},
    {"ConstantOfShape",             OPERATOR_SPECIAL, "-", "t", 7, 20},
    {"SequenceEmpty",               OPERATOR_SPECIAL, "-", "t", 7, NO_OPSET},
    {"If Loop Scan",                OPERATOR_SPECIAL, "-", "t", 7, 16},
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
