"""What `fp16bench convert` writes is valid, and right in true half."""

import os
import shutil
import unittest
from pathlib import Path

import onnx
from conversion import evaluator, judge, program, small_networks
from conversion.network import TOLERANCE, Network
from public_samples import samples_for
from support import NetworkTest, reference_of

DATA = Path(os.environ["FP16BENCH_DATA"])
# One rounding to bf16 costs eight times as much as one to fp16.
TOLERANCES = {"fp16": TOLERANCE, "bf16": 8 * TOLERANCE}


def has_fp32_weights_and_loads(file):
    """The light_* networks have shapes, but no real weights."""
    model = onnx.load(file)
    types = {tensor.data_type for tensor in model.graph.initializer}
    if file.stem.startswith("light_") or onnx.TensorProto.FLOAT not in types:
        return False
    try:
        evaluator.load(model, "fp32")
    except NotImplementedError:
        return False
    return True


class Converted(NetworkTest):
    def check(self, network, reference, to, accumulators):
        """Returns the share of the FLOPs that is in half."""
        out, tolerance = self.folder / f"{network.name}-{to}", TOLERANCES[to]
        conversion = program.convert(network, out, "--to", to, "--tolerance", str(tolerance))
        self.assertEqual(conversion.failure, "")
        file = program.converted_file(network, out, to)
        for accumulator in accumulators:
            judgement = judge.judge(file, reference, tolerance, accumulator)
            self.assertTrue(judgement.passed, f"with {accumulator} accumulators: {judgement}")
        return judgement.half_share

    def test_small_networks(self):
        for name, recipe in small_networks.RECIPES.items():
            network = small_networks.build(name, self.folder)
            reference = reference_of(network)
            with self.subTest(name, to="fp16"):
                half_share = self.check(network, reference, "fp16", evaluator.ACCUMULATORS)
                self.assertGreater(half_share, 0 if recipe.breaks else 0.999)
            with self.subTest(name, to="bf16"):
                self.check(network, reference, "bf16", evaluator.ACCUMULATORS)

    def test_an_output_without_a_shape_passes_the_checker(self):
        network = small_networks.build("function", self.folder)
        model = onnx.load(network.file)
        model.graph.output[0].type.tensor_type.ClearField("shape")
        onnx.save(model, network.file)
        self.check(network, reference_of(network), "fp16", ["numpy"])

    @unittest.skipUnless(DATA.is_dir(), "the public networks are not in FP16BENCH_DATA")
    def test_public_networks(self):
        files = list(filter(has_fp32_weights_and_loads, sorted(DATA.glob("models/*.onnx"))))
        self.assertTrue(files)
        for file in files:
            with self.subTest(file.stem):
                network = Network(self.folder / file.stem)
                network.write_samples(samples_for(file.stem))
                shutil.copyfile(file, network.file)
                half_share = self.check(network, reference_of(network), "fp16", ["numpy"])
                self.assertGreater(half_share, 0.5)
