"""Cases whose true result is zero: none fails, and an ok row without an error says why."""

from arrays import npy
from support import CPU, ProgramTest

ALL_PADDING = "n=1,c=1,h=1,w=1,k=1,r=1,s=1,stride=2,pad=1"
MOSTLY_PADDING = "n=1,c=1,h=1,w=1,k=1,r=1,s=1,pad=300x300x301x301"


class ZeroResults(ProgramTest):
    def measured(self, *arguments):
        return self.measure(*CPU, "--precision", "fp32,fp16-acc32,fp16", *arguments).rows

    def predicted(self, *arguments):
        self.runs += 1
        out = self.folder / f"out{self.runs}"
        self.call("predict", "--gpu", "v100", "--no-report", "--out", out, *arguments)
        return self.rows_in(out, "predicted.csv")

    def assert_explained(self, rows):
        self.assertIn("ok", [row["status"] for row in rows])
        for row in rows:
            self.assertIn(row["status"], ("ok", "overflow"), row["reason"])
            self.assertNotIn("nan", row["reason"] + row["error"])
            if row["status"] == "ok" and not row["error"]:
                self.assertIn("the error is left empty", row["reason"])

    def test_weights_that_overflow_meet_only_padding(self):
        for rows_of in (self.measured, self.predicted):
            rows = rows_of("--conv", ALL_PADDING, "--scale", "1e6")
            self.assert_explained(rows)
            self.assertEqual({row["status"] for row in rows[1:]}, {"overflow"})

    def test_zeros_in_every_workload(self):
        self.write("column.npy", npy((600, 1), [0] * 600))
        self.write("row.npy", npy((1, 600), [0] * 600))
        cases = ("--conv", MOSTLY_PADDING, "--gemm", "column.npy,row.npy", "--qr", "column.npy")
        for rows_of in (self.measured, self.predicted):
            for scale in ("1", "1e6"):
                with self.subTest(rows_of=rows_of.__name__, scale=scale):
                    rows = rows_of(*cases, "--scale", scale)
                    self.assert_explained(rows)
                    self.assertIn("", [row["error"] for row in rows if row["status"] == "ok"])

    def test_an_error_that_was_not_asked_for(self):
        self.assert_explained(self.predicted("--gemm", "8x8x8", "--no-error"))
