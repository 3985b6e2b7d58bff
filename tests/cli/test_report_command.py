"""`report`: reading results back, choosing among them, and refusing what is not results."""

import csv
import io
import os

from support import CPU, ProgramTest

NO_PLOTS = {"PATH": os.devnull}


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


class ReportCommand(ProgramTest):
    def setUp(self):
        super().setUp()
        shapes = self.write("l.csv", "workload,shape,label\ngemm,96x80x64,=SUM(A1)\nqr,40x30,\n")
        self.done = self.measure(
            *CPU, "--shapes", shapes, "--gpu", "p40,p4", report=True, env=NO_PLOTS
        )
        self.results = self.done.out / "results.csv"

    def report(self, *arguments):
        self.last = self.call("report", *arguments, "--out", "again", env=NO_PLOTS)
        return (self.folder / "again/report.md").read_text("utf-8")

    def test_a_run_s_folder_gives_the_run_s_report(self):
        text = self.report(self.done.out)
        own = (self.done.out / "report.md").read_text("utf-8")
        # The CSV has six digits, so a figure may round the other way.
        digits = str.maketrans("", "", "0123456789")
        self.assertEqual(text.translate(digits), own.translate(digits))
        self.assertIn("| =SUM(A1) |", text)
        self.assertEqual(self.done.rows[0]["label"], "'=SUM(A1)")

    def test_results_that_went_through_a_spreadsheet(self):
        clean = self.report(self.results)
        numbers = ("time_s", "time_low_s", "time_high_s", "error", "peak_gflops")
        rows = [
            {
                "mine": "x",
                **dict(reversed(row.items())),
                **{name: row[name].replace(".", ",") for name in numbers},
            }
            for row in self.done.rows
        ]
        saved = self.write("saved.csv", as_csv(rows, delimiter=";").encode("utf-16"))
        self.assertEqual(self.report(saved), clean)

    def test_filters(self):
        for arguments, present, absent in [
            (("--source", "measured"), "cpu:0", "Tesla"),
            (("--backend", "cuda"), "Tesla P40", "cpu:0"),
            (("--impl", "builtin"), "cpu:0", "Tesla"),
            (("--device", "P4,cpu:0"), "Tesla P4,", "Tesla P40"),
            (("--workload", "qr"), "40x30", "96x80x64"),
            (("--precision", "fp16-acc32"), "fp16-acc32 speedup", "fp16 speedup"),
        ]:
            with self.subTest(arguments):
                text = self.report(self.done.out, *arguments)
                self.assertIn(present, text)
                self.assertNotIn(absent, text)
        self.assert_refused(
            ("report", self.results, "--workload", "conv"), "'conv' matches no row", "'qr'"
        )
        both = ("--source", "measured", "--backend", "cuda")
        self.assert_refused(("report", self.done.out, *both), "passes all the filters")

    def test_a_last_line_that_is_cut_off(self):
        text = self.results.read_text("utf-8")
        for end in (text.rindex("\n", 0, -1) + 20, text.rindex('"', 0, -2) + 3):
            self.assertIn("40x30", self.report(self.write("cut.csv", text[:end])))
            self.assertIn("cut.csv:11: the last row is cut off", self.last.stderr)

    def test_what_is_not_results(self):
        rows = self.done.rows
        without_time = [{k: v for k, v in row.items() if k != "time_s"} for row in rows]
        for text, words in [
            (as_csv([{**rows[0], "schema": "2"}]), ("bad.csv:2:", "schema 2 is newer")),
            (as_csv(without_time), ("bad.csv", "time_s is missing")),
            (as_csv([rows[0], {**rows[1], "time_s": "fast"}]), ("bad.csv:3:", "time_s", "'fast'")),
            (as_csv([{**rows[0], "peak_gflops": "9,340"}]), ("bad.csv:2:", "'9,340'", "thousands")),
            (as_csv(rows).splitlines()[0] + "\n", ("bad.csv has no rows",)),
            ("a,b\n1,2\n", ("bad.csv", "not a results file")),
        ]:
            with self.subTest(words):
                self.write("bad.csv", text)
                self.assert_refused(("report", "bad.csv"), *words)
        self.assert_refused(("report",), "nothing to report on")
        (self.folder / "empty" / "deeper").mkdir(parents=True)
        self.assert_refused(("report", "empty"), "has no results.csv")
