"""Planted faults: each must be caught, named, and survived."""

import os
import signal
import subprocess
import time
from pathlib import Path

from support import BRIEF, FAULTY, ProgramTest

SHAPES = {
    "gemm": "67x45x131",
    "conv": "n=2,c=5,h=9,w=8,k=7,r=3,s=3,pad=1",
    "qr": "150x97",
}
EVERY_WORKLOAD = [word for name, shape in SHAPES.items() for word in (f"--{name}", shape)]
ON_CPU = ("--backend", "cpu", "--precision", "fp32,fp16-acc32,fp16")


def statuses(rows):
    return [row["status"] for row in rows]


def state_of(pid):
    """A process's state and parent. One that has gone counts as a zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "Z", ""


class FaultTest(ProgramTest):
    program = FAULTY

    def plant(self, fault, *arguments, code=1, **env):
        return self.measure(
            *ON_CPU, "--impl", "faulty", *arguments, code=code, env={"FAULT": fault, **env}
        ).rows


class WrongResults(FaultTest):
    def assert_wrong(self, fault, reason, *shapes):
        rows = self.plant(fault, *shapes)
        self.assertEqual(statuses(rows), ["wrong"] * (3 * len(shapes) // 2))
        for row in rows:
            self.assertRegex(row["reason"], reason)
            self.assertEqual((row["time_s"], row["gflops"]), ("", ""))

    def test_without_a_fault_all_is_ok(self):
        self.assertEqual(statuses(self.plant("none", *EVERY_WORKLOAD, code=0)), ["ok"] * 9)

    def test_each_fault_in_each_workload_and_precision(self):
        for fault, reason in {
            "edge": "unwritten|came out wrong",
            "interior": "came out wrong",
            "swap": "came out wrong",
            "past-end": "past the end of an output",
            "nan-past-end": "past the end of an output",
            "before-start": "before the start of an output",
            "nan": "1 of .* NaN",
            "late-nan": "nothing can overflow",
        }.items():
            with self.subTest(fault):
                self.assert_wrong(fault, reason, *EVERY_WORKLOAD)

    def test_one_value_among_more_than_the_reference_samples(self):
        self.assert_wrong("interior", "came out wrong", "--gemm", "700x700x8", "--qr", "400x400")

    def test_the_last_term_of_a_long_sum(self):
        self.assert_wrong("term", "came out wrong", "--gemm", "1x1x8191", "--gemm", "1x1x300000")

    def test_qr_that_is_wrong_only_on_dense_matrices(self):
        self.assert_wrong("sloppy", "rounding explains at most", "--qr", SHAPES["qr"])

    def test_fp32_that_is_really_tf32(self):
        rows = self.plant("tf32", "--gemm", "64x64x4096", "--conv", SHAPES["conv"])
        self.assertEqual(statuses(rows), ["wrong", "ok", "ok"] * 2)

    def test_an_error_that_fp32_sums_cannot_explain(self):
        rows = self.plant("sloppy", "--gemm", SHAPES["gemm"], "--conv", SHAPES["conv"])
        self.assertEqual(statuses(rows), ["wrong", "wrong", "ok"] * 2)

    def test_a_nan_is_not_excused_by_a_long_sum(self):
        rows = self.plant("late-nan", "--gemm", "16x16x1000", "--inputs", "normal")
        self.assertEqual(statuses(rows), ["wrong"] * 3)

    def test_only_a_kernel_that_says_so_may_be_inexact(self):
        conv = ("--conv", SHAPES["conv"])
        self.assertEqual(statuses(self.plant("inexact", *conv, code=0)), ["ok"] * 3)
        self.assert_wrong("inexact-interior", "came out wrong", *conv)
        self.assert_wrong("blur", "came out wrong", *conv)

    def test_selftest_fails(self):
        done = self.call("selftest", *ON_CPU, "--impl", "faulty", code=1, env={"FAULT": "past-end"})
        self.assertIn("FAILED faulty gemm 1x1x1 fp32: wrong", done.stdout)

    def test_selftest_checks_a_card_s_tiles_beyond_a_wrong_one(self):
        chosen = ("--backend=broken", "--impl=builtin", "--precision=fp32")
        text = self.call("selftest", *chosen, code=1, env={"FAULT": "card"}).stdout
        self.assertIn("FAILED broken:0 fp32 kernel 2: wrong: tile 1\n", text)
        self.assertIn("4 of 4 kernels checked, 1 failed, 1 too large for the device\n", text)


class Deaths(FaultTest):
    def test_only_the_guilty_row_fails_and_the_run_goes_on(self):
        for fault, status, reason in [
            ("crash-checking", "crashed", "signal 6 (Aborted) while checking"),
            ("crash-timing", "crashed", "signal 6 (Aborted) while timing"),
            ("exit", "crashed", "exited with status 0"),
            ("error", "error", "the driver said no"),
            ("hang-checking", "timeout", "3 s while checking"),
            ("hang-timing", "timeout", "3 s while timing"),
        ]:
            with self.subTest(fault):
                limit = ("--timeout", "3") if status == "timeout" else ()
                rows = self.plant(
                    fault,
                    *("--gemm", "9x9x9", "--gemm", "8x8x8", *limit),
                    FAULT_PRECISION="fp16-acc32",
                    FAULT_SHAPE="9x9x9",
                )
                self.assertEqual(statuses(rows), ["ok", status, "ok", "ok", "ok", "ok"])
                self.assertIn(reason, rows[1]["reason"])

    def test_a_library_that_dies_on_opening_spares_the_others(self):
        rows = self.plant("crash-opening", "--impl", "builtin", "--gemm", "8x8x8")
        self.assertEqual(statuses(rows), ["ok"] * 3 + ["crashed"] * 3)
        self.assertIn("while opening", rows[-1]["reason"])

    def test_a_driver_that_dies_while_listed_is_left_out(self):
        done = self.measure(
            "--gemm", "8x8x8", "--precision", "fp32", env={"FAULT": "crash-listing"}
        )
        self.assertEqual(statuses(done.rows), ["ok", "ok"])
        self.assertRegex(done.stderr, "left out a driver of broken: .*while listing")

    def test_a_failure_comes_before_something_missing(self):
        self.plant("nan", "--gemm", "8x8x8", "--backend", "broken", code=1)
        self.plant("none", "--gemm", "8x8x8", "--backend", "broken", code=3)

    def test_unusable_hardware_is_the_last_line_and_the_report_s_first(self):
        done = self.measure("--gemm", "8x8x8", report=True, env={"FAULT": "unusable"})
        cure = "its module is not loaded; load it"
        self.assertIn(cure, done.stderr.splitlines()[-1])
        self.assertIn(cure, (done.out / "report.md").read_text().splitlines()[0])
        self.assertNotIn(cure, self.measure("--gemm", "8x8x8").stderr)


class Sensors(FaultTest):
    def test_the_worst_reading_and_the_energy_of_a_call(self):
        arguments = ("--gemm", "8x8x8", "--backend", "cpu", "--precision", "fp32")
        timing = ("--min-time", "0.1", "--max-time", "0.3", "--impl", "builtin")
        self.call(*arguments, *timing, "--no-report", "--out", "o", env={"FAULT": "sensors"})
        (row,) = self.rows_in(self.folder / "o")
        self.assertEqual((row["clock_mhz"], row["throttle"]), ("900", "power thermal"))
        self.assertEqual(row["temperature_c"], "")
        self.assertAlmostEqual(float(row["energy_j"]) / float(row["time_s"]), 100, delta=0.01)


class Interruptions(FaultTest):
    def start_and_wait_for_the_hang(self):
        """The first case's rows are written, and the second's worker will never answer."""
        process = subprocess.Popen(
            [FAULTY, *BRIEF, *ON_CPU, "--impl=faulty", "--gemm=8x8x8", "--gemm=9x9x9", "--out=o"],
            cwd=self.folder,
            env={**os.environ, "FAULT": "hang-timing", "FAULT_SHAPE": "9x9x9"},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(process.stderr.close)
        self.addCleanup(process.kill)
        self.assertTrue(any(line.startswith("[2/2]") for line in process.stderr))
        pids = filter(str.isdigit, os.listdir("/proc"))
        (worker,) = (pid for pid in pids if state_of(pid)[1] == str(process.pid))
        return process, worker

    def assert_gone(self, pid):
        for _ in range(600):
            if state_of(pid)[0] == "Z":
                return
            time.sleep(0.1)
        self.fail("the worker outlived its supervisor")

    def test_a_signal_leaves_whole_rows_and_no_worker(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with self.subTest(number):
                self.setUp()
                process, worker = self.start_and_wait_for_the_hang()
                os.killpg(process.pid, number)
                expected = -number if number == signal.SIGKILL else 128 + number
                self.assertEqual(process.wait(timeout=60), expected)
                self.assert_gone(worker)
                rows = self.rows_in(self.folder / "o")
                self.assertEqual(statuses(rows), ["ok"] * 3)
                self.assertTrue(all(row["command"].endswith("--gemm=9x9x9") for row in rows))
