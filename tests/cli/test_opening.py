"""The first screen of a report, and the end of the terminal's output."""

import re

from constructed import NO_PLOTS, SQUARE, VECTOR, RowsTest
from onnx_writer import node
from sampling import SampleTest, after_layer, needs_runtime
from support import BRIEF, CPU

GENERAL = "How much faster than fp32 is"


def plain(text):
    return " ".join(re.sub(r"&#8288;|[\\*#>]", "", text).split())


class Opening(RowsTest):
    def opening(self, done, out="out"):
        """The question and the answer, after checking what holds for every report."""
        before = (self.folder / out / "report.md").read_text("utf-8").partition("\n| ")[0]
        self.assertLessEqual(len(plain(before).split()), 150, before)
        question, answer = map(plain, re.search(r"(?m)^# (.*)\n\n(.*)", before).groups())
        self.assertTrue(question.endswith("?"), question)
        self.assertIn(len(re.findall(r"\.(?: |$)", answer)), (1, 2, 3), answer)
        self.assertIn(f"{question} {answer}", plain("\n".join(done.stdout.splitlines()[-16:])))
        return question, answer

    def run_into(self, out, *arguments):
        return self.opening(self.call(*arguments, "--out", out, env=NO_PLOTS), out)

    def of_rows(self, rows):
        return self.run_into("out", "report", self.save(rows))

    def test_the_pascal_suite_tells_why_three_cards_differ(self):
        question, answer = self.run_into("p", "predict", "--suite", "pascal", "--no-error")
        self.assertEqual(question, "How much faster is fp16 on Pascal and Volta, and why?")
        self.assertRegex(
            answer,
            r"^\[modelled\] .*P100 \(Pascal\) gains (1\.[7-9]|2\.0)x from fp16 arithmetic at twice"
            r".*GTX 1080 \(Pascal\) gains \w+, as its fp16 arithmetic runs at 1/64"
            r".*V100 \(Volta\) gains [5-7]\.\dx from tensor cores"
            r".*all three gain .* from moving half the bytes\. But where the P100 .*, PyTorch",
        )
        self.assertEqual(self.run_into("again", "report", "p/predicted.csv"), (question, answer))

    def test_a_question_about_cards_needs_them(self):
        arguments = ("predict", "--suite", "pascal", "--gpu", "t4", "--no-error")
        question, answer = self.run_into("out", *arguments)
        self.assertIn(GENERAL, question)
        self.assertIn("T4 (Turing)", answer)

    def test_a_user_s_suite_asks_and_its_cards_come_first(self):
        self.write("s.ini", "# Does it pay\n# for me? A remark.\ngpu = p40\ngemm = 64x64x64\n")
        question, answer = self.run_into("mine", *BRIEF, *CPU, "--suite", "s.ini")
        self.assertEqual(question, "Does it pay for me?")
        self.assertRegex(answer, r"modelled P40 \(Pascal\).*measured .* \(CPU\)")
        self.assertIn(GENERAL, self.run_into("mixed", "report", "mine", "model1")[0])
        self.write("s.ini", "# My shapes\ngpu = p40\ngemm = 64x64x64\n")
        self.assertIn(GENERAL, self.run_into("none", "predict", "--suite", "s.ini")[0])

    def test_a_suite_s_focus_chooses_the_sentences(self):
        sums = "gpu = v100\ngemm = 8x8x16\ngemm = 8x8x4096\n"
        self.write("s.ini", f"# And the error?\nfocus = errors\n{sums}")
        self.assertRegex(
            self.run_into("errors", "predict", "--suite", "s.ini")[1],
            r"from 16 terms to 4096, its error stays near \S+ in fp16-acc32 and grows from",
        )
        self.write("s.ini", f"focus = speeds\n{sums}")
        self.assert_refused(("predict", "--suite", "s.ini"), "s.ini:1", "unknown focus")
        sweep = [
            row
            for size, speedup in ((1024, 1), (2048, 2), (4096, 4))
            for row in self.pair(f"{size}x{size}x{size}", "tensor-acc32", 1, 1 / speedup)
        ]
        for row in sweep:
            row.update(question="From where?", focus="sizes")
        self.assertIn("GEMM gains from m = n = k = 2048 on", self.of_rows(sweep)[1])
        for row in sweep:
            row.update(question="Does it work?", focus="checks")
        self.assertIn("Yes: no row failed, and 6 passed.", self.of_rows(sweep)[1])
        sweep[1]["status"] = "wrong"
        self.assertIn("No: 1 row failed, and 5 passed.", self.of_rows(sweep)[1])

    def test_measured_cards_have_their_architecture(self):
        for name, capability, expected in (
            ("NVIDIA GeForce RTX 4090", 8.9, "RTX 4090 (Ada)"),
            ("Tesla P100-PCIE-16GB", "", "P100 (Pascal)"),
        ):
            rows = self.pair(SQUARE, "fp16", 0.016, 0.008, device=name)
            for row in rows:
                row["compute_capability"] = capability
            self.assertIn(f"the {expected} gains 2.0x", self.of_rows(rows)[1])

    def test_many_devices_with_long_names_keep_to_the_limits(self):
        rows = []
        for number in range(15):
            both = {"device": f"A b c d e f g h i j k l m n o p @ {number} " * 5}
            both.update(question="Is it, " * 19 + "fast?", compute_capability=6.0)
            rows += self.pair(SQUARE, "fp16", 0.016, 0.008 * (1 + number % 2), **both)
            rows += self.pair(VECTOR, "fp16", 5e-4, 2.5e-4 * (1 + number % 3), **both)
        self.of_rows(rows)
        self.assertLess(len(self.output("issue.md")), 4000)
        self.assertIn("gains 2.0x", self.output("issue.md"))


@needs_runtime
class Networks(SampleTest):
    def test_the_verdict_leads(self):
        square = [node("Mul", "h h", "a", "square"), node("Sqrt", "a", "y", "root")]
        for sample, verdict in (
            ([1, 2, 3, 4], r"fp16 keeps the answer \(error \S+\)\."),
            ([1, 2, 3, 400], r"fp16 breaks the answer unless you keep \d nodes? in fp32\."),
        ):
            done = self.check(after_layer(square), sample)
            self.assertRegex(
                plain(done.stdout),
                rf"Does net\.onnx survive fp16, .*\? On 1 sample, {verdict} Its convolutions",
            )

    def test_a_precision_that_gains_nothing_is_not_passed_off_as_advice(self):
        done = self.check(after_layer([node("Relu", "h", "y", "relu")]), [1, 2, 3, 4])
        self.assertRegex(plain(done.stdout), r"Nothing shows that \S+ is faster than fp32")
