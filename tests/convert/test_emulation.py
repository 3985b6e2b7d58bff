"""Our emulation of a converted network, against ONNX's evaluator on the file itself."""

import csv
import subprocess

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from rewriting import REWRITE, RewriteTest, parse

PROGRAM = REWRITE.parents[1] / "fp16bench"
SIZES = (2, 8, 24, 16)
RANDOM = np.random.default_rng(1)
WEIGHTS = {
    "last": RANDOM.uniform(0.5, 1.5, 16),
    "channels": RANDOM.uniform(0.5, 1.5, 8),
    "groups": RANDOM.uniform(0.5, 1.5, 2),
    "taps": RANDOM.normal(size=(8, 1, 3)),
    "past": RANDOM.normal(size=(2, 2, 5, 16)),
    "bias": RANDOM.normal(size=(24, 24)),
    "square": RANDOM.normal(size=(16, 16)) / 4,
}
INTEGERS = """int64[1] second = {1}, int64[1] third = {2}, int64[2] middle = {1, 2},
    int64 two = {2}, int64[3] rows = {2, 8, 384}, int64[2] flat = {-1, 16},
    int64[3] tokens = {2, 24, 128}, int64[1] zero = {0}, int64 turns = {20}"""
BODY = "(int64 i, bool on, float[] s) => (bool more, float[] t, float[] each)"

# Each makes `y` from `h`, in an operator set.
OPERATORS = {
    "y = ReduceSum(h, third)": 18,
    "y = ReduceMean<keepdims = 0>(h, middle)": 18,
    "y = ReduceMean<axes = [-1]>(h)": 13,
    "y = ReduceL1(h, second)": 18,
    "y = ReduceL2(h, third)": 18,
    "y = ReduceSumSquare(h, third)": 18,
    "a = Abs(h) y = ReduceLogSum(a, third)": 18,
    "y = ReduceLogSumExp(h, third)": 18,
    "y = Softmax(h)": 18,
    "y = Softmax<axis = 2>(h)": 18,
    "y = LogSoftmax<axis = 1>(h)": 18,
    "y = CumSum<reverse = 1, exclusive = 1>(h, two)": 18,
    "y = Mean(h, h, h)": 18,
    "y = GlobalAveragePool(h)": 18,
    "y = AveragePool<kernel_shape = [3, 3], strides = [3, 3]>(h)": 18,
    "y = LpPool<kernel_shape = [3, 3], strides = [3, 3]>(h)": 18,
    "y = LayerNormalization(h, last, last)": 18,
    "y = RMSNormalization(h, last)": 23,
    "y = GroupNormalization<num_groups = 2>(h, channels, channels)": 21,
    "y = InstanceNormalization(h, channels, channels)": 18,
    "y = BatchNormalization(h, channels, channels, channels, channels)": 18,
    "y = LpNormalization<axis = 1>(h)": 18,
    "y = LRN<size = 3, alpha = 0.5>(h)": 18,
    'y = Gelu<approximate = "tanh">(h)': 20,
    "y = Gelu(h)": 20,
    "y = Mish(h)": 18,
    "y = Softplus(h)": 18,
    "y = Swish<alpha = 2.0>(h)": 24,
    "y = SwiGLU(h, h)": 28,
    "y = GeGLU(h, h)": 29,
    "a = Reshape(h, flat) y = Gemm<alpha = 0.25, beta = 2.0, transB = 1>(a, square, last)": 18,
    "a = Reshape(h, rows) y, s = CausalConvWithState<dilation = 2>(a, taps, channels)": 29,
    'a = Reshape(h, rows) b, s = CausalConvWithState<activation = "silu">(a, taps) '
    'y, t = CausalConvWithState(b, taps, "", s)': 29,
    "y = Attention<softcap = 3.0>(h, h, h, bias)": 23,
    "k = Slice(h, zero, third, second) "
    'y, a, b = Attention<is_causal = 1>(h, k, k, "", past, past)': 23,
    "a = Reshape(h, tokens) "
    "y = Attention<q_num_heads = 4, kv_num_heads = 4, scale = 0.03>(a, a, a)": 23,
    f"on0 = Equal(two, two) z, y = Loop<body = g {BODY} "
    "{ more = Identity(on) t = Add(s, h) each = Mul(t, last) }>(turns, on0, h)": 18,
    "z, y = Scan<num_scan_inputs = 1, body = g (float[] s, float[] u) => (float[] t, float[] each) "
    "{ t = Add(s, last) each = Mul(t, u) }>(last, h)": 18,
}


class Emulation(RewriteTest):
    def emulate(self, to):
        precision = {"fp16": "fp16", "bf16": "bf16-acc32"}[to]
        what = ["--model", "in.onnx", "--sample", "x.npy", "--precision", precision]
        command = [PROGRAM, "predict", "--gpu", "a100", "--no-error", "--no-report", *what]
        out = self.folder / f"out{len(list(self.folder.iterdir()))}"
        subprocess.run([*command, "--out", out], cwd=self.folder, capture_output=True, check=False)
        with open(out / "analysis.csv", encoding="utf-8") as file:
            return {row["fact"]: row["value"] or row["text"] for row in csv.DictReader(file)}

    def compare(self, text, opset, to):
        x = RANDOM.normal(0.5, 1, SIZES).astype(np.float32)
        np.save(self.folder / "x.npy", x)
        used = {name: values for name, values in WEIGHTS.items() if name in text + "square"}
        sizes = ", ".join(map(str, SIZES))
        graph = (
            f"net (float[{sizes}] x) => (float[] y) <{INTEGERS}> {{ h = MatMul(x, square) {text} }}"
        )
        model = parse(graph, opset, **used)
        onnx.save(model, self.folder / "in.onnx")
        self.assertEqual(self.rewrite_file("in.onnx", to=to).returncode, 0)
        (exact,) = ReferenceEvaluator(model).run(None, {"x": x})
        (half,) = ReferenceEvaluator(str(self.folder / "out.onnx")).run(None, {"x": x})
        expected = np.linalg.norm(half - exact) / np.linalg.norm(exact)
        facts = self.emulate(to)
        self.assertNotIn("not_run", facts)
        self.assertEqual(float(facts["nodes_opaque"]), 0)
        ratio = float(facts["rounded_error"]) / expected
        # NumPy gives a product of bfloats in fp32, so the evaluator's Attention rounds less often.
        most = 2.5 if to == "bf16" and "Attention" in text else 1.6
        self.assertTrue(0.7 < ratio < most, ratio)
        self.assertLess(float(facts["serial_error"]), 0.02 if to == "fp16" else 0.5)

    def test_each_operator_has_the_evaluators_error(self):
        for to in ("fp16", "bf16"):
            for text, opset in OPERATORS.items():
                with self.subTest(text, to=to):
                    self.compare(text, opset, to)
