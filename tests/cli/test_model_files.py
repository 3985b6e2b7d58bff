"""Files that --model refuses, and external data."""

import hashlib

from onnx_samples import SQUARE, W, X, single
from onnx_writer import (
    BOOL,
    Reference,
    Tensor,
    external,
    field,
    function,
    graph,
    message,
    model,
    node,
    tensor,
    value,
)
from support import ProgramTest

GOOD = model([SQUARE], [X], [W])


class BadFiles(ProgramTest):
    def refuse(self, content, *words, name="net.onnx"):
        self.write(name, content)
        self.assert_refused(("--model", name), name, *words)

    def test_a_file_cut_anywhere_is_refused(self):
        after_graph = GOOD.index(field(8, field(2, 17)))
        for length in (2, 3, 40, len(GOOD) // 2, after_graph, len(GOOD) - 1):
            with self.subTest(length):
                self.refuse(GOOD[:length], "truncated")
        self.refuse(b"", "empty")

    def test_other_formats_are_told_what_to_do(self):
        for name, content, words in (
            ("frozen.pb", b"\n\x02\n\x00", "--graphdef"),
            ("saved_model.pb", b"\x08\x01\x12\x00", "--saved-model"),
            ("net.h5", b"\x89HDF\r\n", "keras"),
            ("net.keras", b"PK\3\4", "keras"),
            ("net.PT", b"PK\3\4", "torch.onnx.export"),
            ("net.safetensors", b"\x08" + bytes(7) + b"{}", "no graph"),
            ("net.engine", b"\1\2", "cannot be converted back"),
            ("net-symbol.json", b"{}", "mxnet.onnx.export_model"),
            ("net.onnx", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
            ("net.onnx", b"\x89HDF\r\n", "keras"),
            ("notes.txt", b"not a network", "neither an ONNX nor a TFLite file"),
        ):
            with self.subTest(name):
                self.refuse(content, words, name=name)
        self.assert_refused(("--model", "."), "--saved-model")
        self.assert_refused(("--model", "absent.pt"), "absent.pt", "No such file")

    def test_the_content_decides_and_not_the_name(self):
        self.assertEqual(len(self.cases("--model", self.write("net.pb", GOOD))), 1)

    def test_broken_graphs_are_named(self):
        ring = [node("Relu", "y", "x", "back"), SQUARE]
        self.refuse(model(ring, [], [W]), "cycle", "'back'")
        self.refuse(model([node("Add", "y x", "y")], [X]), "cycle")
        self.refuse(model([SQUARE], [X]), "'w', which nothing produces")
        self.refuse(model([SQUARE], [X], [W], outputs="z"), "output 'z'")
        self.refuse(model([SQUARE, SQUARE], [X], [W]), "'y' is defined twice")
        self.refuse(model([SQUARE], [X], [tensor("w", [8, 8], [1])]), "256 bytes", "holds 4")
        self.refuse(model([SQUARE], [X], [Tensor(message({1: -8, 8: "w"}))]), "negative")
        self.refuse(model([SQUARE], [value("x")], [W]), "--dim x=AxBxC")

    def test_values_that_onnx_does_not_have(self):
        image, taps = [1, 2, 6, 6], [2, 2, 3, 3]
        for op, shapes, attributes, words in (
            ("Conv", [image, taps], {"auto_pad": "SAME"}, 'auto_pad="SAME"'),
            ("ConvTranspose", [image, taps], {"auto_pad": "same_upper"}, "SAME_UPPER"),
            ("Conv", [image, taps], {"auto_pad": 1}, "auto_pad"),
            ("Conv", [image, taps], {"auto_pad": "VALID", "pads": [1] * 4}, "both pads"),
            ("Conv", [image, taps], {"pads": [1, 1]}, "pads of length 2"),
            ("Conv", [image, taps], {"strides": [2]}, "strides of length 1"),
            ("Conv", [image, taps], {"kernel_shape": [5, 5]}, "does not fit"),
            ("MaxPool", [image], {"kernel_shape": [2, 2], "ceil_mode": 2}, "ceil_mode=2"),
            ("Resize", [image], {"keep_aspect_ratio_policy": "fit"}, "not_larger"),
            ("Gemm", [[3, 3], [3, 3]], {"transB": "true"}, "transB"),
            ("GRU", [[7, 3, 4], [1, 12, 4], [1, 12, 4]], {"direction": "both"}, "bidirectional"),
            ("GRU", [[7, 3, 4], [1, 12, 4], [1, 12, 4]], {"layout": 2}, "layout=2"),
            ("Cast", [image], {"to": 99}, "to=99"),
        ):
            with self.subTest(attributes):
                self.refuse(single(op, *shapes, **attributes), op, words)
        inner = function("Layer", "a", "b", [node("Conv", "a a", "b", auto_pad=Reference("how"))])
        call = node("Layer", "x", "y", domain="local", how="SAME")
        self.refuse(model([call], [value("x", image)], functions=[inner]), 'auto_pad="SAME"')

    def test_types_that_are_not_known(self):
        odd = Tensor(message({1: [8, 8], 2: 99, 8: "w", 9: bytes(64)}))
        self.refuse(model([SQUARE], [X], [odd]), "'w'", "type 99")
        self.refuse(model([SQUARE], [value("x", [2, 8], 99)], [W]), "'x'", "type 99")
        self.refuse(model([SQUARE], [X], [Tensor(message({1: [8, 8], 8: "w"}))]), "no type")

    def test_a_network_with_nothing_to_time(self):
        self.refuse(model([node("Relu", "x", "y")], [X]), "no convolution and no matrix product")
        self.refuse(model([node("MatMul", "x x", "y")], [X]), "does not fit", "2x8, 2x8")

    def test_limits(self):
        nested = SQUARE
        for _ in range(200):
            nested = node("If", "x", "y", then_branch=graph([nested]))
        self.refuse(model([nested], [X], [W]), "nested more than 100 deep")
        call = node("Again", "x", "y", domain="local")
        self.refuse(model([call], [X], functions=[function("Again", "x", "y", [call])]), "32 deep")
        self.refuse(model([SQUARE], [value("x", [1] * 13)], [W]), "more than 12 dimensions")


class ExternalData(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "net/sub").mkdir(parents=True)
        for name in ("net/w.bin", "net/sub/w.bin", "net.bin"):
            self.write(name, bytes(300))

    def using(self, **entries):
        self.write("net/m.onnx", model([SQUARE], [X], [external("w", [8, 8], **entries)]))
        return ("--model", "net/m.onnx")

    def test_it_is_found_beside_the_model(self):
        for location in ("w.bin", "./sub/w.bin"):
            self.assertEqual(len(self.cases(*self.using(location=location, offset=44))), 1)

    def test_every_byte_of_it_tells_networks_apart(self):
        far = external("far", [64, 64], location="far.bin")
        constant = node("Constant", "", "y", value=far)
        holder = function("Holder", "", "y", [constant])
        choice = node(
            "If",
            "yes",
            "z",
            then_branch=graph([], outputs="x"),
            else_branch=graph([], weights=[far], outputs="far"),
        )
        for place, content in {
            "graph": model([SQUARE], [X], [W, far]),
            "function": model([SQUARE], [X], [W], functions=[holder]),
            "idle branch": model([SQUARE, choice], [X], [W, tensor("yes", [], [True], BOOL)]),
        }.items():
            self.write("net/m.onnx", content)
            names = []
            for changed in (None, 8192, 19999, None):
                self.write("net/far.bin", bytes(i == changed for i in range(20000)))
                names.append(self.cases("--model", "net/m.onnx")[0]["network"])
            with self.subTest(place):
                self.assertEqual(len(set(names)), 3)
                self.assertEqual(names[0], names[3])

    def test_without_it_the_hash_is_that_of_the_file(self):
        (case,) = self.cases("--model", self.write("m.onnx", GOOD).name)
        self.assertEqual(case["network"], f"m.onnx#{hashlib.sha256(GOOD).hexdigest()[:16]}")

    def test_links_of_a_download_cache(self):
        self.using(location="data")
        (self.folder / "snapshot").mkdir()
        (self.folder / "snapshot/model.onnx").symlink_to("../net/m.onnx")
        (self.folder / "snapshot/data").symlink_to("../net/w.bin")
        self.assertEqual(len(self.cases("--model", "snapshot/model.onnx")), 1)

    def test_missing_or_short(self):
        self.assert_refused(self.using(location="gone.bin"), "'gone.bin' is missing")
        self.assert_refused(self.using(location="w.bin", offset=45), "'w.bin' is too short")
        self.assert_refused(self.using(location="w.bin", length=255), "too short")
        self.assert_refused(self.using(location="w.bin", offset=-1), "offset")
        self.assert_refused(self.using(location="sub"), "folder")

    def test_it_stays_in_the_folder(self):
        (self.folder / "net/link").symlink_to("../net.bin")
        (self.folder / "net/up").symlink_to("..")
        for location in (
            "../net.bin",
            "sub/../../net.bin",
            self.folder / "net.bin",
            "link",
            "up/net.bin",
        ):
            with self.subTest(location):
                self.assert_refused(self.using(location=location), "outside the model's folder")
