"""Runs that meet: in a folder, and on a device."""

import fcntl
import os
import shutil
import signal
import time

from resuming import BackgroundTest
from support import BRIEF, CPU, FAULTY, PROGRAM

SMALL = (*BRIEF, "--gemm=8x8x8", "--precision=fp32", "--no-report")
NOBODY = 65534


class Turns(BackgroundTest):
    def setUp(self):
        super().setUp()
        self.locks = {"FP16BENCH_LOCK_DIR": str(self.folder)}

    def start_holder(self):
        """A run that stays on the processor until it is killed."""
        command = (FAULTY, *SMALL, "--backend=cpu", "--impl=faulty", "--out=first", "--resume")
        process = self.start(*command, env={**self.locks, "FAULT": "hang-timing"}, umask=0o077)
        self.read_until(process, "[1/1]")
        return process

    def assert_waits_for_the_holder(self, *command, **options):
        holder = self.start_holder()
        waiter = self.start(*command, *SMALL, "--out=second", env=self.locks, **options)
        self.assertIn("GEMM sizes are read", waiter.stderr.readline())
        self.assertRegex(waiter.stderr.readline(), f"waiting for process {holder.pid} of user \\w")
        self.assertFalse((self.folder / "second/results.csv").exists())
        holder.kill()
        self.assertEqual(waiter.wait(), 0)
        self.assertEqual(len(self.rows_in(self.folder / "second")), 1)

    def test_one_folder_has_one_writer(self):
        self.start_holder()
        for extra in ((), ("--resume",)):
            self.assert_refused((*CPU, *SMALL, "--out=first", *extra), "another run is writing")

    def test_a_run_waits_and_says_for_whom(self):
        self.assert_waits_for_the_holder(PROGRAM, *CPU)

    def test_a_stopped_holder_is_given_up_on_and_the_run_can_be_resumed(self):
        holder = self.start_holder()
        holder.send_signal(signal.SIGSTOP)
        run = (*CPU, *SMALL, "--out=second", "--resume")
        done = self.call(*run, "--max-wait=0.1", env=self.locks, code=3)
        self.assertRegex(done.stderr, f"gave up on process {holder.pid} .*--max-wait")
        holder.kill()
        self.call(*run, env=self.locks)
        self.assertEqual(len(self.rows_in(self.folder / "second")), 1)

    def test_a_holder_shows_life_while_its_worker_is_silent(self):
        self.start_holder()
        lock = self.folder / "fp16bench-host.lock"
        os.utime(lock, (0, 0))
        for _ in range(6000):
            if lock.stat().st_mtime > 0:
                return
            time.sleep(0.01)
        self.fail("the lock was not touched")

    def test_a_run_of_another_user_waits_too(self):
        if os.geteuid() != 0:
            self.skipTest("only root can be another user")
        self.folder.chmod(0o1777)
        self.assert_waits_for_the_holder(shutil.copy(PROGRAM, self.folder), *CPU, user=NOBODY)

    def test_opencl_on_the_processor_waits_for_it_and_a_signal_ends_the_wait(self):
        if "CPU" not in self.call("devices", "--impl=builtin").stdout.partition("opencl:0")[2]:
            self.skipTest("there is no OpenCL device on the processor")
        with open(self.folder / "fp16bench-host.lock", "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            waiter = self.start(PROGRAM, "--backend=opencl", *SMALL, env=self.locks)
            self.read_until(waiter, "waiting for another process")
            self.call("devices", *CPU, env=self.locks)
            waiter.terminate()
            self.assertEqual(waiter.wait(), 143)

    def test_a_new_back_end_waits_for_whatever_may_be_its_card(self):
        for held, fault, bus_id, waits in [
            ("0000-3b-00-0", "card", "0000:3B:00.0", True),
            ("0000-3b-00-0", "card", "", True),
            ("0000-3b-00-0", "shared-card", "0000:3b:00.0", True),
            ("0000-3b-00-0", "card", "0000:5e:00.0", False),
            ("0000-3b-00-0", "shared-card", "", False),
            ("another-name", "card", "0000:3b:00.0", True),
            ("another-name", "card", "", True),
            ("host", "shared-card", "0000:3b:00.0", True),
            ("host", "card", "", False),
        ]:
            path = self.folder / f"fp16bench-{held}.lock"
            with self.subTest((held, fault, bus_id)), open(path, "w") as lock:
                fcntl.lockf(lock, fcntl.LOCK_EX)
                self.program = FAULTY
                done = self.measure(
                    *("--backend=broken", "--impl=builtin", "--gemm=8x8x8", "--precision=fp32"),
                    "--max-wait=0.1",
                    env={**self.locks, "FAULT": fault, "FAULT_BUS_ID": bus_id},
                    code=3 if waits else 0,
                )
                self.assertEqual(f"which holds {path}" in done.stderr, waits)

    def test_a_run_goes_on_where_there_can_be_no_lock(self):
        target = self.write("precious", "kept")
        (self.folder / "fp16bench-host.lock").symlink_to(target)
        done = self.call(*CPU, *SMALL, env=self.locks)
        self.assertIn("other runs may disturb this one", done.stderr)
        self.assertEqual(target.read_text(), "kept")

    def test_affinity_sets_the_threads(self):
        one = {min(os.sched_getaffinity(0))}
        done = self.measure(*CPU, "--gemm=8x8x8", preexec_fn=lambda: os.sched_setaffinity(0, one))
        self.assertEqual({row["threads"] for row in done.rows}, {"1"})
