"""Which dimension of a network is its batch, and what is said where that is assumed."""

import tflite_writer as lite
from onnx_samples import SQUARE, W, X, single
from onnx_writer import model, node, tensor, value
from support import ProgramTest


def dense(*dims):
    return model([SQUARE], [value("x", dims)], [W])


def attention(dims, *orders):
    """The input times itself, each side with its axes in one of the orders."""
    turns = [node("Transpose", "x", name, perm=order) for name, order in zip("ab", orders)]
    return model([*turns, node("MatMul", "a b", "y")], [value("x", dims)])


def lstm(*dims):
    return single("LSTM", dims, [1, 16, 10], [1, 16, 4])


def image(first):
    return single("Conv", [first, 3, 6, 6], [4, 3, 1, 1])


def lite_dense(*dims):
    net = lite.Model()
    x = net.input("x", dims)
    net.node(lite.FULLY_CONNECTED, [x, net.weight((3, 8))], "dense", (*dims[:-1], 3))
    return net.bytes()


def lite_scores(*dims):
    net = lite.Model()
    x = net.input("x", dims)
    net.node(lite.BATCH_MATMUL, [x, x], "scores", (*dims[:-1], dims[-2]), {1: 1})
    return net.bytes()


SEQUENCE_FIRST = ([1, 0, 2], [1, 2, 0])
BATCH_FIRST = ([0, 1, 2], [0, 2, 1])
TWO_INPUTS = model(
    [node("Add", "a b", "x"), SQUARE], [value("a", [None, 8]), value("b", [None, 8])], [W]
)
BESIDE_A_BATCH = model(
    [SQUARE, node("MatMul", "boxes w", "z")],
    [value("x", ["batch", 8]), value("boxes", [None, 8])],
    [W],
)


class Batch(ProgramTest):
    def options(self, content, *more):
        return ("--model", self.write("net", content).name, *more)

    def shapes(self, content, *more):
        return [case["shape"] for case in self.cases(*self.options(content, *more))]

    def told(self, content, *more):
        return self.call("--dry-run", *self.options(content, *more)).stderr

    def test_what_is_not_evidently_a_batch_is_asked_for(self):
        for number, (content, name) in enumerate(
            (
                (attention(["s0", 1, 8], *SEQUENCE_FIRST), "s0"),
                (attention([None, 2, 8], *SEQUENCE_FIRST), "x:0"),
                (attention(["N", 8], [0, 1], [1, 0]), "N"),
                (lstm("unk__7", 3, 10), "unk__7"),
                (dense(None, 1, 8), "x:0"),
                (dense("anchors", 8), "anchors"),
                (dense("tokens_per_batch", 8), "tokens_per_batch"),
                (image("num_frames"), "num_frames"),
                (BESIDE_A_BATCH, "boxes:0"),
                (lite_dense(-1, 1, 8), "x:0"),
                (lite_dense(1, -1, 8), "x:1"),
                (lite_scores(-1, 8), "x:0"),
            )
        ):
            for more in ((), ("--batch", 4)):
                with self.subTest(number, more=more):
                    self.assert_refused(self.options(content, *more), "add --dim", f"{name}=N")

    def test_a_doubtful_batch_needs_the_option(self):
        for content, shape in ((dense(None, 5, 8), "8x20x8"), (TWO_INPUTS, "8x4x8")):
            self.assert_refused(self.options(content), "add --dim")
            self.assertEqual(self.shapes(content, "--batch", 4), [shape])
            self.assertIn(":0' is taken to be a batch of 4", self.told(content, "--batch", 4))

    def test_a_batch_of_one_is_named(self):
        for content, name in (
            (dense("batch_size", 5, 8), "batch_size"),
            (dense("unk__3", 8), "unk__3"),
            (image("s0"), "s0"),
            (attention(["s0", 5, 8], *BATCH_FIRST), "s0"),
            (lite_dense(-1, 8), "x:0"),
            (lite_scores(-1, 5, 8), "x:0"),
        ):
            with self.subTest(name):
                self.assertIn(f"'{name}' is taken to be a batch of 1", self.told(content))
                self.assertEqual(self.told(content, "--dim", f"{name}=1"), "")
        self.assertEqual(self.told(dense("batch", 8), "--batch", 2), "")

    def test_dim_sets_a_length(self):
        content = attention(["s0", 1, 8], *SEQUENCE_FIRST)
        self.assertEqual(self.shapes(content, "--dim", "s0=20"), ["20x20x8"])
        for option in ("x:1=20", "x=1x20x8"):
            (case,) = self.cases(*self.options(lite_scores(1, -1, 8), "--dim", option))
            self.assertEqual(case["shape"], "20x20x8:tn")
            self.assertRegex(case["network"], " x:1=20$")
        for option in ("x:1=20", "x=1x20x8", "y:0=1"):
            self.assert_refused(self.options(lite_dense(-1, 5, 8), "--dim", option), "no open axis")

    def test_the_option_scales_no_length(self):
        for content, *more, words in (
            (dense("seq", 1, 8), "--dim", "seq=4", "no batch dimension"),
            (lite_dense(-1, 1, 8), "--dim", "x:0=4", "no batch dimension"),
            (dense(4, 1, 8), "may be a length"),
            (lite_dense(4, 1, 8), "may be a length"),
            (attention([4, 8], [0, 1], [1, 0]), "does not scale"),
            (lstm(4, 3, 10), "does not scale"),
        ):
            with self.subTest(words):
                self.assert_refused(self.options(content, *more, "--batch", 8), words)

    def test_a_fixed_batch_is_named_where_it_is_scaled(self):
        content = model([SQUARE], [X], [tensor("w", [8, 8])])
        self.assertIn("first axis of input 'x'", self.told(content, "--batch", 6))
