"""Small networks, each with the cases that it holds: (shape, count). They seed the fuzzer too."""

from onnx_writer import (
    BOOL,
    INT8,
    INT64,
    MICROSOFT,
    UINT8,
    Reference,
    function,
    graph,
    integers,
    model,
    node,
    tensor,
    value,
)


def single(op, *shapes, **attributes):
    """One node, whose operands are all inputs."""
    names = [f"x{i}" for i in range(len(shapes))]
    inputs = [value(name, shape) for name, shape in zip(names, shapes)]
    return model([node(op, " ".join(names), "y", **attributes)], inputs)


def conv(sizes, stride=1, pad=0, dilation=1, groups=1):
    text = ",".join(f"{name}={size}" for name, size in zip("nchwkrs", sizes))
    return f"{text},stride={stride},pad={pad},dilation={dilation},groups={groups}"


def fused(op, inputs, outputs="y", **attributes):
    return node(op, inputs, outputs, domain=MICROSOFT, **attributes)


X, W = value("x", [2, 8]), tensor("w", [8, 8])
TOKENS = value("x", [2, 5, 16])
SCALE, ZERO = tensor("s", []), tensor("z", [], kind=UINT8)
SQUARE = node("MatMul", "x w", "y")


def branches(condition):
    wide = graph([node("MatMul", "x v", "a", "wide")], weights=[tensor("v", [8, 3])], outputs="a")
    square = graph([node("MatMul", "x w", "b", "square")], outputs="b")
    return node("If", condition, "y", "choice", then_branch=wide, else_branch=square)


def loop(inputs):
    body = graph(
        [node("MatMul", "h w", "next", "turn"), node("Identity", "go", "on")],
        [value("i", [], INT64), value("go", [], BOOL), value("h")],
        outputs="on next",
    )
    return node("Loop", inputs, "y", body=body)


