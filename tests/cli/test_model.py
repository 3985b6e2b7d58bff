"""--model on ONNX files: layers, sizes, facts and memory."""

import csv
import unittest
from collections import Counter

from onnx_samples import (
    AFTER_COMPRESS,
    KEEP,
    LEFT_OUT,
    RESOLVED,
    SQUARE,
    W,
    X,
    beside_one_layer,
    conv,
)
from onnx_writer import HALF, Tensor, integers, message, model, node, tensor, value
from support import DATA, ProgramTest

PUBLIC = DATA / "models"


class ModelTest(ProgramTest):
    def layers(self, content, *options):
        cases = self.cases("--model", self.write("net.onnx", content), *options)
        return [(case["shape"], int(case["count"])) for case in cases]

    def facts(self, content, *options):
        """By item, where the network's own is empty, and by name: (value, text)."""
        self.runs += 1
        out = self.folder / f"out{self.runs}"
        path = self.write("net.onnx", content)
        self.call(
            "predict",
            "--gpu",
            "p100",
            "--no-error",
            "--no-report",
            "--model",
            path,
            "--out",
            out,
            *options,
        )
        facts = {}
        for row in self.rows_in(out, "analysis.csv"):
            if row["topic"] in ("network", "layer"):
                number = float(row["value"]) if row["value"] else None
                facts.setdefault(row["item"], {})[row["fact"]] = (number, row["text"])
        return facts

    def canonical(self, layers):
        typed = [
            word for shape, _ in layers for word in ("--conv" if "=" in shape else "--gemm", shape)
        ]
        return [(case["shape"], count) for case, (_, count) in zip(self.cases(*typed), layers)]


class Layers(ModelTest):
    def test_each_kind_gives_its_cases(self):
        for name, (content, expected) in RESOLVED.items():
            with self.subTest(name):
                self.assertEqual(self.layers(content), self.canonical(expected))

    def test_what_has_no_case_is_listed_and_counts_against_coverage(self):
        for name, (content, (layer, words)) in LEFT_OUT.items():
            with self.subTest(name):
                facts = self.facts(content)
                self.assertIn(words, facts[layer]["reason"][1])
                self.assertEqual(facts[""]["layers"][0], facts[""]["layers_resolved"][0] + 1)
                told = self.call("--dry-run", "--model", "net.onnx").stderr
                self.assertRegex(told, f"layer '{layer}' is left out: .*{words}")
                self.assertIn("the cases cover", told)
                self.assertEqual("--sample" in told, "has sizes that only a run" in told)

    def test_declared_sizes_fill_gaps_unless_one_is_wrong(self):
        some = value("some", [1, 8])
        trusted = beside_one_layer(AFTER_COMPRESS, [KEEP], declared=[some])
        self.assertEqual(self.layers(trusted), [("8x2x8", 1), ("8x1x8", 1)])
        stale = beside_one_layer(AFTER_COMPRESS, [KEEP], declared=[value("fine", [1, 8]), some])
        self.assertEqual(self.layers(stale), [("8x2x8", 1)])

    def test_equal_shapes_are_one_case_and_names_stay_text(self):
        nodes = [node("MatMul", "x w", output, b"=a,\n\xff") for output in "yz"]
        facts = self.facts(model(nodes, [X], [W]))
        self.assertEqual(len(facts), 3)
        [case] = self.cases("--model", "net.onnx", "--model", "net.onnx")
        self.assertEqual((case["label"], case["count"]), ("'=a, ?", "2"))


class Sizes(ModelTest):
    IMAGE = model(
        [node("Conv", "image w", "y")],
        [value("image", ["N", 3, "height", None])],
        [tensor("w", [4, 3, 1, 1])],
    )

    def test_open_dimensions_are_set_by_name_by_axis_or_whole(self):
        expected = self.canonical([(conv([2, 3, 5, 6, 4, 1, 1]), 1)])
        networks = set()
        for options in (
            ("--batch", 2, "--dim", "height=5", "--dim", "image:3=6"),
            ("--dim", "N=2", "--dim", "image:2=5", "--dim", "image:3=6"),
            ("--dim", "image=2x3x5x6"),
        ):
            self.assertEqual(self.layers(self.IMAGE, *options), expected)
            networks.add(self.cases("--model", "net.onnx", *options)[0]["network"])
        self.assertRegex("|".join(networks), r"^net.onnx#\w+ N=2 height=5 image:3=6$")

    def test_wrong_sizes_are_named(self):
        self.write("net.onnx", self.IMAGE)
        for options, *words in (
            ((), "--dim height=N --dim image:3=N"),
            (("--dim", "heigth=5"), "'heigth'", "N, height, image:3"),
            (("--dim", "height"), "NAME=N"),
            (("--dim", "height=-1"), "'-1'"),
            (("--batch", 0), "--batch", "from 1 up"),
            (("--dim", "image=1x4x5x6"), "1x4x5x6", "N x 3 x height"),
            (("--dim", "image=1x3x5x6", "--dim", "height=7"), "'height' is 5", "7"),
            (("--dim", "image=1x3x5x6", "--batch", 2), "'N' is 1", "2 by --batch"),
            (("--dim", "image=1x3x99999999x99999999"), "2^48"),
        ):
            with self.subTest(options):
                self.assert_refused(("--model", "net.onnx", *options), *words)
        self.assert_refused(("--gemm", "8x8x8", "--batch", 2), "--model")

    def test_only_the_batch_has_a_default(self):
        self.assertEqual(self.layers(model([SQUARE], [value("x", [None, 8])], [W])), [("8x1x8", 1)])
        for dims in (["seq_len", 8], ["rows", "batch", 8]):
            self.write("net.onnx", model([SQUARE], [value("x", dims)], [W]))
            self.assert_refused(("--model", "net.onnx"), f"dimension '{dims[0]}' is not set")

    def test_a_sum_of_dimensions_needs_no_option(self):
        content = model([SQUARE], [value("x", [1, "past + 1", 8]), value("p", [1, "past"])], [W])
        self.assertEqual(self.layers(content, "--dim", "past=6"), [("8x7x8", 1)])

    def test_an_input_of_one_number_settles_a_branch(self):
        content = LEFT_OUT["an open branch"][0]
        self.assertEqual(self.layers(content, "--dim", "c=0"), [("8x2x8", 2)])
        self.assertEqual(self.call("--dry-run", "--model", "net.onnx", "--dim", "c=1").stderr, "")

    def test_a_fixed_batch_is_scaled(self):
        content = RESOLVED["fused attention with a past"][0]
        expected = [("48x15x16", 1), ("8x5x4:tn:b12", 1), ("4x5x8:nn:b12", 1)]
        self.assertEqual(self.layers(content, "--batch", 3), expected)
        self.assertRegex(self.cases("--model", "net.onnx", "--batch", 3)[0]["network"], " batch=3$")


