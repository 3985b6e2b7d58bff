"""--resume, after every kind of interruption."""

import os
import random
import shutil
import signal
import tempfile
import time
from pathlib import Path

from resuming import FILES, BackgroundTest, all_rows, essence
from support import BRIEF, CPU, FAULTY, PROGRAM

# The labels are all that CSV has to quote or guard.
SHAPES = '''workload,shape,label
gemm,24x9x33,"two
lines, and a ""quote"""
gemm,24x9x33,=1+1
conv,"n=1,c=4,h=6,w=6,k=4,r=3,s=3",größe
qr,30x12,
'''
RUN = (*CPU, *BRIEF, "--shapes", "shapes.csv", "--gpu", "p100,v100")
QUIET = (*RUN, "--no-report")
# A longer campaign: RESUME_TRIALS=100 make cli/resume
TRIALS = int(os.environ.get("RESUME_TRIALS", "2"))


def whole_rows(path):
    """The file's bytes up to its last newline outside quotes."""
    data = path.read_bytes() if path.exists() else b""
    while data and not (data.endswith(b"\n") and data.count(b'"') % 2 == 0):
        data = data[:-1]
    return data


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class ResumeTest(BackgroundTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.whole = Path(scratch.name) / "whole"

    def setUp(self):
        super().setUp()
        self.write("shapes.csv", SHAPES)
        if not self.whole.exists():
            self.call(*QUIET, "--out", self.whole)
        self.out = self.folder / "o"

    def copy_whole(self):
        shutil.rmtree(self.out, ignore_errors=True)
        shutil.copytree(self.whole, self.out)

    def resume(self, *arguments, **options):
        """Resumes, and checks that what was whole in the files has stayed as it was."""
        before = {name: whole_rows(self.out / name) for name in FILES}
        done = self.call(*arguments, "--resume", "--out", self.out, **options)
        for name, data in before.items():
            self.assertTrue((self.out / name).read_bytes().startswith(data), name)
        return done

    def assert_is_one_whole_run(self):
        self.assertEqual(essence(self.out), essence(self.whole))
        rows = all_rows(self.out)
        for name in ("run_id", "timestamp", "command"):
            self.assertEqual(len({row[name] for row in rows}), 1, name)
        peaks = {
            (row["precision"], row["peak_gflops"], row["peak_gbps"])
            for row in self.rows_in(self.out)
        }
        self.assertEqual(len(peaks), 5)


class Interruptions(ResumeTest):
    def test_killed_at_random_moments(self):
        """Each kill comes a random while after a random line of progress."""
        seed = random.randrange(1 << 32)
        chance = random.Random(seed)
        for trial in range(TRIALS):
            with self.subTest(seed=seed, trial=trial):
                shutil.rmtree(self.out, ignore_errors=True)
                for _ in range(4):
                    before = whole_rows(self.out / "results.csv")
                    process = self.start(PROGRAM, *RUN, "--resume", "--out", self.out)
                    for _ in range(chance.randrange(4)):
                        process.stderr.readline()
                    time.sleep(10 ** chance.uniform(-4, -1.5))
                    process.send_signal(chance.choice([signal.SIGKILL] * 3 + [signal.SIGTERM]))
                    self.assertIn(process.wait(), (0, -9, -15, 143))
                    self.assertTrue(whole_rows(self.out / "results.csv").startswith(before))
                self.resume(*QUIET)
                self.assert_is_one_whole_run()

    def test_a_file_torn_anywhere(self):
        results, predicted = ((self.whole / name).read_bytes() for name in FILES)
        in_cell = results.index(b"two\n") + 4
        for where, contents in {
            "in the header": (results[:40], None),
            "after the header": (results[: results.index(b"\n") + 1], b""),
            "at a newline in a cell": (results[: results.index(b"two\n", in_cell) + 4], None),
            "in a character": (results[: results.index("ö".encode()) + 1], None),
            "before the last newline": (results[:-1], predicted[:-1]),
            "in the modelled rows": (results, predicted[: len(predicted) // 2]),
            "by a power cut": (results[:-700] + bytes(700), bytes(100)),
        }.items():
            with self.subTest(where):
                self.copy_whole()
                for name, data in zip(FILES, contents):
                    (self.out / name).unlink()
                    if data is not None:
                        (self.out / name).write_bytes(data)
                self.call(*QUIET, "--resume", "--out", self.out)
                self.assert_is_one_whole_run()

    def test_a_torn_plan_file_begins_the_run_again(self):
        self.out.mkdir()
        self.write("o/fp16bench.plan", (self.whole / "fp16bench.plan").read_bytes()[:-9])
        self.resume(*QUIET)
        self.assert_is_one_whole_run()

    def test_a_finished_run_measures_nothing_and_gets_its_report_again(self):
        self.copy_whole()
        self.write("o/report.html", "<!DOCTYPE ht")
        done = self.resume(*RUN)
        self.assertNotIn("[1/", done.stderr)
        self.assertIn("24x9x33", done.stdout)
        self.assertIn("</html>", (self.out / "report.html").read_text())
        self.assert_is_one_whole_run()

    def test_predict(self):
        arguments = ("predict", "--shapes", "shapes.csv", "--gpu", "p100,v100", "--no-report")
        self.call(*arguments, "--resume", "--out", self.out)
        os.truncate(self.out / "predicted.csv", 9000)
        self.call(*arguments, "--resume", "--out", self.out)
        self.assertEqual(essence(self.out), [r for r in essence(self.whole) if r[0] == "modelled"])


class Refusals(ResumeTest):
    def assert_kept(self, arguments, *words):
        before = snapshot(self.out)
        self.assert_refused((*arguments, "--resume", "--out", self.out), *words)
        self.assertEqual(snapshot(self.out), before)

    def test_other_cases_or_options(self):
        self.copy_whole()
        for extra, words in {
            "--seed=2": "with --seed 1 and now has --seed 2, for conv",
            "--precision=fp32": "now has --precision fp32,",
            "--max-time=2": "now has --max-time 2",
            "--threads=1": "with --threads (none) and now has --threads 1",
            "--shard=1/2": "with --shard 1/1 and now has --shard 1/2",
            "--gemm=5x5x5": "begun without gemm 5x5x5",
            "--gpu=t4": "begun without --gpu, name t4",
        }.items():
            with self.subTest(extra):
                self.assert_kept((*QUIET, extra), "cannot resume", words)
        self.write("shapes.csv", SHAPES.replace("qr,30x12,\n", ""))
        self.assert_kept(QUIET, "begun with qr 30x12")
        self.assert_refused((*QUIET, "--resume"), "--resume needs --out")

    def test_results_that_are_not_this_run_s(self):
        results = (self.whole / "results.csv").read_bytes()
        run_id = all_rows(self.whole)[0]["run_id"].encode()
        for data, words in [
            (results.replace(run_id, b"other"), "rows of another run, other"),
            (results.replace(b"schema,source", b"source,schema"), "row 1 is not as it was written"),
            (results.replace(b",ok,", b",", 1), "row 2 is not as it was written"),
        ]:
            self.copy_whole()
            self.write("o/results.csv", data)
            self.assert_kept(QUIET, words)
        (self.out / "fp16bench.plan").unlink()
        self.assert_kept(QUIET, "no fp16bench.plan")

    def test_a_run_without_resume_leaves_the_plan_file_alone(self):
        self.copy_whole()
        self.assert_refused((*QUIET, "--seed=2", "--out", self.out), "or --resume")
        self.assertEqual(snapshot(self.out), snapshot(self.whole))

    def test_other_processors(self):
        allowed = os.sched_getaffinity(0)
        if all_rows(self.whole)[0]["threads"] == "1":
            self.skipTest("there is only one processor")
        self.copy_whole()
        done = self.resume(
            *QUIET, code=2, preexec_fn=lambda: os.sched_setaffinity(0, {min(allowed)})
        )
        self.assertRegex(done.stderr, r"cpu:0 had \d+ threads, and here it has 1\n")


class Failures(BackgroundTest):
    program = FAULTY
    RUN = (*BRIEF, "--backend=cpu", "--impl=faulty", "--precision=fp32", "--no-report", "--out=o")
    CASES = ("--gemm=8x8x8", "--gemm=9x9x9", "--resume")

    def statuses(self):
        return [row["status"] for row in self.rows_in(self.folder / "o")]

    def test_an_earlier_failure_stays_and_counts(self):
        self.call(*self.RUN, *self.CASES, code=1, env={"FAULT": "nan", "FAULT_SHAPE": "8x8x8"})
        results = self.folder / "o/results.csv"
        os.truncate(results, results.stat().st_size - 1)
        done = self.call(*self.RUN, *self.CASES, code=1)
        self.assertIn("8x8x8 fp32: wrong", done.stderr)
        self.assertEqual(self.statuses(), ["wrong", "ok"])

    def test_a_worker_that_the_scheduler_reaches_first_has_not_crashed(self):
        hang = {"FAULT": "hang-timing", "FAULT_SHAPE": "9x9x9"}
        process = self.start(FAULTY, *self.RUN, *self.CASES, env=hang)
        self.read_until(process, "[2/2]")
        worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(worker), signal.SIGTERM)
        time.sleep(0.1)
        process.terminate()
        self.assertEqual(process.wait(), 143)
        self.call(*self.RUN, *self.CASES)
        self.assertEqual(self.statuses(), ["ok", "ok"])

    def test_a_worker_that_was_killed_is_measured_again(self):
        run = (*self.RUN, *self.CASES, "--gemm=10x10x10")
        hang = {"FAULT": "hang-timing", "FAULT_SHAPE": "9x9x9"}
        process = self.start(FAULTY, *run, env=hang)
        self.read_until(process, "[2/3]")
        worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
        os.kill(int(worker), signal.SIGKILL)
        self.assertEqual(process.wait(), 1)
        rows = self.rows_in(self.folder / "o")
        self.assertEqual((rows[1]["status"], rows[1]["reason_code"]), ("crashed", "killed"))

        process = self.start(FAULTY, *run, env=hang)
        self.read_until(process, "] cpu:0 faulty gemm 9x9x9")
        process.kill()
        process.wait()
        self.assertEqual(self.rows_in(self.folder / "o"), rows)

        self.assertIn("Measuring again", self.call(*run).stderr)
        self.assertEqual(self.statuses(), ["ok"] * 3)
        self.assertEqual(self.rows_in(self.folder / "o")[::2], rows[::2])

    def test_only_what_the_machine_may_have_caused_is_measured_again(self):
        self.call(
            *self.RUN, *self.CASES, code=1, env={"FAULT": "crash-timing", "FAULT_SHAPE": "8x8x8"}
        )
        results = self.folder / "o/results.csv"
        crashed = results.read_text()
        for status in ("crashed", "error", "timeout", "out_of_memory"):
            retried = status == "out_of_memory"
            results.write_text(crashed.replace(",crashed,", f",{status},"))
            self.call(*self.RUN, *self.CASES, code=0 if retried else 1)
            self.assertEqual(self.statuses(), ["ok" if retried else status, "ok"])

    def test_a_report_that_hangs_does_not_hold_up_a_signal(self):
        self.write("gnuplot", "#!/bin/sh\nexec /bin/sleep 5\n").chmod(0o700)
        arguments = [word for word in self.RUN if word != "--no-report"]
        process = self.start(FAULTY, *arguments, *self.CASES, env={"PATH": str(self.folder)})
        self.read_until(process, "Results:")
        process.terminate()
        self.assertEqual(process.wait(timeout=30), 143)
        self.assertEqual(self.statuses(), ["ok", "ok"])
