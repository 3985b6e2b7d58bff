"""A network in true half: the kinds of fault that it shows, its verdict, and the gate on that."""

import json
import math
import random
import re
import struct

from arrays import npy
from onnx_writer import (
    BOOL,
    FLOAT,
    HALF,
    INT64,
    MICROSOFT,
    Tensor,
    field,
    function,
    graph,
    integers,
    message,
    model,
    node,
    tensor,
    value,
)
from sampling import SampleTest, after_layer, identity, needs_runtime, scalar

BFLOAT = 16
ROW = [1, 2, 3, 4]
PLAIN = after_layer([node("Relu", "h", "y")])
SQUARE_AND_ROOT = [node("Mul", "h h", "a", "square"), node("Sqrt", "a", "y", "root")]


def noise(count, scale=1.0, mean=0.0):
    generator = random.Random(count)
    return [generator.gauss(mean, scale) for _ in range(count)]


def whole(name, number):
    return tensor(name, [], [number], INT64)


class HalfTest(SampleTest):
    def judge(self, network, *samples, more=(), code=0, **options):
        """A sample is its sizes and values, or one row. The result has the summary's keys."""
        arguments = ["--model", self.write("net.onnx", network), *more]
        for number, sample in enumerate(samples):
            dims, values = sample if isinstance(sample, tuple) else ((1, len(sample)), sample)
            arguments += ["--sample", self.write(f"x{number}.npy", npy(dims, values))]
        out = self.folder / f"out{len(list(self.folder.glob('out*')))}"
        card = ["predict", "--gpu", "a100", "--no-error", "--no-report", "--out", out]
        done = self.call(*card, *arguments, code=code, **options)
        done.out = out
        done.told = " ".join(done.stdout.split())
        done.all = json.loads((out / "summary.json").read_text("utf-8"))["accuracy"]
        vars(done).update(done.all[0])
        done.facts = self.rows_in(out, "analysis.csv")
        return done

    def assert_mended(self, done, verdicts, kept):
        self.assertIn(done.verdict, verdicts.split())
        self.assertEqual(done.kept, kept.split())
        self.assertLess(done.kept_error, 0.005)

    def assert_safe(self, done):
        self.assertEqual((done.verdict, done.kept), ("safe", []))


