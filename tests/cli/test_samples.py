"""Samples as input, layers on their own values, the keep files, and a runtime that fails."""

import math
import os
import subprocess

from arrays import npy
from onnx_writer import BOOL, INT8, INT32, INT64, graph, model, node, tensor, value
from sampling import SampleTest, after_layer, identity, needs_runtime, scalar
from support import BUILD

ROW = [1, 2, 3, 4]
PLAIN = after_layer([node("Relu", "h", "y")])


def overflowing(names):
    """Every node but the last has an output beyond fp16's range."""
    ops = ["Mul", *["Abs"] * (len(names) - 2), "Sqrt"]
    wires = ["h h", *(f"t{i}" for i in range(len(names) - 1)), "y"]
    return after_layer([node(op, *wires[i : i + 2], names[i]) for i, op in enumerate(ops)])


class BadSamples(SampleTest):
    def refuse(self, samples, *words):
        arguments = [word for sample in samples for word in ("--sample", sample)]
        self.assert_refused(["--model", "net.onnx", *arguments], *words)

    def test_each_fault_is_named(self):
        nodes = [node("Gather", "w ids", "a"), node("MatMul", "x a", "y")]
        inputs = [value("x", ["batch", 2]), value("ids", [2], INT8)]
        self.write("net.onnx", model(nodes, inputs, [tensor("w", [4, 4])]))
        self.write("x.npy", npy((3, 2), [1] * 6))
        self.write("ids.npy", npy((2,), [0, 1], "<i8"))
        self.write("wide.npy", npy((1, 3), [1] * 3))
        self.write("nan.npy", npy((1, 2), [1, math.nan]))
        self.write("reals.npy", npy((2,), [0, 1]))
        self.write("large.npy", npy((2,), [0, 300], "<i8"))
        self.write("text.npy", "1,2\n")
        self.refuse(["x=wide.npy", "ids=ids.npy"], "wide.npy is 1x3", "'x'")
        self.refuse(["x=nan.npy", "ids=ids.npy"], "nan.npy", "column 2")
        self.refuse(["x=x.npy", "ids=reals.npy"], "reals.npy holds floating-point", "int8")
        self.refuse(["x=x.npy", "ids=large.npy"], "large.npy has 300", "int8")
        self.refuse(["x=x.npy", "idz=ids.npy"], "idz", "ids")
        self.refuse(["x.npy"], "NAME=")
        self.refuse(["x=x.npy"], "'ids'", "no sample")
        self.refuse(["x=x.npy", "x=x.npy", "ids=ids.npy"], "'ids'", "has no sample beside x.npy")
        self.refuse(["x=none.npy"], "none.npy")
        self.refuse(["x=text.npy"], "text.npy")

    def test_a_sample_sets_open_dimensions_and_its_name_may_have_an_equals_sign(self):
        self.write("net.onnx", after_layer([node("Relu", "h", "y")], dims=("batch", "length", 4)))
        self.write("n=3.npy", npy((2, 3, 4), [1] * 24, "<u2"))
        for sample in ("n=3.npy", "x=n=3.npy"):
            cases = self.cases("--model", "net.onnx", "--sample", sample)
            self.assertEqual([case["shape"] for case in cases], ["4x6x4"])

    def test_a_sample_of_one_number_chooses_the_branch(self):
        layer = graph([node("MatMul", "x w", "a", "chosen")], outputs="a")
        nothing = graph([node("Relu", "x", "b")], outputs="b")
        nodes = [
            node("If", "flag", "h", then_branch=layer, else_branch=nothing),
            node("MatMul", "h w", "y"),
        ]
        inputs = [value("x", [1, 4]), value("flag", [1], BOOL), value("token", ["batch"], INT64)]
        self.write("net.onnx", model(nodes, inputs, [tensor("w", [4, 4])]))
        self.write("x.npy", npy((1, 4), ROW))
        self.write("token.npy", npy((1,), [7], "<i8"))
        samples = [f"--sample={name}={name}.npy" for name in ("x", "flag", "token")]
        for flag, count in ((1, "2"), (0, "1")):
            self.write("flag.npy", npy((1,), [flag], "<i8"))
            self.assertEqual(self.cases("--model", "net.onnx", *samples)[0]["count"], count)
        self.assert_refused(["--model", "net.onnx", *samples, "--dim", "flag=1"], "0 by flag.npy")


class WithoutARun(SampleTest):
    def test_no_sample_earns_no_all_clear(self):
        done = self.check(PLAIN)
        self.assertIn("not checked, because no input was given with --sample", done.verdict)
        checks = [row for row in done.rows if row["operands"] and row["status"] == "ok"]
        self.assertTrue(checks)
        for row in checks:
            self.assertTrue(row["operands"].endswith(",generated"))
            self.assertEqual((row["label"], row["time_s"]), ("layer", ""))

    def test_weights_beyond_the_range_are_found(self):
        for scale, finding in ((1e5, "operand_overflow"), (1e-8, "operand_underflow")):
            weights = [tensor("w", [4, 4], identity(4, scale))]
            done = self.check(
                model([node("MatMul", "x w", "y", "n")], [value("x", [1, 4])], weights)
            )
            self.assertEqual(done.findings, {"n": finding})
            self.assertIn("Keep 1 node in fp32", done.verdict)

    def test_a_runtime_that_fails_is_a_reason(self):
        faults = {"crash": "died of signal", "hang": "no answer for", "old": "lacks the interface"}
        self.write("net.onnx", PLAIN)
        self.write("x.npy", npy((1, 4), ROW))
        for fault, words in faults.items():
            env = {
                "FP16BENCH_LIBRARY_PATH": str(BUILD / "tests/onnxruntime"),
                "RUNTIME_FAULT": fault,
            }
            out = self.folder / fault
            arguments = ["--model", "net.onnx", "--sample", "x.npy", "--no-report", "--out", out]
            timeout = ["--timeout", 0.3] if fault == "hang" else []
            done = self.call("predict", "--gpu", "v100", *arguments, *timeout, env=env)
            self.assertRegex(" ".join(done.stdout.split()), f"not checked, because ONNX .*{words}")


