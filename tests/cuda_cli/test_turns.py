"""A card is known by its place on the bus, and a run that needs one fails when it has gone."""

import fcntl
import os

from machine import GEMM, MachineTest
from resuming import BackgroundTest
from support import BRIEF, PROGRAM

RUN = (*BRIEF, *GEMM, "--impl=cublas", "--precision=fp32", "--no-report")


class Turns(MachineTest, BackgroundTest):
    def test_only_the_card_that_is_taken_is_waited_for(self):
        self.install_vendors("v100,v100")
        self.environment["FP16BENCH_LOCK_DIR"] = str(self.folder)
        with open(self.folder / "fp16bench-0000-8f-00-0.lock", "w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            self.assertNotIn("waiting", self.call(*RUN, "--device=cuda:0").stderr)
            waiter = self.start(PROGRAM, *RUN, "--device=cuda:1", env=self.environment)
            self.read_until(waiter, "cuda:1: waiting")
        self.assertEqual(waiter.wait(), 0)

    def test_like_takes_the_baseline_s_cards_wherever_they_are_now(self):
        def ids(old, cards, *options):
            self.install_vendors(cards)
            return [row["device_id"] for row in self.measure("--like", old.out, *options).rows]

        self.install_vendors("t4,v100,v100")
        one = self.measure(*RUN, "--device=cuda:2")
        twins = self.measure(*RUN, "--device=cuda:1,cuda:2")
        self.assertEqual(ids(one, "t4,v100,v100"), ["cuda:2"])
        self.assertEqual(ids(one, "v100,v100,t4"), ["cuda:0"])
        self.assertEqual(ids(one, "t4"), ["cuda:0"])
        self.assertEqual(ids(one, "t4,v100", "--device=cuda:0"), ["cuda:0"])
        self.assertEqual(ids(twins, "v100,v100,v100"), ["cuda:1", "cuda:2"])

    def test_resuming_needs_the_same_kind_of_card(self):
        run = (*RUN, "--gemm=16x16x16", "--backend=cuda", "--resume", "--out=o")
        self.install_vendors("v100")
        self.call(*run)
        results = self.folder / "o/results.csv"
        os.truncate(results, results.stat().st_size - 1)
        self.install_vendors("v100", fault="no-device")
        self.assertIn("missing now", self.call(*run, code=3).stderr)
        self.install_vendors("t4")
        self.assertRegex(self.call(*run, code=2).stderr, "was Tesla V100.*here that is Tesla T4")
        self.install_vendors("v100")
        self.call(*run)
        self.assertEqual(len(self.rows_in(results.parent)), 2)