@needs_runtime
class Values(HalfTest):
    def rotary(self, length):
        nodes = [
            node("Shape", "h", "sizes"),
            node("Gather", "sizes zero", "length"),
            node("Range", "zero length one", "count"),
            node("Cast", "count", "places", "position", to=FLOAT),
            node("Unsqueeze", "places last", "upright", "column"),
            node("Mul", "upright rates", "angles", "angle"),
            node("Cos", "angles", "turn", "cos"),
            node("Mul", "h turn", "y"),
        ]
        rates = tensor("rates", [4], [1, 0.3, 0.1, 0.03])
        weights = [whole("zero", 0), whole("one", 1), integers("last", [1]), rates]
        return after_layer(nodes, weights, (length, 4))

    def test_positions_are_rounded_and_kept_for_longer_inputs(self):
        kept = "position column angle cos"
        long = self.judge(self.rotary("length"), ((3000, 4), noise(12000)))
        self.assertGreater(long.error, 0.1)
        self.assert_mended(long, "changed broken", kept)
        self.assert_mended(self.judge(self.rotary("length"), ((8, 4), noise(32))), "at_risk", kept)
        self.assert_safe(self.judge(self.rotary(8), ((8, 4), noise(32))))

    def test_positions_that_are_counted_up_are_kept_too(self):
        nodes = [
            node("Equal", "h h", "seen"),
            node("Cast", "seen", "ones", "ones", to=FLOAT),
            node("CumSum", "ones first", "position", "position"),
            node("Mul", "position rate", "angle", "angle"),
            node("Sin", "angle", "y", "sin"),
        ]
        network = after_layer(nodes, [whole("first", 0), scalar("rate", 0.9)], ("length", 4))
        done = self.judge(network, ((8, 4), noise(32)))
        self.assert_mended(done, "at_risk", "ones position angle sin")

    def test_distances_between_positions_are_kept_before_a_half_confuses_them(self):
        nodes = [
            node("Shape", "h", "shape"),
            node("Gather", "shape zero", "length"),
            node("Range", "zero length one", "steps"),
            node("Cast", "steps", "row", "row", to=FLOAT),
            node("Unsqueeze", "row last", "column", "column"),
            node("Sub", "column row", "y", "distance"),
        ]
        weights = [whole("zero", 0), whole("one", 1), tensor("last", [1], [1], INT64)]
        network = after_layer(nodes, weights, ("length", 1), outputs="y h")
        self.assert_safe(self.judge(network, ((200, 1), noise(200))))
        done = self.judge(network, ((300, 1), noise(300)))
        self.assert_mended(done, "at_risk", "row column distance")

    def test_a_faint_logarithm_is_kept_unless_its_epsilon_covers_it(self):
        nodes = [
            node("Mul", "h h", "power", "power"),
            node("Max", "power least", "floored", "floor"),
            node("Log", "floored", "y", "log"),
        ]
        faint = [1, 2, 3, 1e-3]
        network = after_layer(nodes, [scalar("least", 1e-10)])
        self.assert_mended(self.judge(network, faint), "at_risk", "power floor log")
        self.assert_safe(self.judge(network, ROW))
        self.assert_safe(self.judge(after_layer(nodes, [scalar("least", 1e-5)]), faint))

    def test_a_skip_normalisation_in_half_is_followed_inside(self):
        for op in ("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"):
            nodes = [
                node("Cast", "x", "half", to=HALF),
                node("MatMul", "half w", "h"),
                node(op, "h half scale", "normed", "norm", MICROSOFT),
                node("Cast", "normed", "y", to=FLOAT),
            ]
            weights = [tensor("w", [4, 4], identity(4), HALF), tensor("scale", [4], [1] * 4, HALF)]
            network = model(nodes, [value("x", [1, 1, 4])], weights)
            self.assert_safe(self.judge(network, ((1, 1, 4), [1, -2, 3, -4])))
            done = self.judge(network, ((1, 1, 4), [1, 2, 3, 400]))
            self.assertEqual((done.verdict, done.kept), ("at_risk", ["norm"]))

    def test_headroom_keeps_what_is_near_the_end(self):
        network = after_layer(SQUARE_AND_ROOT)
        self.assert_mended(self.judge(network, [100, 2, 3, 4]), "at_risk", "square root")
        self.assert_safe(self.judge(network, [100, 2, 3, 4], more=["--headroom", 4]))
        constant = after_layer([node("Div", "h large", "y")], [scalar("large", 3e4)])
        self.assert_safe(self.judge(constant, [1000, 2000, 3000, 4000]))

    def test_a_cube_before_a_tanh_is_harmless_however_large(self):
        nodes = [
            node("Pow", "h three", "cube"),
            node("Mul", "cube small", "term"),
            node("Add", "h term", "sum"),
            node("Tanh", "sum", "gate"),
            node("Mul", "h gate", "y"),
        ]
        written_out = after_layer(nodes, [scalar("three", 3), scalar("small", 0.044715)])
        as_one = after_layer([node("Gelu", "h", "y", approximate="tanh")], opset=20)
        for network in (written_out, as_one):
            self.assert_safe(self.judge(network, [41, 1, 2, 3], [200, 1, 2, -200]))

    def test_a_mask_is_kept_where_it_hides_a_whole_row(self):
        nodes = [node("Add", "h mask", "a", "masked"), node("Softmax", "a", "y", "softmax")]
        network = after_layer(nodes, [tensor("mask", [4], [-3.4e38] * 4)])
        self.assert_mended(self.judge(network, [-20, -30, -40, -50]), "broken", "masked softmax")

    def test_a_faint_variance_is_kept_unless_its_epsilon_covers_it(self):
        nodes = [
            node("Mul", "h h", "a", "square"),
            node("ReduceMean", "a", "b", "mean"),
            node("Add", "b epsilon", "c", "guard"),
            node("Sqrt", "c", "d", "root"),
            node("Div", "h d", "y", "divide"),
        ]
        faint = [0.01, -0.005, 0.002, 0.008]
        done = self.judge(after_layer(nodes, [scalar("epsilon", 1e-12)]), faint)
        self.assert_mended(done, "at_risk", "square mean guard root divide")
        self.assert_safe(self.judge(after_layer(nodes, [scalar("epsilon", 1e-5)]), faint))

    def test_a_sum_must_hold_however_it_is_accumulated(self):
        """NumPy adds adjacent halves in fp32, and others one by one."""
        for dims, axis, verdict in (((4000, 2), 0, "changed"), ((2, 4000), 1, "at_risk")):
            nodes = [node("MatMul", "x one", "h"), node("Reshape", "h dims", "a")]
            nodes += [node("ReduceMean", "a", "y", "mean", axes=[axis])]
            weights = [tensor("one", [1, 1]), integers("dims", dims)]
            network = model(nodes, [value("x", [8000, 1])], weights)
            done = self.judge(network, ((8000, 1), [0.3, 0.6] * 4000))
            self.assert_mended(done, verdict, "mean")

    def test_the_areas_inside_a_suppression_are_checked(self):
        nodes = [node("NonMaxSuppression", "h scores most overlap", "y", "nms")]
        weights = [tensor("scores", [1, 1, 2], [0.9, 0.5]), integers("most", [9])]
        network = after_layer(nodes, [*weights, tensor("overlap", [1], [0.5])], (1, 2, 4))
        self.assert_safe(self.judge(network, ((1, 2, 4), [0, 0, 40, 40, 1, 1, 41, 41])))
        done = self.judge(network, ((1, 2, 4), [0, 0, 400, 400, 1, 1, 401, 401]))
        self.assert_mended(done, "at_risk", "nms")

    def test_the_scores_inside_an_attention_are_checked(self):
        network = after_layer(
            [node("Attention", "h h h", "y", "attend")], dims=(1, 1, 2, 4), opset=23
        )
        self.assert_safe(self.judge(network, ((1, 1, 2, 4), noise(8))))
        self.assert_mended(self.judge(network, ((1, 1, 2, 4), noise(8, 400))), "broken", "attend")

    def test_a_causal_convolution_is_a_layer_and_is_checked(self):
        conv = node("CausalConvWithState", "x taps", "y state")
        network = model(
            [conv], [value("x", [1, 8, 16])], [tensor("taps", [8, 1, 4], noise(32))], opset=29
        )
        done = self.judge(network, ((1, 8, 16), noise(128)))
        self.assert_safe(done)
        self.assertEqual(
            {row["flops"] for row in self.rows_in(done.out, "predicted.csv")}, {"1024"}
        )

    def test_the_cheapest_cure_is_chosen(self):
        nodes = [node("Add", "h level", "a", "up"), node("Sub", "a level", "b", "down")]
        network = after_layer([*nodes, node("MatMul", "b copy", "y")], [scalar("level", 3000)])
        done = self.judge(network, [0.3, 1.7, 2.2, 4.9])
        self.assert_mended(done, "changed", "up down")
        self.assertEqual(done.half_share, 1)


