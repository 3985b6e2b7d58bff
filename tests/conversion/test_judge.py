"""The judge finds the faults that it is there to find, and no others."""

import numpy as np
import onnx
from conversion import evaluator, judge, outputs, small_networks
from onnx import TensorProto, helper, numpy_helper
from support import NetworkTest, reference_of


def narrow(tensor):
    if tensor.data_type == TensorProto.FLOAT:
        with np.errstate(over="ignore"):
            values = numpy_helper.to_array(tensor).astype(np.float16)
        tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))


def narrow_graph(graph):
    for tensor in getattr(graph, "initializer", []):
        narrow(tensor)
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.name == "to" and attribute.i == TensorProto.FLOAT:
            attribute.i = TensorProto.FLOAT16
        narrow_graph(attribute.g)


def keep_nothing(original, converted):
    """Makes every real value fp16, from the inputs on. The outputs' declared types stay wrong."""
    model = onnx.load(original)
    for body in (model.graph, *model.functions):
        narrow_graph(body)
    for node in model.graph.node:
        node.input[:] = ["narrow_x" if name == "x" else name for name in node.input]
    model.graph.node.insert(
        0, helper.make_node("Cast", ["x"], ["narrow_x"], to=TensorProto.FLOAT16)
    )
    onnx.save(model, converted)


class SmallNetworks(NetworkTest):
    def test_each_original_passes_and_agrees_with_onnx_runtime(self):
        for name in small_networks.RECIPES:
            with self.subTest(name):
                network = small_networks.build(name, self.folder)
                reference = reference_of(network)
                self.assertTrue(judge.judge(network.file, reference).passed)
                results = judge.open_session(network.file).run(None, reference.samples[0])
                for expected, got in zip(reference.expected[0], results):
                    self.assertLess(outputs.compare(expected, got, 0.01).error, 1e-3)

    def test_with_nothing_kept_those_that_should_break_do(self):
        converted = self.folder / "converted.onnx"
        for name, recipe in small_networks.RECIPES.items():
            if name == "typed_attributes":  # which keep_nothing() does not know
                continue
            with self.subTest(name):
                network = small_networks.build(name, self.folder)
                keep_nothing(network.file, converted)
                reference = reference_of(network)
                verdicts = [
                    judge.judge(converted, reference, accumulator=accumulator)
                    for accumulator in evaluator.ACCUMULATORS
                ]
                self.assertEqual({verdict.half_share for verdict in verdicts}, {1})
                self.assertEqual(any(verdict.wrong for verdict in verdicts), recipe.breaks)
                self.assertTrue(verdicts[0].invalid)


class Arithmetic(NetworkTest):
    def run_on_ones(self, graph, element, accumulator):
        model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 17]> g {graph}')
        runner, flops = evaluator.load(model, accumulator)
        dtype = helper.tensor_dtype_to_np_dtype(element)
        (y,) = runner.run(None, {"x": np.ones((4096, 2), dtype)})
        self.assertEqual(y.dtype, dtype)
        return float(y.flat[0]), dict(flops)

    def test_sums_of_ones_stall_in_half_but_not_in_products(self):
        total = "(x) => (y) <int64[1] rows = {0}> { y = ReduceSum(x, rows) }"
        product = "(x) => (y) { y = Gemm<transA = 1>(x, x) }"
        for element, name, stall in (
            (TensorProto.FLOAT16, "float16", 2048),
            (TensorProto.BFLOAT16, "bfloat16", 256),
        ):
            self.assertEqual(self.run_on_ones(total, element, "half"), (stall, {}))
            self.assertEqual(self.run_on_ones(total, element, "fp32"), (4096, {}))
            self.assertEqual(self.run_on_ones(product, element, "half"), (4096, {name: 32768}))


class Outputs(NetworkTest):
    def fault(self, wanted, got, parts=None):
        expected = outputs.Expected(np.array(wanted), parts)
        return outputs.compare(expected, np.array(got), 0.01).fault(0.01)

    def test_a_small_part_is_judged_apart(self):
        wanted, got = [600, 500, 0.5], [600, 500, 0.4]
        self.assertFalse(self.fault(wanted, got))
        self.assertTrue(self.fault(wanted, got, np.array([0, 0, 1])))

    def test_ties_pass_only_while_they_are_few(self):
        close, swapped, clear = [100, 100.02], [100.02, 100], [0, 100]
        self.assertFalse(self.fault([close] + [clear] * 3, [swapped] + [clear] * 3))
        self.assertIn("4 of 4", self.fault([close] * 4, [swapped] * 4))

    def test_one_changed_class_fails_though_the_error_is_small(self):
        others = [[0, 100.0]] * 999
        self.assertIn("1 of 1,000", self.fault([[100, 103], *others], [[103, 100], *others]))

    def test_only_a_new_infinity_or_nan_fails(self):
        self.assertFalse(self.fault([1, -np.inf], [1, -np.inf]))
        self.assertTrue(self.fault([1, -1e9], [1, -np.inf]))
        self.assertTrue(self.fault([1.0, 2], [1, np.nan]))

    def test_other_indices_or_another_shape_fail(self):
        self.assertTrue(self.fault([1000, 2], [1001, 2]))
        self.assertTrue(self.fault([1.0, 1], [1.0]))
