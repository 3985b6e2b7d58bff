"""A real run fills the typed columns, and what follows goes by them and not by any sentence."""

import csv

from support import BRIEF, CPU, FAULTY, ProgramTest

ON_FAULTY = ("--backend=cpu", "--impl=faulty", "--precision=fp32")
TWO = ("--gemm=8x8x8", "--gemm=9x9x9")


class TypedColumns(ProgramTest):
    program = FAULTY

    def edit(self, out, **cells):
        rows = [{**row, **cells} for row in self.rows_in(out)]
        with open(out / "results.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

    def test_a_report_knows_a_missing_shard_by_the_column(self):
        done = self.measure(*ON_FAULTY, *TWO, "--shard=2/2")
        self.assertEqual([(row["shard"], row["baseline"]) for row in done.rows], [("2/2", "")])
        self.edit(done.out, command="fp16bench")
        self.assertIn("lack shard 1/2,", self.call("report", done.out, "--out=report").stderr)

    def test_a_repeat_names_its_baseline(self):
        old = self.measure(*ON_FAULTY, *TWO)
        new = self.measure("--like", old.out)
        self.assertEqual(
            [(row["baseline"], row["shard"]) for row in new.rows], [(old.rows[0]["run_id"], "")] * 2
        )

    def test_the_kernel_says_whether_it_is_inexact(self):
        conv = "--conv=n=1,c=4,h=6,w=6,k=4,r=3,s=3"
        exact, inexact = (
            self.measure(*ON_FAULTY, conv, env={"FAULT": fault}).rows[0]
            for fault in ("", "inexact")
        )
        self.assertEqual(exact["algorithm"], inexact["algorithm"])
        self.assertEqual((exact["inexact"], inexact["inexact"]), ("false", "true"))

    def test_refusals_have_their_codes(self):
        suite = self.write("slow.ini", "gemm = 900x900x900\n")
        limits = ("--precision=fp32,tensor-acc32", "--max-case-time=1e-9")
        rows = self.measure(*CPU, "--suite", suite, *limits, code=3).rows
        codes = [row["reason_code"] for row in rows]
        self.assertEqual(codes, ["too_slow", "no_precision"])

    def test_selftest_goes_by_the_reason_s_code(self):
        for fault, line in {
            "other-arithmetic": r"\n    \d+ refused: words of its own\n",
            "refuse": "FAILED faulty is installed, but ran nothing: words of its own",
        }.items():
            text = self.call("selftest", *ON_FAULTY, env={"FAULT": fault}, code=1).stdout
            self.assertRegex(text, line)
            self.assertEqual("refused:" in text, fault == "other-arithmetic")

    def test_resume_goes_by_the_reason_s_code(self):
        run = (*BRIEF, *ON_FAULTY, "--gemm=8x8x8", "--no-report", "--resume", "--out=o")
        out = self.folder / "o"
        self.call(*run, env={"FAULT": "crash-timing"}, code=1)
        self.assertNotIn("Measuring again", self.call(*run, code=1).stderr)
        self.edit(out, reason_code="killed")
        self.assertIn("Measuring again", self.call(*run).stderr)
        self.assertEqual([row["status"] for row in self.rows_in(out)], ["ok"])