@needs_runtime
class Graphs(HalfTest):
    def test_a_function_is_followed_and_its_nodes_keep_their_names(self):
        block = function("Block", "h", "y", SQUARE_AND_ROOT) + field(9, field(2, 17))
        calls = [
            node("Block", "h", "g", "first", "local"),
            node("Block", "g", "y", "second", "local"),
        ]
        done = self.judge(after_layer(calls, functions=[block]), [400, 1, 2, 3])
        self.assert_mended(done, "broken", "square root square root")
        self.assertEqual((done.out / "keep-fp32.txt").read_text("utf-8"), "square\nroot\n")
        self.assertIn("first/square overflows", done.told)

    def test_a_loop_is_rounded_in_every_turn(self):
        steps = [node("Add", "sum crumb", "next", "step"), node("Identity", "on", "more")]
        inputs = [value("i", [], INT64), value("on", [], BOOL), value("sum")]
        loop = node("Loop", "turns  h", "y", body=graph(steps, inputs, outputs="more next"))
        network = after_layer([loop], [whole("turns", 100), scalar("crumb", 0.0004)])
        done = self.judge(network, [1, 1, 1, 1])
        self.assertAlmostEqual(done.error, 0.04 / 1.04, places=4)
        self.assert_mended(done, "changed", "step")

    def test_a_loop_that_rounding_keeps_from_ending_is_broken(self):
        steps = [
            node("Add", "sum crumb", "next", "step"),
            node("ReduceMax", "next", "most", keepdims=0),
        ]
        steps += [node("Less", "most end", "more")]
        inputs = [value("i", [], INT64), value("on", [], BOOL), value("sum")]
        loop = node("Loop", " yes h", "y", body=graph(steps, inputs, outputs="more next"))
        weights = [tensor("yes", [], [True], BOOL), scalar("crumb", 0.0004), scalar("end", 1.021)]
        done = self.judge(after_layer([loop], weights), [1, 1, 1, 1])
        self.assertIn("a loop does not end", done.told)
        self.assertEqual(done.verdict, "broken")
        self.assertIn("step", done.kept)
        self.assertLess(done.kept_error, 0.005)

    def test_a_scan_runs_in_its_directions(self):
        steps = [node("Add", "sum row", "next"), node("Identity", "next", "each")]
        body = graph(steps, [value("sum"), value("row")], outputs="next each")
        ways = {"scan_input_directions": [1], "scan_output_directions": [1]}
        scan = node("Scan", "start h", "total sums", body=body, num_scan_inputs=1, **ways)
        nodes = [scan, node("Gather", "sums first", "y", "first")]
        network = after_layer(nodes, [tensor("start", [4], [0] * 4), whole("first", 1)], (3, 4))
        done = self.judge(network, ((3, 4), [100] * 4 + [10] * 4 + [1] * 4))
        self.assertEqual((done.verdict, self.number(done, "largest", "first")), ("safe", 11))

    def test_a_branch_that_no_sample_takes_earns_no_all_clear(self):
        branches = {
            "then_branch": graph([node("Neg", "h", "b")], outputs="b"),
            "else_branch": graph([node("Exp", "h", "c")], outputs="c"),
        }
        nodes = [node("ReduceMax", "h", "most", keepdims=0), node("Greater", "most zero", "flag")]
        network = after_layer([*nodes, node("If", "flag", "y", **branches)], [scalar("zero", 0)])
        done = self.judge(network, ROW)
        self.assertEqual(done.verdict, "partly_checked")
        self.assertIn("1 node in branches that no sample took", done.told)
        self.assert_safe(self.judge(network, ROW, [-1, -2, -3, -4]))

    def test_a_file_that_mixes_precisions_is_judged_as_it_stands(self):
        for middle, verdict in ((FLOAT, "safe"), (HALF, "broken")):
            nodes = [
                node("Cast", "x", "narrow", to=HALF),
                node("MatMul", "narrow w", "g"),
                node("Cast", "g", "h", to=middle),
                *SQUARE_AND_ROOT,
            ]
            network = model(nodes, [value("x", [1, 4])], [tensor("w", [4, 4], identity(4), HALF)])
            self.assertEqual(self.judge(network, [400, 1, 2, 3]).verdict, verdict)

    def test_a_file_in_bf16_is_checked(self):
        data = b"".join(struct.pack("<f", number)[2:] for number in identity(4))
        weights = [Tensor(message({1: [4, 4], 2: BFLOAT, 8: "w", 9: data}))]
        nodes = [node("MatMul", "x w", "h"), node("Mul", "h h", "y")]
        done = self.judge(model(nodes, [value("x", [1, 4], BFLOAT)], weights), [257, 0, 0, 0])
        self.assertEqual((done.format, done.verdict), ("bf16", "safe"))
        self.assertAlmostEqual(done.error, 1 - (256 / 257) ** 2, places=6)

    def test_a_file_that_is_newer_than_the_runtime_is_checked(self):
        network = after_layer(SQUARE_AND_ROOT, opset=60) + field(1, 40)
        self.assertNotEqual(self.judge(network, [400, 1, 2, 3]).verdict, "not_checked")
        network = after_layer(SQUARE_AND_ROOT) + field(1, 40)
        self.assert_mended(self.judge(network, [400, 1, 2, 3]), "broken", "square root")