@needs_runtime
class WithARun(SampleTest):
    def test_a_layer_runs_on_its_real_operands(self):
        nodes = [node("Add", "x one", "a"), node("Conv", "a w", "y", "conv")]
        weights = [scalar("one", 1), tensor("w", [1, 2, 1, 1], [1, -1])]
        network = model(nodes, [value("x", [1, 2, 1, 2])], weights)
        # Channel 0 less channel 1: fp16 rounds 2049 to 2048, so 2 and 1 come out as 1 and 1.
        done = self.check(network, npy((1, 2, 1, 2), [2048, 9, 2046, 8]))
        errors = {row["precision"]: row["error"] for row in done.rows if row["operands"]}
        self.assertEqual(float(errors["fp32"]), 0)
        self.assertAlmostEqual(float(errors["fp16-acc32"]), 1 / math.sqrt(5), places=3)

    def test_a_run_tells_the_sizes_that_rules_cannot(self):
        nodes = [
            node("NonZero", "x", "found"),
            node("Cast", "found", "places", to=1),
            node("MatMul", "w places", "y", "late"),
            node("MatMul", "x v", "z", "early"),
        ]
        weights = [tensor("w", [5, 2]), tensor("v", [4, 4])]
        self.write("net.onnx", model(nodes, [value("x", [1, 4])], weights, outputs="y z"))
        self.write("x.npy", npy((1, 4), [1, 0, 1, 1]))
        cases = self.cases("--model", "net.onnx", "--sample", "x.npy")
        self.assertEqual({case["label"]: case["shape"] for case in cases}["late"], "3x5x2")
        for values, is_alike in (([0, 5, 5, 5], True), ([1, 0, 0, 1], False)):
            self.write("x.npy", npy((1, 4), values))
            network = self.cases("--model", "net.onnx", "--sample", "x.npy")[0]["network"]
            self.assertEqual(network == cases[0]["network"], is_alike)
        # Made-up values must not decide how many things are found.
        self.assertEqual([case["label"] for case in self.cases("--model", "net.onnx")], ["early"])

    def test_sizes_that_follow_from_sizes_need_no_sample(self):
        nodes = [node("Det", "x", "a"), node("MatMul", "a w", "y", "late")]
        self.write("net.onnx", model(nodes, [value("x", [3, 4, 2, 2])], [tensor("w", [4, 5])]))
        self.assertEqual([case["shape"] for case in self.cases("--model", "net.onnx")], ["5x3x4"])

    def test_noise_is_the_same_in_every_run(self):
        nodes = [node("RandomNormalLike", "h", "noise", scale=9.0), node("Add", "h noise", "y")]
        runs = [self.check(after_layer(nodes), ROW) for _ in range(2)]
        self.assertEqual(*(self.number(done, "largest") for done in runs))

    def test_a_sample_that_the_network_cannot_take(self):
        nodes = [node("Gather", "w x", "a", "table"), node("MatMul", "a w", "y")]
        network = model(nodes, [value("x", [1], INT32)], [tensor("w", [4, 4])])
        done = self.check(network, npy((1,), [9], "<i4"))
        self.assertIn("cannot run Gather node 'table'", done.verdict)

    def test_a_merged_report_has_the_accuracy_and_safe_keep_files(self):
        names = ["=a:0", "", '$(touch x) "`\\', "b,c", "d'e", "*", "f\ng", "é"]
        pc = self.check(overflowing(names), [1, 2, 3, 400])
        mild = self.check(overflowing(names), ROW)
        jetson = self.check(overflowing(names))
        self.call("report", pc.out, mild.out, jetson.out, "--out", "both")
        both = self.folder / "both"
        self.assertIn("fp16 changes the answer", (both / "report.md").read_text("utf-8"))
        self.assertIn("leaves out 4 nodes", (both / "report.md").read_text("utf-8"))
        listed = (both / "keep-fp32.txt").read_text("utf-8").splitlines()
        self.assertEqual(listed, [name or "t1" for name in names if "\n" not in name])

        self.write("trtexec", '#!/bin/sh\nprintf "%s\\n" "$@"\n').chmod(0o755)
        arguments = subprocess.check_output(
            ["sh", both / "keep-fp32-trtexec.sh", "--onnx=my net.onnx"],
            cwd=self.folder,
            env={"PATH": f"{self.folder}:{os.environ['PATH']}"},
            encoding="utf-8",
        )
        pairs = ",".join(f"{name}:fp32" for name in (names[0], "node_of_t1", names[2], names[7]))
        flags = [f"--layerPrecisions={pairs}", f"--layerOutputTypes={pairs}"]
        self.assertEqual(
            arguments.splitlines(),
            ["--fp16", "--precisionConstraints=obey", *flags, "--onnx=my net.onnx"],
        )