RESOLVED = {
    "uneven padding": (
        single("Conv", [1, 4, 8, 8], [6, 2, 3, 3], strides=[2, 2], auto_pad="SAME_LOWER", group=2),
        [(conv([1, 4, 8, 8, 6, 3, 3], stride=2, pad="1x1x0x0", groups=2), 1)],
    ),
    "one axis": (
        single("Conv", [2, 3, 20], [4, 3, 5], dilations=[2], pads=[4, 4]),
        [(conv([2, 3, 1, 20, 4, 1, 5], pad="0x4", dilation="1x2"), 1)],
    ),
    "transposed convolution": (
        model(
            [
                node("ConvTranspose", "x u", "up", strides=[2, 2], group=2),
                node("Conv", "up w", "y"),
            ],
            [value("x", [3, 8, 5, 7])],
            [tensor("u", [8, 3, 2, 2]), tensor("w", [1, 6, 1, 1])],
        ),
        [("12x105x4:nn:b2", 1), (conv([3, 6, 10, 14, 1, 1, 1]), 1)],
    ),
    "transposes": (single("Gemm", [5, 3], [7, 5], transA=1, transB=1), [("7x3x5:tt", 1)]),
    "a stack times one matrix": (single("MatMul", [2, 3, 4, 5], [5, 6]), [("6x24x5", 1)]),
    "broadcast stacks": (single("MatMul", [2, 1, 4, 5], [3, 5, 6]), [("6x4x5:nn:b6", 1)]),
    "vectors": (single("MatMul", [5], [5]), [("1x1x5", 1)]),
    "einsum": (
        single("Einsum", [2, 3, 4, 8], [2, 3, 5, 8], equation="...qd, ...kd -> ...qk"),
        [("5x4x8:tn:b6", 1)],
    ),
    "lstm": (
        single("LSTM", [7, 3, 10], [2, 16, 10], [2, 16, 4], direction="bidirectional"),
        [("16x21x10:tn", 2), ("16x3x4:tn", 14)],
    ),
    "gru": (
        single("GRU", [7, 3, 10], [1, 12, 10], [1, 12, 4]),
        [("12x21x10:tn", 1), ("8x3x4:tn", 7), ("4x3x4:tn", 7)],
    ),
    "attention": (
        single("Attention", [2, 4, 5, 8], [2, 2, 9, 8], [2, 2, 9, 6]),
        [("9x5x8:tn:b8", 1), ("6x5x9:nn:b8", 1)],
    ),
    "fused attention with a past": (
        model(
            [fused("Attention", "x w   past", "y present", num_heads=4)],
            [TOKENS, value("past", [2, 2, 4, 3, 4])],
            [tensor("w", [16, 48])],
        ),
        [("48x10x16", 1), ("8x5x4:tn:b8", 1), ("4x5x8:nn:b8", 1)],
    ),
    "packed grouped queries": (
        model([fused("GroupQueryAttention", "x", num_heads=4, kv_num_heads=2)], [TOKENS]),
        [("5x5x2:tn:b8", 1), ("2x5x5:nn:b8", 1)],
    ),
    "four-bit weights": (
        model(
            [fused("MatMulNBits", "x w s", K=16, N=3, bits=4, block_size=16)],
            [TOKENS],
            [tensor("w", [3, 1, 8], kind=UINT8), tensor("s", [3])],
        ),
        [("3x10x16:tn", 1)],
    ),
    "quantised three ways": (
        model(
            [
                node("QuantizeLinear", "x s z", "q"),
                node("QLinearMatMul", "q s z w s z s z", "a"),
                node("MatMulInteger", "a w", "b"),
                node("DequantizeLinear", "b s", "c"),
                node("DequantizeLinear", "w s", "v"),
                node("MatMul", "c v", "y"),
            ],
            [X],
            [tensor("w", [8, 8], kind=INT8), SCALE, ZERO],
        ),
        [("8x2x8", 3)],
    ),
    "computed sizes": (
        model(
            [
                node("Shape", "x", "sizes"),
                node("Gather", "sizes last", "width"),
                node("Div", "width two", "half"),
                node("Slice", "sizes zero last", "front"),
                node("Concat", "front two half", "split", axis=0),
                node("Equal", "split two", "same"),
                node("Where", "same three split", "wanted"),
                node("Expand", "one wanted", "filled"),
                node("MatMul", "filled w", "y"),
            ],
            [TOKENS],
            [W, tensor("one", [])]
            + [integers(n, [v]) for n, v in (("last", -1), ("zero", 0), ("two", 2), ("three", 3))],
        ),
        [("8x45x8", 1)],
    ),
    "pieces of a sequence": (
        model(
            [
                node("SplitToSequence", "t", "pieces", axis=1, keepdims=0),
                node("SequenceAt", "pieces i", "x"),
                SQUARE,
            ],
            [value("t", [2, 3, 8])],
            [W, tensor("i", [], kind=INT64)],
        ),
        [("8x2x8", 1)],
    ),
    "nodes out of order": (
        model([SQUARE, node("Relu", "a", "x")], [value("a", [2, 8])], [W]),
        [("8x2x8", 1)],
    ),
    "a function": (
        model(
            [
                node("Dense", "x w", "a", domain="local", turn=1),
                node("Dense", "a w", "y", domain="local"),
            ],
            [X],
            [W],
            functions=[
                function("Dense", "p q", "r", [node("Gemm", "p q", "r", transB=Reference("turn"))])
            ],
        ),
        [("8x2x8:tn", 1), ("8x2x8", 1)],
    ),
    "a settled branch": (
        model([branches("c")], [X], [W, tensor("c", [], [False], BOOL)]),
        [("8x2x8", 1)],
    ),
    "a counted loop": (
        model([loop("n  x")], [X], [W, tensor("n", [], [6], INT64)]),
        [("8x2x8", 6)],
    ),
    "a scan": (
        model(
            [
                node(
                    "Scan",
                    "t",
                    "y",
                    num_scan_inputs=1,
                    body=graph([node("MatMul", "x w", "r")], [value("x")], outputs="r"),
                )
            ],
            [value("t", [9, 2, 8])],
            [W],
        ),
        [("8x2x8", 9)],
    ),
}


def beside_one_layer(nodes, inputs=(), **more):
    """Adds a layer that resolves, since a network with none is refused."""
    return model([node("MatMul", "x w", "fine"), *nodes], [X, *inputs], [W], **more)


AFTER_COMPRESS = [
    node("Compress", "x keep", "some", "pick", axis=0),
    node("MatMul", "some w", "y", "late"),
]
KEEP = value("keep", [2], BOOL)

# Each has the layer that is left out, and words of the reason.
LEFT_OUT = {
    "three axes": (
        beside_one_layer([node("Conv", "v v", "y", "video")], [value("v", [1, 1, 2, 2, 2])]),
        ("video", "more than two axes"),
    ),
    "sizes from values": (beside_one_layer(AFTER_COMPRESS, [KEEP]), ("late", "Compress 'pick'")),
    "an unknown operator": (
        beside_one_layer([node("Plugin", "x", "y", "mine", domain="vendor")]),
        ("mine", "not known here"),
    ),
    "an open branch": (
        beside_one_layer([branches("c")], [value("c", [], BOOL)]),
        ("square", "other branch"),
    ),
    "an open loop": (
        beside_one_layer([loop("n  x")], [value("n", [], INT64)]),
        ("turn", "only a run"),
    ),
    "three operands": (
        beside_one_layer([node("Einsum", "x w w", "y", "chain", equation="ij,jk,kl->il")]),
        ("chain", "more than two operands"),
    ),
    "a misfit": (beside_one_layer([node("MatMul", "w x", "y", "bad")]), ("bad", "8x8, 2x8")),
}
