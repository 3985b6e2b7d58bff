"""Samples as .npz files and folders, and several of them."""

import struct
import zipfile
from unittest import mock

from arrays import npy, npz
from onnx_writer import INT64, model, node, tensor, value
from support import ProgramTest

NODES = [node("Gather", "w ids", "a"), node("MatMul", "x a", "y")]
TWO_INPUTS = model(
    NODES, [value("x", ["batch", 2]), value("ids", [2], INT64)], [tensor("w", [4, 5])]
)
ONE_INPUT = model([node("MatMul", "x w", "y")], [value("x", ["batch", 2])], [tensor("w", [2, 5])])
IDS = npy((2,), [0, 1], "<i8")


def rows(count, width=2):
    return npy((count, width), [1] * (count * width))


def arguments(samples):
    return ["--model", "net.onnx", *(word for sample in samples for word in ("--sample", sample))]


class SampleSets(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("net.onnx", TWO_INPUTS)
        (self.folder / "set").mkdir()

    def shape(self, *samples):
        (case,) = self.cases(*arguments(samples))
        return case["shape"]

    def refuse(self, samples, *words):
        self.assert_refused(["--dry-run", *arguments(samples)], *words)

    def test_an_archive_is_one_sample_however_it_is_packed(self):
        arrays = {"ids": IDS, "x": rows(3)}
        with mock.patch("zipfile.ZIP64_LIMIT", 1), mock.patch("zipfile.ZIP_FILECOUNT_LIMIT", 1):
            zip64 = npz(arrays, zipfile.ZIP_DEFLATED)
        self.assertIn(b"PK\6\6", zip64)
        for content in (npz(arrays), npz(arrays, zipfile.ZIP_DEFLATED), zip64):
            self.write("any name", content)
            self.assertEqual(self.shape("any name"), "5x3x2")

    def test_an_array_without_a_name_serves_the_only_input(self):
        self.write("a.npz", npz({"arr_0": rows(3)}))
        self.refuse(["a.npz"], "a.npz", "x, ids")
        self.write("net.onnx", ONE_INPUT)
        self.assertEqual(self.shape("a.npz"), "5x3x2")

    def test_the_first_of_a_folder_gives_the_sizes_and_every_one_is_checked(self):
        self.write("set/10.npz", npz({"x": rows(7), "ids": IDS}))
        self.write("set/9.NPZ", npz({"x": rows(3), "ids": IDS}))
        self.write("set/._9.npz", "what macOS leaves behind")
        self.write("set/notes.txt", "no sample")
        self.assertEqual(self.shape("set"), "5x3x2")
        self.write("set/11.npz", npz({"x": rows(3, 4), "ids": IDS}))
        self.refuse(["set/"], "set/11.npz (x) is 3x4")

    def test_files_by_name_pair_up_in_turn(self):
        self.write("a.npy", rows(3))
        self.write("b.npy", rows(7))
        self.write("ids.npy", IDS)
        self.assertEqual(self.shape("x=a.npy", "x=b.npy", "ids=ids.npy", "ids=ids.npy"), "5x3x2")
        self.assertEqual(self.shape("x=b.npy", "ids=ids.npy", "ids=ids.npy", "x=a.npy"), "5x7x2")

    def test_each_fault_of_an_archive_is_named(self):
        sound = npz({"x": rows(3), "ids": IDS})
        at = sound.index(struct.pack("<f", 1))
        size_at = sound.index(b"PK\1\2") + 24
        faults = [
            (npz({"x": rows(3)}), "'ids'", "no sample"),
            (npz({"ids": IDS}), "'x'", "no sample"),
            (npz({"x": rows(3), "ids": IDS, "labels": IDS}), "no input 'labels'"),
            (npz({"x": rows(3), "z": rows(3)}).replace(b"z.npy", b"x.npy"), "two arrays named 'x'"),
            (npz({"x": b"text"}), "array 'x'", "not a .npy"),
            (npz({"archive/data.pkl": b"."}), "data.pkl", "numpy.savez"),
            (npz({"x": rows(3)}, zipfile.ZIP_BZIP2), "compressed as NumPy does not"),
            (npz({f"a{i}": IDS for i in range(2001)}), "at most 2000 arrays"),
            (npz({}), "empty"),
            (sound[:-30], "damaged or incomplete"),
            (sound[:at] + b"\1" + sound[at + 1 :], "damaged"),
            (sound[:size_at] + struct.pack("<I", 3 << 30) + sound[size_at + 4 :], "2 GiB"),
        ]
        for content, *words in faults:
            self.write("a.npz", content)
            self.refuse(["a.npz"], "a.npz", *words)
        self.write("a.npz", sound)
        self.refuse(["x=a.npz"], "names its inputs itself")

    def test_a_folder_may_be_neither_empty_nor_endless(self):
        self.refuse(["set"], "set holds no .npy or .npz")
        for number in range(1001):
            self.write(f"set/{number}.npy", b"never read")
        self.refuse(["set"], "1001 samples", "at most 1000")
