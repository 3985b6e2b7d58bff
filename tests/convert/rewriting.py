"""Runs the rewriter, and judges what it writes with ONNX's own checker and evaluator."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

REWRITE = Path(os.environ["FP16BENCH_BUILD"], "tests/rewrite")
FLOAT, HALF, BFLOAT = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16

onnxruntime.set_default_logger_severity(4)
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.intra_op_num_threads = 1


def load(model):
    content = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return onnxruntime.InferenceSession(content, OPTIONS, providers=["CPUExecutionProvider"])


def parse(text, opset=18, **weights):
    """A graph and its functions in ONNX's own syntax. Nodes go by their first outputs."""
    imports = f'["" : {opset}, "local" : 1, "com.microsoft" : 1]'
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: {imports}> {text}")
    for name, values in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(values), name))
    return model


def noise(*shape):
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(np.float32)


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def casts(model):
    return sorted(node.input[0] for node in nodes_of(model.graph) if node.op_type == "Cast")


def weights_of(model):
    return {weight.name: weight.data_type for weight in model.graph.initializer}


class RewriteTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def rewrite_file(self, path, keep="", to="fp16", data="-"):
        command = [REWRITE, to, path, "out.onnx", data, *keep.split()]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def rewrite(self, model, keep="", to="fp16", checks=True, **more):
        """What comes back is valid, and in fp16 it loads."""
        onnx.save(model, self.folder / "in.onnx")
        done = self.rewrite_file("in.onnx", keep, to, **more)
        self.assertEqual(done.returncode, 0, done.stderr)
        path = self.folder / "out.onnx"
        if checks:
            onnx.checker.check_model(path, full_check=True)
        if to == "fp16":
            load(path)
        return onnx.load(path)

    def assert_close(self, original, converted, tolerance=4e-3, **feeds):
        expected = load(original).run(None, feeds)
        for want, got in zip(expected, ReferenceEvaluator(converted).run(None, feeds), strict=True):
            self.assertEqual(np.asarray(got).dtype, np.asarray(want).dtype)
            np.testing.assert_allclose(got, want, rtol=tolerance)
