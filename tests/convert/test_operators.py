"""The table of operators against ONNX's schemas, and every operator in ONNX's own test cases."""

import os
import subprocess
from pathlib import Path

import onnx
from rewriting import REWRITE, RewriteTest, load

OLDEST_OPSET = 7
BY_THEIR_OWN_RULES = "Cast CastLike Constant ConstantOfShape If Loop Scan SequenceEmpty"


def table():
    lines = subprocess.run(
        [REWRITE], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    rows = [line.split() for line in lines]
    return [
        (name, inputs, outputs, int(fp16), int(bf16))
        for inputs, outputs, fp16, bf16, *names in rows
        for name in names
    ]


def allowed(schema, parameter):
    constraints = {each.type_param_str: each.allowed_type_strs for each in schema.type_constraints}
    texts = constraints.get(parameter.type_str, [parameter.type_str])
    return {text.rstrip(")").rpartition("(")[2] for text in texts}


def lettered(parameters, letters):
    return [(each, letters[min(i, len(letters) - 1)]) for i, each in enumerate(parameters)]


def schemas_of(name):
    for opset in range(OLDEST_OPSET, onnx.defs.onnx_opset_version() + 1):
        if onnx.defs.has(name, opset):
            yield opset, onnx.defs.get_schema(name, opset)


class Table(RewriteTest):
    def test_it_has_every_operator_once(self):
        names = sorted(row[0] for row in table())
        standard = {each.name for each in onnx.defs.get_all_schemas() if not each.domain}
        self.assertEqual(names, sorted(standard - {"SequenceMap", "DequantizePacked"}))

    def test_half_is_used_wherever_the_schema_allows_it_and_nowhere_else(self):
        for name, inputs, outputs, *since in table():
            for opset, schema in schemas_of(name):
                parts = lettered(schema.inputs, inputs) + lettered(schema.outputs, outputs)
                letters = "t" if name in BY_THEIR_OWN_RULES.split() else "abcse"
                real = [allowed(schema, each) for each, letter in parts if letter in letters]
                real = [types for types in real if "float" in types]
                for kind, first in zip(["float16", "bfloat16"], since):
                    with self.subTest(name=name, opset=opset, kind=kind):
                        is_allowed = all(kind in types for types in real)
                        if opset >= first:
                            self.assertTrue(is_allowed)
                        elif real and first < 255:
                            self.assertFalse(is_allowed)

    def test_the_letters_agree_with_the_type_variables(self):
        for name, inputs, outputs, *_ in table():
            schema = onnx.defs.get_schema(name)
            reads = lettered(schema.inputs, inputs)
            for output, letter in lettered(schema.outputs, outputs):
                with self.subTest(name=name, output=output.name):
                    types = allowed(schema, output)
                    if letter in "-F":
                        self.assertEqual("float" in types, letter == "F")
                    elif letter in "abc":
                        first = next(each for each, its in reads if its == letter)
                        self.assertEqual(first.type_str, output.type_str)
                        tied = [its for each, its in reads if each.type_str == output.type_str]
                        self.assertNotIn("-", tied)


def passes(test, path):
    try:
        test(path)
    except Exception:
        return False
    return True


class Cases(RewriteTest):
    def convert_all(self, paths):
        """Whatever takes the original must take the result. Returns how many were written."""
        written = 0
        for path in paths:
            for to in ("fp16", "bf16"):
                with self.subTest(path=path, to=to):
                    done = self.rewrite_file(path, to=to)
                    self.assertRegex(done.stderr, "^$|no equal there")
                    tests = [lambda file: onnx.checker.check_model(file, full_check=True)]
                    for test in tests + [load] * (to == "fp16") if not done.stderr else []:
                        if not passes(test, self.folder / "out.onnx") and passes(test, path):
                            test(self.folder / "out.onnx")
                    written += done.returncode == 0
        return written

    def test_onnxs_own(self):
        paths = sorted(Path(os.environ["ONNX_TEST_DATA"]).glob("*/*/model.onnx"))
        self.assertGreater(self.convert_all(paths), 2000)

    def test_public_networks(self):
        paths = sorted(Path(os.environ["FP16BENCH_DATA"]).glob("models/*.onnx"))
        if not paths:
            self.skipTest("the public networks are not here")
        self.assertEqual(self.convert_all(paths), 2 * len(paths))
