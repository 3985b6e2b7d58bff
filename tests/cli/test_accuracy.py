"""What a sample shows of a network: ranges, hidden sums, the keep list and the emulation."""

import math
import struct

from arrays import npy
from onnx_writer import (
    BOOL,
    FLOAT,
    HALF,
    MICROSOFT,
    external,
    graph,
    integers,
    model,
    node,
    tensor,
    value,
)
from sampling import (
    MODELS,
    SampleTest,
    after_layer,
    identity,
    needs_models,
    needs_runtime,
    scalar,
)

ROW = [1, 2, 3, 4]


def to_half(number):
    return struct.unpack("e", struct.pack("e", number))[0]


@needs_runtime
class Ranges(SampleTest):
    def test_a_sound_network_raises_no_alarm_and_its_error_is_that_of_rounding(self):
        row = [0.1, 0.2, 0.3, 0.7]
        done = self.check(after_layer([node("Mul", "h h", "y", "square")]), row)
        exact = [x * x for x in row]
        rounded = [to_half(to_half(x) ** 2) for x in row]
        error = math.dist(exact, rounded) / math.hypot(*exact)
        self.assertAlmostEqual(self.number(done, "rounded_error") / error, 1, places=3)
        self.assertEqual((done.findings, done.kept), ({}, []))
        self.assertIn("No alarm on this sample", done.verdict)
        self.assertIn("(an emulation)", done.verdict)

    def test_an_overflow_is_kept_until_it_is_back_in_range(self):
        nodes = [
            node("Mul", "h h", "a", "square"),
            node("Transpose", "a", "b", "turn"),
            node("Sqrt", "b", "c", "root"),
            node("Neg", "c", "y", "after"),
        ]
        done = self.check(after_layer(nodes), [1, 2, 3, 400])
        self.assertEqual(done.kept, ["square", "turn", "root"])
        self.assertEqual(done.findings["square"], "overflow")
        self.assertEqual(self.number(done, "rounded_nonfinite"), 1)
        self.assertEqual(self.number(done, "kept_error"), 0)
        self.assertIn("The Mul node square overflows: its output reaches 160,000", done.verdict)
        self.assert_restored(done)

    def test_an_overflow_that_is_absorbed_is_only_a_caution(self):
        nodes = [node("Mul", "h h", "a", "square"), node("Tanh", "a", "y")]
        done = self.check(after_layer(nodes), [1, 2, 3, 400])
        self.assertEqual((done.findings, done.kept), ({"square": "harmless_overflow"}, []))
        self.assertIn("Close to the edge", done.verdict)

    def test_a_computed_output_far_below_zero_is_no_mask(self):
        nodes = [node("Neg", "h", "a"), node("Mul", "a h", "y", "square")]
        done = self.check(after_layer(nodes), [1, 2, 3, 20000])
        self.assertEqual(done.findings["square"], "overflow")
        self.assertEqual(self.number(done, "rounded_nonfinite"), 1)
        self.assert_restored(done)
        nodes = [node("Add", "h mask", "a"), node("Transpose", "a", "y")]
        done = self.check(after_layer(nodes, [tensor("mask", [4], [0, 0, 0, -1e9])]), ROW)
        self.assertEqual(self.number(done, "rounded_error"), 0)
        self.assertIn("fp16 is at risk", done.verdict)

    def test_masks_raise_no_alarm(self):
        for low in (-math.inf, -3.4e38, -1e9):
            nodes = [node("Add", "h mask", "a", "masked"), node("Softmax", "a", "y")]
            done = self.check(after_layer(nodes, [tensor("mask", [4], [0, 0, low, low])]), ROW)
            self.assertEqual(done.kept, [], low)
            self.assertIn("No alarm", done.verdict)
            self.assertNotIn("Close to the edge", done.verdict)

    def test_a_large_constant_that_matters_is_no_mask(self):
        nodes = [node("Div", "h large", "a", "divide"), node("Mul", "a k", "y")]
        weights = [scalar("large", -1e6), scalar("k", 1000)]
        done = self.check(after_layer(nodes, weights), [1000, 2000, 3000, 4000])
        self.assertEqual(done.findings, {"divide": "operand_overflow"})
        self.assert_restored(done)

    def test_an_epsilon_matters_only_where_the_sample_needs_it(self):
        nodes = [
            node("Add", "h epsilon", "a", "guard"),
            node("Sqrt", "a", "b", "root"),
            node("Div", "h b", "y", "divide"),
        ]
        network = after_layer(nodes, [scalar("epsilon", 1e-12)])
        self.assertEqual(self.check(network, ROW).findings, {"guard": "harmless_underflow"})
        done = self.check(network, [0, 2, 3, 4])
        self.assertEqual(done.kept[:2], ["guard", "root"])
        self.assertEqual(done.findings["guard"], "operand_underflow")
        self.assertRegex(done.verdict, "^On this sample, fp16 is at risk.* gives its fp32 answer")

    def test_a_variance_by_squares_is_kept_where_it_cancels(self):
        nodes = [
            node("Mul", "h h", "squares", "square"),
            node("ReduceMean", "squares", "first", "mean_square"),
            node("ReduceMean", "h", "mean", "mean"),
            node("Mul", "mean mean", "second", "squared_mean"),
            node("Sub", "first second", "y", "variance"),
        ]
        done = self.check(after_layer(nodes), [40, 40.1, 40.3, 40.25])
        self.assertEqual(done.findings["variance"], "cancellation")
        self.assert_restored(done)
        # This sample would do without them, but a flatter one would not.
        done = self.check(after_layer(nodes), [3, 4, 5, 6])
        self.assertEqual(done.kept, ["square", "mean_square", "mean", "squared_mean", "variance"])
        self.assertIn("fp16 is at risk", done.verdict)
        self.assertEqual(self.check(after_layer(nodes), [-3, 4, -5, 6]).kept, [])

    def test_hidden_sums(self):
        ones = [tensor("two", [2]), integers("last", [-1])]
        big, squares = 5000, 4 * 5000**2
        expected = {
            ("ReduceMean", "h"): ({"axes": [2]}, 4 * big),
            ("ReduceMean", "h "): ({"axes": [1]}, big + 1),
            ("ReduceSum", "h last"): ({}, 4 * big),
            ("ReduceL1", "h"): ({}, 4 * big + 4),
            ("ReduceL2", "h"): ({"axes": [-1]}, squares),
            ("GlobalAveragePool", "h"): ({}, 4 * big),
            ("AveragePool", "h"): ({"kernel_shape": [3]}, 3 * big),
            ("InstanceNormalization", "h two two"): ({}, 4 * big),
            ("LpNormalization", "h"): ({"axis": 1}, big**2 + 1),
            ("Softmax", "h"): ({}, 4),
        }
        nodes = [
            node(op, inputs.strip(), f"y{i}", f"n{i}", **attributes)
            for i, ((op, inputs), (attributes, _)) in enumerate(expected.items())
        ]
        network = after_layer(nodes, ones, (1, 2, 4), outputs=" ".join(f"y{i}" for i in range(10)))
        done = self.check(network, npy((1, 2, 4), [big] * 4 + [1] * 4))
        for i, (key, (_, reach)) in enumerate(expected.items()):
            self.assertAlmostEqual(self.number(done, "hidden_sum", f"n{i}") / reach, 1, 4, key)
            self.assertEqual(f"n{i}" in done.kept, reach > 65504 / 8, key)

    def test_a_stash_type_says_where_a_normalisations_statistics_are(self):
        norms = {
            "LayerNormalization": ("h ones", {}),
            "RMSNormalization": ("h ones", {}),
            "GroupNormalization": ("h ones ones", {"num_groups": 1}),
        }
        for stash, kept in ((FLOAT, []), (HALF, list(norms))):
            nodes = [
                node(op, inputs, op.lower(), op, stash_type=stash, **more)
                for op, (inputs, more) in norms.items()
                if stash == FLOAT or op != "GroupNormalization"
            ]
            outputs = " ".join(op.lower() for op in list(norms)[: len(nodes)])
            network = after_layer(nodes, [tensor("ones", [4])], outputs=outputs, opset=23)
            self.assertEqual(self.check(network, [600, 1, 2, 3]).kept, kept[: len(nodes)])

    def test_a_normalisation_that_loses_its_variance(self):
        norm = node("InstanceNormalization", "h one one", "y", "norm", epsilon=1e-12)
        network = after_layer([norm], [tensor("one", [1])], (1, 1, 4))
        self.assertEqual(self.check(network, npy((1, 1, 4), ROW)).findings, {})
        done = self.check(network, npy((1, 1, 4), [1, 1, 1, 1]))
        self.assertEqual(done.findings, {"norm": "sum_rounding"})
        self.assertRegex(done.verdict, "fp16 is at risk.* term by term, the output has Inf or NaN")

    def test_a_norm_whose_squares_underflow(self):
        nodes = [
            node("ReduceL2", "h", "length", "norm"),
            node("Div", "h length", "y"),
            node("LpNormalization", "h", "z", "unit"),
        ]
        network = after_layer(nodes, outputs="y z")
        self.assertEqual(self.check(network, ROW).findings, {})
        done = self.check(network, [2**-13] * 4)
        self.assertEqual(done.findings, dict.fromkeys(("norm", "unit"), "sum_rounding"))

    def test_a_dead_channel_needs_its_epsilon(self):
        weights = [tensor("ones", [4]), tensor("variance", [4], [1, 0, 1, 1])]
        inputs = "h ones ones ones variance"
        for epsilon, kept in ((1e-5, []), (1e-12, ["norm"])):
            norm = node("BatchNormalization", inputs, "y", "norm", epsilon=epsilon)
            self.assertEqual(self.check(after_layer([norm], weights), [3, 1, 2, 4]).kept, kept)

    def test_sums_of_several_tensors_and_of_raw_exponentials(self):
        nodes = [node("Mean", "h h h", "y", "mean"), node("ReduceLogSumExp", "h", "z", "log")]
        done = self.check(after_layer(nodes, outputs="y z"), [12, 1, 2, 3])
        self.assertEqual(self.number(done, "hidden_sum", "mean"), 36)
        total = sum(map(math.exp, [12, 1, 2, 3]))
        self.assertAlmostEqual(self.number(done, "hidden_sum", "log") / total, 1, places=4)
        self.assertEqual(done.kept, ["log"])

    def test_an_einsum_that_sums_but_is_no_layer_earns_no_all_clear(self):
        for equation, words in (("ij->i", "Only partly checked"), ("ij->ji", "No alarm")):
            network = after_layer([node("Einsum", "h", "y", equation=equation)])
            self.assertIn(words, self.check(network, ROW).verdict)

    def test_the_branch_that_is_taken_is_checked(self):
        inner = [node("Mul", "h h", "a", "square"), node("Sqrt", "a", "b", "root")]
        choice = node(
            "If",
            "flag",
            "y",
            then_branch=graph(inner, outputs="b"),
            else_branch=graph([node("Neg", "h", "c")], outputs="c"),
        )
        network = model(
            [node("MatMul", "x w", "h"), choice],
            [value("x", [1, 4]), value("flag", [], BOOL)],
            [tensor("w", [4, 4], identity(4))],
        )
        for flag, kept in ((True, ["square", "root"]), (False, [])):
            done = self.check(network, ("x=", [400] * 4), ("flag=", npy((), [flag], "|b1")))
            self.assertEqual(done.kept, kept)

    def test_a_branch_waits_only_for_the_names_that_it_does_not_define(self):
        """The file is out of order, and the graph uses the branch's name `a` again."""
        inner = [node("Mul", "h h", "a", "square"), node("Sqrt", "a", "b", "root")]
        branches = {name: graph(inner, outputs="b") for name in ("then_branch", "else_branch")}
        nodes = [
            node("Neg", "a", "y"),
            node("Neg", "chosen", "a"),
            node("If", "flag", "chosen", **branches),
            node("MatMul", "x w", "h"),
        ]
        inputs = [value("x", [1, 4]), value("flag", [], BOOL)]
        network = model(nodes, inputs, [tensor("w", [4, 4], identity(4))])
        done = self.check(network, ("x=", [400] * 4), ("flag=", npy((), [True], "|b1")))
        self.assertEqual(done.kept, ["square", "root"])

    def test_what_cannot_be_seen_earns_no_all_clear(self):
        done = self.check(after_layer([node("ReduceProd", "h", "y")]), ROW)
        self.assertIn("Only partly checked", done.verdict)
        self.assertIn("inside 1 node (ReduceProd)", done.verdict)
        done = self.check(after_layer([node("Sqrt", "h", "y")]), [-1, 2, 3, 4])
        self.assertIn("Even in fp32", done.verdict)
        done = self.check(after_layer([node("Unheard", "h", "y", "odd", MICROSOFT)]), ROW)
        self.assertIn(
            "not checked, because ONNX Runtime cannot run Unheard node 'odd'", done.verdict
        )
        self.assertNotIn("No alarm", done.verdict)

    def test_an_unseen_operator_does_not_hide_behind_a_longer_name(self):
        nodes = [node("FastGelu", "h", "g", "", MICROSOFT), node("Gelu", "g", "y", "", MICROSOFT)]
        self.assertIn(
            "inside 2 nodes (FastGelu, Gelu)", self.check(after_layer(nodes), ROW).verdict
        )

    def test_sequences_pass(self):
        nodes = [
            node("Mul", "h h", "a", "square"),
            node("SequenceConstruct", "a h", "list", "pack"),
            node("ConcatFromSequence", "list", "b", "join", axis=0),
            node("Sqrt", "b", "y", "root"),
        ]
        done = self.check(after_layer(nodes), [1, 2, 3, 400])
        self.assertEqual(done.kept, ["square", "pack", "join", "root"])

    def test_a_file_in_fp16_is_run_as_it_stands(self):
        nodes = [
            node("Cast", "x", "half", to=HALF),
            node("MatMul", "half w", "h", "layer"),
            node("Cast", "h", "y", "back", to=FLOAT),
        ]
        network = model(nodes, [value("x", [1, 4])], [tensor("w", [4, 4], identity(4, 1000), HALF)])
        done = self.check(network, [1, 2, 3, 400])
        self.assertEqual(self.number(done, "largest", "layer"), 400000)
        self.assertIn("has halves already. As it stands", done.verdict)

    def test_external_weights_come_from_the_models_folder(self):
        (self.folder / "own").mkdir()
        self.write("own/w.bin", struct.pack("<16f", *identity(4, 2)))
        self.write("w.bin", struct.pack("<16f", *identity(4, 3)))
        layer = node("MatMul", "x w", "y", "layer")
        weights = [external("w", [4, 4], location="w.bin")]
        self.write("own/net.onnx", model([layer], [value("x", [1, 4])], weights))
        self.write("x.npy", npy((1, 4), ROW))
        done = self.examine("--model", "own/net.onnx", "--sample", "x.npy")
        self.assertEqual(self.number(done, "largest", "layer"), 8)