@needs_runtime
class Outputs(HalfTest):
    def copied(self, dims, values, **options):
        return self.judge(
            after_layer([node("Identity", "h", "y")], dims=dims), (dims, values), **options
        )

    def test_scores_beside_boxes_are_judged_by_themselves(self):
        nodes = [
            node("Sigmoid", "h", "unit"),
            node("Mul", "unit pixels", "boxes"),
            node("Add", "h level", "a", "up"),
            node("Sub", "a level", "b", "down"),
            node("Sigmoid", "b", "scores"),
        ]
        weights = [scalar("pixels", 640), scalar("level", 3000)]
        for rows, axis in ((16, 1), (16, 2), (1, 2)):
            joined = node("Concat", "boxes scores", "y", axis=axis)
            network = after_layer([*nodes, joined], weights, (1, rows, 4))
            done = self.judge(network, ((1, rows, 4), noise(4 * rows)))
            self.assertGreater(done.error, 0.05)
            self.assert_mended(done, "changed broken", "up down")

    def test_an_output_is_judged_in_the_tensors_that_it_was_joined_from(self):
        nodes = [
            node("Mul", "h size", "boxes"),
            node("MatMul", "h mix", "logit"),
            node("Add", "logit level", "a", "up"),
            node("Sub", "a level", "score", "down"),
            node("Concat", "boxes score", "joined", axis=1),
            node("Flatten", "joined", "flat", axis=0),
            node("Mul", "flat one", "y"),
        ]
        mix = tensor("mix", [4, 1], [0.5, -0.25, 0.5, 0.25])
        for rows, size, level in ((1, 300, 3000), (32, 6, 200)):
            weights = [mix, scalar("size", size), scalar("level", level), scalar("one", 1)]
            done = self.judge(after_layer(nodes, weights, (rows, 4)), ((rows, 4), noise(4 * rows)))
            self.assertGreater(done.error, 0.02)
            self.assert_mended(done, "changed", "up down")

    def test_a_joined_number_that_is_small_by_chance_raises_no_alarm(self):
        nodes = [node("MatMul", "h mix", "lead"), node("Concat", "h lead", "y", axis=1)]
        network = after_layer(nodes, [tensor("mix", [4, 1], [1, -1, 0, 0])])
        self.assert_safe(self.judge(network, [0.3001, 0.3, 1, 2]))

    def test_a_column_that_is_small_by_chance_is_no_part(self):
        columns = [*noise(31, 3), 0.004]
        rows = [level + extra for extra in noise(16, 1e-3) for level in columns]
        network = after_layer(
            [node("Add", "h level", "a"), node("Sub", "a level", "y")],
            [scalar("level", 2)],
            (16, 32),
        )
        self.assertEqual(self.judge(network, ((16, 32), rows)).verdict, "safe")

    def test_small_probabilities_are_no_part_of_their_own(self):
        network = after_layer([node("Softmax", "h", "y")], dims=(1, 16))
        self.assertEqual(self.judge(network, [20.3, *noise(15)]).verdict, "safe")

    def test_logits_of_any_rank_have_a_top_class(self):
        row = [100, 100.02, 0, 1]
        for dims in ((4, 4), (1, 4, 4), (1, 2, 2, 4)):
            done = self.copied(dims, row * 4)
            self.assertEqual(done.verdict, "broken")
            self.assertIn("top class changes in 4 of 4 rows", done.told)
        planes = [score + place for score in row for place in (0, 1, 2, 3)]
        self.assertEqual(self.copied((1, 4, 2, 2), planes).verdict, "broken")

    def test_one_near_tie_is_a_tie(self):
        done = self.copied((1000, 4), [100, 100.02, 0, 0, *noise(3996)])
        self.assert_safe(done)
        self.assertIn("in 999 of 1,000 rows; the other was a tie", done.told)

    def test_ties_are_counted_over_all_the_samples(self):
        tie, network = [100, 100.02, 0, 0], after_layer([node("Identity", "h", "y")])
        self.assert_safe(self.judge(network, tie, ROW, ROW))
        done = self.judge(network, tie, tie, tie, ROW)
        self.assert_mended(done, "broken", "layer")
        self.assertIn("top class changes in 3 of 4 rows", done.told)

    def test_an_offset_makes_no_tie_of_a_clear_lead(self):
        network = after_layer([node("Add", "h level", "y", "bias")], [scalar("level", 3000)])
        self.assert_mended(self.judge(network, [0.1, 0.8, -0.5, -0.9]), "broken", "bias")

    def test_saturated_features_are_no_classes_but_labels_are(self):
        rows = ((4, 4), [9, 10, -1, 0] * 4)
        self.assert_safe(self.judge(after_layer([node("Tanh", "h", "y")], dims=(4, 4)), rows))
        done = self.judge(after_layer([node("Sigmoid", "h", "y", "labels")], dims=(4, 4)), rows)
        self.assert_mended(done, "broken", "labels")

    def test_the_brightest_pixel_of_a_smooth_image_is_no_class(self):
        image = [100 + math.sin((x + y) / 20) for y in range(32) for x in range(64)]
        self.assert_safe(self.copied((1, 1, 32, 64), image))

    def test_a_clear_cut_sample_does_not_hide_an_error_before_a_softmax(self):
        nodes = [node("Add", "h level", "a", "up"), node("Sub", "a level", "b", "down")]
        network = after_layer([*nodes, node("Softmax", "b", "y")], [scalar("level", 3000)])
        done = self.judge(network, [30.7, 0.9, 1.1, -0.8])
        self.assertLess(done.error, 1e-6)
        self.assert_mended(done, "at_risk", "up down")

    def test_the_verdict_rests_on_all_the_samples(self):
        done = self.judge(after_layer(SQUARE_AND_ROOT), ROW, [400, 1, 2, 3], ROW[::-1])
        self.assertEqual((done.verdict, done.samples), ("broken", 3))
        self.assertRegex(done.told, r"On these 3 samples.* The worst sample is x1\.npy")

    def test_the_tolerance_decides(self):
        thirds = [1 / 3, 2 / 3, 4 / 3, 8 / 3]
        self.assert_safe(self.judge(PLAIN, thirds))
        done = self.judge(PLAIN, thirds, more=["--tolerance", "1e-4"])
        self.assertEqual((done.verdict, done.half_share), ("changed", 0))

    def test_each_half_that_is_asked_for_has_its_verdict(self):
        more = ["--precision", "fp16,bf16-acc32"]
        done = self.judge(after_layer(SQUARE_AND_ROOT), [400, 1, 2, 3], more=more)
        verdicts = [(entry["format"], entry["verdict"], entry["kept"]) for entry in done.all]
        self.assertEqual(verdicts, [("fp16", "broken", ["square", "root"]), ("bf16", "safe", [])])
        self.assertEqual(done.all[0]["network"], done.all[1]["network"])


