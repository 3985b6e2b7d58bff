"""OpenCL rows of earlier versions match the rows that the same chip gives now, and no others."""

import csv

from support import ROOT, ProgramTest

RX_570 = "AMD Radeon RX 570 (radeonsi, polaris10"
INTEGRATED = "AMD Radeon Graphics"


class StoredNames(ProgramTest):
    def run_on(self, device, **changes):
        """A run of one released row, a day after the run before."""
        self.runs += 1
        row = self.rows_in(ROOT / "tests/released")[0]
        row.update(backend="opencl", device_id="opencl:0", device=device, run_id=f"run{self.runs}")
        row.update(timestamp=f"2026-12-{self.runs:02}T00:00:00Z", **changes)
        path = self.folder / f"run{self.runs}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, row)
            writer.writeheader()
            writer.writerow(row)
        return path

    def assert_matched(self, old, new, **changes):
        self.call("compare", self.run_on(old), self.run_on(new, **changes))

    def assert_apart(self, old, new, **changes):
        done = self.call("compare", self.run_on(old), self.run_on(new, **changes), code=1)
        self.assertRegex(done.stdout + done.stderr, "(?i)nothing matched|no row|another")

    def test_versions_do_not_count(self):
        for old, new in (
            (f"{RX_570}, LLVM 18.1.8, DRM 3.57, 6.10.2-main)", f"{RX_570})"),
            (f"{RX_570}, ACO, DRM 3.61, 6.14.0)", f"{RX_570}, LLVM 19.1.7, DRM 3.59, 6.12.0)"),
            (f"{RX_570}, ACO, DRM 3.61, 6.14.0-that-was-cut-of", f"{RX_570})"),
            ("AMD CAICOS (DRM 2.50.0 / 5.15.0, LLVM 15.0.7)", "AMD CAICOS"),
            ("llvmpipe (LLVM 15.0.6, 256 bits)", "llvmpipe (256 bits)"),
            ("zink Vulkan 1.3(Mali-G610 (MESA_PANVK))", "zink (Mali-G610 (MESA_PANVK))"),
            ("gfx906:sramecc+:xnack-", "gfx906"),
        ):
            with self.subTest(old):
                self.assert_matched(old, new)

    def test_a_board_gets_its_chip(self):
        self.assert_matched("AMD Radeon RX 6800", "AMD Radeon RX 6800 (gfx1030)", host="other")
        self.assert_matched(INTEGRATED, f"{INTEGRATED} (gfx1036)")

    def test_other_chips_stay_apart(self):
        self.assert_apart(f"{INTEGRATED} (gfx1035)", f"{INTEGRATED} (gfx1036)")
        self.assert_apart(INTEGRATED, f"{INTEGRATED} (gfx1036)", host="other")
        self.assert_apart(INTEGRATED, f"{INTEGRATED} (gfx1036)", device_id="opencl:1")
        self.assert_apart(INTEGRATED, f"{INTEGRATED} (radeonsi, gfx1036)")
        self.assert_apart(
            f"{INTEGRATED} (radeonsi, renoir, ACO, DRM 3.61, 6.14.0)",
            f"{INTEGRATED} (radeonsi, gfx1036)",
        )

    def test_rows_of_this_version_keep_their_names(self):
        plain = self.run_on(INTEGRATED, inexact="false")
        self.call("compare", plain, self.run_on(f"{INTEGRATED} (gfx1036)", inexact="false"), code=1)

    def test_a_report_over_old_and_new_runs_has_one_device(self):
        names = (INTEGRATED, INTEGRATED, f"{INTEGRATED} (gfx1036)")
        self.call("report", *map(self.run_on, names), "--out", "out")
        report = (self.folder / "out/report.md").read_text()
        self.assertIn(names[-1], report)
        self.assertNotIn(f"{INTEGRATED} (opencl", report)