class Memory(ModelTest):
    # At "join", x, wide and joined are live: 16 + 40 + 56 elements, and 2 indices for the end.
    NET = model(
        [
            node("ArgMax", "x", "best", axis=1),
            node("Cast", "stored", "w", to=1),
            node("MatMul", "x w", "wide"),
            node("Concat", "x wide", "joined", "join", axis=1),
            node("ReduceSum", "joined axes", "y"),
        ],
        [X],
        [tensor("stored", [8, 20], kind=HALF), integers("axes", [1])],
        outputs="y best",
    )

    def test_weights_and_the_peak(self):
        facts = self.facts(self.NET)[""]
        self.assertEqual(facts["weight_elements"][0], 160)
        self.assertEqual(facts["weight_fixed_bytes"][0], 8)
        self.assertEqual(facts["weight_stored_bytes"][0], 328)
        self.assertEqual(facts["stored_as"][1], "fp16")
        self.assertEqual(facts["peak_elements"], (112, "join"))
        self.assertEqual(facts["peak_fixed_bytes"][0], 16)
        self.assertEqual(facts["tensors_unsized"][0], 0)

    def test_only_activations_grow_with_the_batch(self):
        facts = self.facts(self.NET, "--batch", 6)[""]
        self.assertEqual((facts["weight_elements"][0], facts["peak_elements"][0]), (160, 336))

    def test_packed_weights_count_by_their_values(self):
        facts = self.facts(RESOLVED["four-bit weights"][0])[""]
        self.assertEqual(facts["weight_elements"][0], 3 * 16 + 3)

    def test_narrow_types_count_by_their_bits(self):
        for kind, size, name in (
            (24, 64, "fp8"),
            (25, 16, "uint2"),
            (26, 16, "int2"),
            (27, 48, "fp6"),
        ):
            weights = Tensor(message({1: [8, 8], 2: kind, 8: "w", 9: bytes(size)}))
            facts = self.facts(model([SQUARE], [X], [weights]))[""]
            self.assertEqual((facts["weight_stored_bytes"][0], facts["stored_as"][1]), (size, name))

    def test_unknown_sizes_are_counted(self):
        self.assertEqual(self.facts(LEFT_OUT["sizes from values"][0])[""]["tensors_unsized"][0], 2)


def read_table(path):
    with path.open(newline="") as file:
        return [row for row in csv.DictReader(file) if row.get("node") != "TOTAL"]


def expected_shape(row):
    if row["op"] == "Conv":
        sizes = [row[name] for name in "nchwkrs"]
        return conv(sizes, row["strides"], row["pads"], row["dilations"], row["groups"])
    rows, batch = int(row["m"]), int(row["batch"])
    if row["b_shape"].count("x") == 1:
        rows, batch = rows * batch, 1
    turned = "".join("nt"[int(row[name])] for name in ("trans_b", "trans_a"))
    return f"{row['gemm_n']}x{rows}x{row['gemm_k']}:{turned}:b{batch}"


@unittest.skipUnless(PUBLIC.is_dir(), "the public networks are not here")
class PublicNetworks(ModelTest):
    def test_layers_are_those_that_onnx_runtime_sees(self):
        for total in read_table(PUBLIC / "expected/totals.csv"):
            inputs = [pair.rsplit(":", 1) for pair in total["inputs"].split()]
            options = [
                word for name, dims in inputs if dims for word in ("--dim", f"{name}={dims}")
            ]
            rows = read_table(PUBLIC / f"expected/{total['model']}.csv")
            if not rows:
                continue
            with self.subTest(total["model"]):
                facts = self.facts((PUBLIC / f"{total['model']}.onnx").read_bytes(), *options)
                self.assertEqual(facts.pop("")["tensors_unsized"][0], 0)
                # The tables leave out what fused attention holds.
                ours = {
                    name: layer.get("conv") or layer["gemm"]
                    for name, layer in facts.items()
                    if layer["operator"][1] != "Attention"
                }
                wanted = {row["node"] or row["output"]: int(row["flops"]) for row in rows}
                self.assertEqual({name: flops for name, (flops, _) in ours.items()}, wanted)
                shapes = self.canonical(Counter(map(expected_shape, rows)).items())
                self.assertEqual(Counter(shape for _, shape in ours.values()), dict(shapes))