@needs_runtime
@needs_models
class PublicNetworks(SampleTest):
    def test_magika_overflows_in_a_sum_and_the_keep_list_restores_it(self):
        section = "## Step {0}\n\nRun **it**, and read [the page](p{0}.md):\n\n```sh\nmake\n```\n\n"
        text = "".join(map(section.format, range(40))).strip().encode()
        self.write("text.npy", npy((1, 2048), list(text[:1024] + text[-1024:]), "<i4"))
        network = MODELS / "magika_v3_3.onnx"
        done = self.examine(
            "--model", network, "--sample", "text.npy", "--precision", "tensor-acc32", code=3
        )
        self.assertRegex(done.verdict, r"The ReduceSum node \S+/LayerNorm_1/Sum_1 overflows")
        for name in ("LayerNorm_1/Sum_1", "LayerNorm_0/Sum_1"):
            self.assertTrue(any(kept.endswith(name) for kept in done.kept), name)
        right, rounded, kept = (
            self.number(done, f"{way}top_class", "target_label")
            for way in ("", "rounded_", "kept_")
        )
        self.assertNotEqual(rounded, right)
        self.assertEqual(kept, right)
        self.assert_restored(done)

    def test_mnist_raises_no_alarm(self):
        one = [255 * (13 <= x <= 15 and 4 <= y <= 23) for y in range(28) for x in range(28)]
        self.write("one.npy", npy((1, 1, 28, 28), one))
        done = self.examine("--model", MODELS / "mnist.onnx", "--sample", "one.npy")
        self.assertEqual(done.findings, {})
        self.assertIn("No alarm on this sample:", done.verdict)
        self.assertEqual(
            [float(row["value"]) for row in self.facts(done, "top_class").values()], [1]
        )
