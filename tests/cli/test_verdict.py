"""The verdict on a network claims what was found and no more, from one run or several."""

import math

from arrays import npy
from onnx_writer import model, node, tensor, value
from sampling import SampleTest, after_layer, needs_runtime, scalar

# fp16 makes 1024 of 1024.4, so the two differences come out as 10 and 0, not as 10 and 0.4.
FOUR_PERCENT = [1034, 1024.4, 1024, 1024]
SHIFT = node("Sub", "h level", "y", "shift")
LEVEL = scalar("level", 1024)


def branches(count):
    """Each squares one entry of the input, and takes the root again."""
    nodes, weights = [], []
    for i in range(count):
        weights.append(tensor(f"pick{i}", [4], [float(i == place) for place in range(4)]))
        nodes += [
            node("Mul", f"h pick{i}", f"a{i}"),
            node("Mul", f"a{i} a{i}", f"b{i}", f"square{i}"),
            node("Sqrt", f"b{i}", f"y{i}", f"root{i}"),
        ]
    return after_layer(nodes, weights, outputs=" ".join(f"y{i}" for i in range(count)))


def drifting(nodes, weights=()):
    """An output `y` is 3% off, since 60 roundings in a row each lose a little."""
    steps = [node("Add", f"s{i} crumb", f"s{i + 1}") for i in range(60)]
    chain = [node("Identity", "h", "s0"), *steps, node("Identity", "s60", "y")]
    return after_layer([*chain, *nodes], [scalar("crumb", 0.00048), *weights], outputs="y z")


@needs_runtime
class OneRun(SampleTest):
    def test_a_change_of_a_few_percent_is_no_all_clear(self):
        done = self.check(after_layer([SHIFT], [LEVEL]), FOUR_PERCENT)
        error = 0.4 / math.hypot(10, 0.4)
        self.assertAlmostEqual(self.number(done, "rounded_error"), error, places=4)
        self.assertRegex(done.verdict, r"^On this sample, fp16 changes the output by 4\.00%")
        self.assertEqual(self.number(done, "outputs_changed", ""), 1)
        self.assertEqual(done.kept, ["layer", "shift"])
        self.assert_restored(done)

    def test_a_slow_drift_is_mended_with_a_margin(self):
        nodes = [node("Mul", "h k", "a", "scale"), node("Sqrt", "a", "z", "root")]
        done = self.check(drifting(nodes, [scalar("k", 60000)]), [1, 1, 1, 1.25])
        self.assertEqual(done.kept[-2:], ["scale", "root"])
        self.assertNotIn("layer", done.kept)
        self.assertLess(self.number(done, "kept_error"), 0.005)
        self.assert_restored(done)

    def test_sums_in_fp16_are_cleared_only_where_they_were_tried(self):
        network = after_layer([node("Relu", "h", "y")])
        self.assertIn("No alarm on this sample:", self.check(network, [1, 2, 3, 4]).verdict)
        done = self.examine("--model", "net.onnx", "--sample", "x0.npy", "--precision", "fp32")
        self.assertIn("No alarm on this sample where layers sum in fp32", done.verdict)
        self.assertIn("0 of the 1 layers", done.verdict)

    def test_a_prediction_clears_only_the_sums_that_it_emulated(self):
        for rows, is_cleared in ((2, True), (2000, False)):
            self.write("net.onnx", after_layer([node("Relu", "h", "y")], dims=(rows, 4)))
            self.write("x.npy", npy((rows, 4), [1, 2, 3, 4] * rows))
            what = ["--model", "net.onnx", "--sample", "x.npy", "--out", f"out{rows}"]
            told = self.call("predict", "--gpu", "p100", "--no-report", *what).stdout
            told = " ".join(told.split())
            self.assertEqual("No alarm on this sample:" in told, is_cleared)
            self.assertEqual("Of 1 layer, only some outputs" in told, not is_cleared)

    def test_a_predicted_overflow_is_not_said_to_be_missed(self):
        self.write("net.onnx", after_layer([node("Relu", "h", "y")]))
        self.write("x.npy", npy((1, 4), [1, 2, 3, 1e6]))
        card = ["predict", "--gpu", "p100", "--no-report", "--out", "card"]
        told = " ".join(self.call(*card, "--model", "net.onnx", "--sample", "x.npy").stdout.split())
        self.assertIn("overflow in fp16 (layer)", told)
        self.assertNotIn("only some outputs", told)

    def test_an_output_of_zeros_shows_little_and_has_no_relative_error(self):
        done = self.check(after_layer([node("Relu", "h", "y")]), [-1, -2, -3, -4])
        self.assertRegex(done.verdict, "^Only partly checked.* nothing but zeros")
        # fp16 makes 1025 of 1024.6.
        nodes = [node("Sub", "h level", "shifted"), node("Floor", "shifted", "y")]
        done = self.check(after_layer(nodes, [LEVEL], dims=(1, 1, 1)), npy((1, 1, 1), [1024.6]))
        self.assertRegex(
            done.verdict, r"^On this sample, fp16 changes the output\. .*norm of 1\.00"
        )

    def test_a_layer_that_fares_badly_is_no_all_clear(self):
        nodes = [node("MatMul", "x w", "h", "layer"), node("Add", "h level", "y")]
        weights = [tensor("w", [2, 1], [1, -1]), LEVEL]
        done = self.check(model(nodes, [value("x", [1, 2])], weights), [2049, 2046])
        self.assertRegex(done.verdict, "^A single layer fares badly")

    def test_one_tie_that_breaks_is_told_as_a_tie(self):
        for dims, is_told in (((1, 2, 1, 1), True), ((1, 2, 1), False)):
            network = after_layer([node("Relu", "h", "y")], dims=dims)
            verdict = self.check(network, npy(dims, [1, 1.0001])).verdict
            self.assertRegex(verdict, "^No alarm")
            self.assertEqual("which ties with the first" in verdict, is_told)

    def test_labels_that_change_are_counted(self):
        for rows, opening in ((200, "No alarm"), (2, "On this sample, fp16 changes the output.")):
            network = after_layer([node("ArgMax", "h", "y", axis=1)], dims=(rows, 2))
            done = self.check(network, npy((rows, 2), [1, 1.0001] + [2, 1] * (rows - 1)))
            self.assertTrue(done.verdict.startswith(opening), done.verdict)
            self.assertIn(f"is of whole numbers, and differs in 1 of {rows}.", done.verdict)

    def test_the_keep_files_need_no_report(self):
        done = self.check(branches(1), [400, 1, 1, 1])
        self.assertFalse((done.out / "report.html").exists())
        self.assertEqual((done.out / "keep-fp32.txt").read_text("utf-8"), "square0\nroot0\n")


