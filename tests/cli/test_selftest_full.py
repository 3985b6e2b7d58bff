"""`selftest --full`: its parts, its archive and its block."""

import socket

from full_selftest import run_full
from support import CPU, ProgramTest, parse_csv

FP32 = ("--precision", "fp32")


class FullSelftest(ProgramTest):
    def test_the_archive_has_the_rows_and_the_report_and_names_nothing_private(self):
        done = run_full(self, *CPU, *FP32, "--isa", "portable")
        rows = parse_csv(done.files["results.csv"].decode())
        self.assertEqual(
            {(row["shape"], row["status"]) for row in rows}, {("32x16x64", "ok"), ("40x24", "ok")}
        )
        self.assertEqual({row["host"] for row in rows}, {"host 1"})
        self.assertLessEqual({"report.html", "devices.txt", "selftest.txt"}, set(done.files))
        for name, content in done.files.items():
            for private in (self.folder.name, "private folder"):
                self.assertNotIn(private.encode(), content, name)
        self.assertNotIn(socket.gethostname(), [cell for row in rows for cell in row.values()])
        self.assertEqual(done.stdout.count("| passed"), 3)
        self.assertIn("no datasheet of this card", done.stdout)

    def test_without_a_card_it_exits_3_and_leaves_nothing(self):
        hidden = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(self.folder / "none")}
        done = self.call("selftest", "--full", code=3, env=hidden)
        self.assertEqual(done.stdout, "")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_bad_options_are_refused_at_once(self):
        self.assert_refused(("selftest", "--out", "here"), "--out", "--full")
        self.assert_refused(("selftest", "--full", "--suite", "pascall"), "pascall")