class Gate(HalfTest):
    @needs_runtime
    def test_it_fails_at_the_verdict_and_at_milder_ones(self):
        network = after_layer(SQUARE_AND_ROOT)
        for limit, code in (("partly_checked", 1), ("at_risk", 1), ("changed", 0)):
            done = self.judge(network, [100, 1, 2, 3], more=["--fail-on", limit], code=code)
            self.assertEqual("is at_risk, which fails" in done.stderr, code == 1)
        self.call("report", done.out, "--out", "again", "--fail-on", "at_risk", code=1)

    def test_a_check_that_could_not_run_never_passes(self):
        network = after_layer([node("Unheard", "h", "y", "", "local")])
        done = self.judge(network, ROW, more=["--fail-on", "broken"], code=1)
        self.assertEqual(done.verdict, "not_checked")
        self.assertIn("could not be checked on its samples", done.stderr)

    def test_without_a_sample_the_verdict_is_not_checked(self):
        self.judge(PLAIN, more=["--fail-on", "not_checked"], code=1)
        self.assertIn("has no --sample", self.judge(PLAIN, more=["--fail-on", "broken"]).stderr)

    def test_a_shard_without_cases_is_judged_like_the_others(self):
        network = self.write("net.onnx", PLAIN)
        shard = ["predict", "--gpu", "a100", "--shard", "9/9", "--model", network]
        for limit, code in (("not_checked", 1), ("broken", 0)):
            done = self.call(*shard, "--fail-on", limit, "--out", limit, code=code)
            self.assertIn("has no cases", done.stderr)
            self.assertNotIn("there is none", done.stderr)

    def test_it_needs_a_network_and_a_verdict(self):
        card = ["predict", "--gpu", "a100", "--gemm", "8x8x8", "--out", "none", "--fail-on"]
        self.assertIn("there is none", self.call(*card, "broken", code=2).stderr)
        self.assertIn("at_risk", self.call(*card, "at-risk", code=2).stderr)
        self.assertFalse((self.folder / "none").exists())


class Stored(HalfTest):
    @needs_runtime
    def test_facts_without_the_later_names_still_give_a_verdict(self):
        """Version 0.2.0 stated no format, no tolerance and no count of samples."""
        done = self.judge(after_layer(SQUARE_AND_ROOT), [100, 1, 2, 3])
        later = r",(format,,fp16|tolerance|headroom,8|samples|nodes_at_risk|half_share|serial_\w+),"
        path = done.out / "analysis.csv"
        lines = path.read_text("utf-8").splitlines(keepends=True)
        path.write_text("".join(line for line in lines if not re.search(later, line)), "utf-8")
        told = self.call("report", done.out, "--out", "again", "--json").stdout
        (entry,) = json.loads(told)["accuracy"]
        self.assertEqual((entry["verdict"], entry["format"]), ("at_risk", "fp16"))
        self.assertEqual((entry["samples"], entry["half_share"]), (1, None))
        self.assertEqual(entry["kept"], ["square", "root"])