@needs_runtime
class SeveralRuns(SampleTest):
    def merge(self, *runs):
        self.call("report", *(run.out for run in runs), "--out", "both")
        return (self.folder / "both/report.md").read_text("utf-8")

    def test_the_keep_list_serves_every_sample(self):
        samples = ([400, 400, 1, 1], [1, 400, 400, 1], [1, 1, 1, 1])
        report = self.merge(*(self.check(branches(3), sample) for sample in samples))
        listed = (self.folder / "both/keep-fp32.txt").read_text("utf-8").split()
        self.assertCountEqual(listed, [f"{op}{i}" for op in ("square", "root") for i in range(3)])
        self.assertIn("Keep 6 nodes", report)
        self.assertIn("2 nodes for the other samples", report)
        self.assertIn("the worst of several", report)

    def test_a_longer_list_does_not_hide_a_changed_answer(self):
        norms = [node("ReduceL2", "h", f"z{i}") for i in range(3)]
        nodes = [*norms, node("Reciprocal", "h", "a"), node("Sqrt", "a", "y")]
        network = after_layer(nodes, outputs="y z0 z1 z2")
        at_risk = self.check(network, [300, 1, 2, 4])
        broken = self.check(network, [2**-17, 1, 2, 4])
        self.assertGreater(len(at_risk.kept), len(broken.kept))
        self.assertIn("fp16 changes the answer", self.merge(at_risk, broken))

    def test_a_mere_risk_does_not_hide_a_changed_output(self):
        network = drifting([node("ReduceMean", "h", "z")])
        changed = self.check(network, [1, 1, 1, 1])
        at_risk = self.check(network, [20000] * 4)
        self.assertIn("fp16 is at risk", at_risk.verdict)
        self.assertIn("fp16 changes the output by 2.80%", self.merge(changed, at_risk))

    def test_a_calm_sample_does_not_hide_a_close_call(self):
        network = after_layer([node("Mul", "h h", "a"), node("Tanh", "a", "y")])
        runs = [self.check(network, row) for row in ([400, 1, 1, 1], [0.1, 0.2, 0.3, 0.7])]
        self.assertIn("Close to the edge", self.merge(*runs))

    def test_a_calm_sample_does_not_hide_a_layer_that_fares_badly(self):
        nodes = [node("MatMul", "x w", "h", "layer"), node("Add", "h level", "y")]
        weights = [tensor("w", [2, 1], [1, -1]), scalar("level", 3999)]
        network = model(nodes, [value("x", [1, 2])], weights)
        self.write("bad.npy", npy((1, 2), [2049, 2048]))
        calm = self.check(network, [4, 1])
        report = self.merge(calm, self.examine("--model", "net.onnx", "--sample", "bad.npy"))
        self.assertIn("The sample is x0.npy", report)
        self.assertIn("A single layer fares badly", report)
        self.assertIn("(layer, on bad.npy)", report)

    def test_a_network_is_one_in_any_folder(self):
        network = after_layer([node("Relu", "h", "y")], dims=("batch", 4))
        pc = self.check(network, [1, 2, 3, 4])
        (self.folder / "models").mkdir()
        self.write("models/net.onnx", network)
        card = ["predict", "--gpu", "tx2", "--no-error", "--no-report"]
        self.call(*card, "--model", "models/net.onnx", "--out", "jetson")
        self.call("report", pc.out, "jetson", "--out", "both")
        report = (self.folder / "both/report.md").read_text("utf-8")
        self.assertEqual(report.count("## The memory of"), 1)
        self.assertEqual(report.count("**Coverage"), 1)
        self.assertRegex(report, r"\(cpu:0\), the layers take")
        self.assertIn("On Jetson TX2, the layers should take", report)


class Memory(SampleTest):
    def test_it_names_the_batch_that_it_was_scaled_to(self):
        self.write("net.onnx", after_layer([node("Relu", "h", "y")]))
        card = ["predict", "--gpu", "tx2", "--no-error", "--out", "out"]
        self.call(*card, "--model", "net.onnx", "--batch", 8)
        report = (self.folder / "out/report.md").read_text("utf-8")
        self.assertIn("the inputs x 1x4 scaled to a batch of 8,", report)
        self.assertIn("at their peak | 256 B |", report)
