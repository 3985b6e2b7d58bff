"""How `make bench` judges a suite, on made-up rows."""

import contextlib
import io
import sys
import unittest

from support import ROOT

sys.path.append(str(ROOT / "scripts"))
from lib.suite_ratio import Implementation, SuiteRatio, judge_suite_ratio


def verdict(ours, theirs):
    """Each implementation has a speed and a peak for each round."""
    rounds = {"builtin": iter(ours), "peer": iter(theirs)}

    def run(arguments):
        gflops, peak = next(rounds[arguments[arguments.index("--impl") + 1]])
        row = dict.fromkeys(("device", "driver", "threads", "library", "algorithm"), "")
        row.update(label="large", shape="8x8x8", precision="fp32", fastest_share="1")
        return [{**row, "gflops": str(gflops), "peak_gflops": str(peak)}]

    benchmark = SuiteRatio(
        "made-up", Implementation("builtin"), [Implementation("peer")], 1.05, 0.9, "large", 0.88
    )
    with contextlib.redirect_stdout(io.StringIO()):
        return judge_suite_ratio(benchmark, len(ours), run)


class Devices(unittest.TestCase):
    def test_one_implementation_on_two_devices_is_two_contenders(self):
        def run(arguments):
            gflops = {"opencl:0": "30", "cpu:0": "100"}[arguments[arguments.index("--device") + 1]]
            row = dict.fromkeys(("device", "driver", "threads", "library", "algorithm"), "")
            row.update(label="thin", shape="8x1x8", precision="fp32", fastest_share="1")
            return [{**row, "gflops": gflops, "peak_gflops": "100"}]

        ours = Implementation("builtin", device="opencl:0")
        benchmark = SuiteRatio("made-up", ours, [Implementation("builtin")], 0.5, 0.5)
        with contextlib.redirect_stdout(io.StringIO()):
            met, text = judge_suite_ratio(benchmark, 2, run)
        self.assertFalse(met)
        self.assertRegex(text, r"^0\.30 x")


class Rounds(unittest.TestCase):
    def test_a_peer_s_slowed_rounds_win_us_nothing(self):
        met, text = verdict([(90, 100)] * 3, [(45, 50), (90, 100), (45, 50)])
        self.assertFalse(met)
        self.assertRegex(text, r"^1\.00 x the best of peer")

    def test_our_slowed_rounds_cost_us_nothing(self):
        met, text = verdict([(45, 50), (45, 50), (90, 100)], [(75, 100)] * 3)
        self.assertTrue(met)
        self.assertRegex(text, r"^1\.20 x .* 90% of the peak")

    def test_a_peak_that_was_measured_low_flatters_nobody(self):
        met, text = verdict([(80, 85)], [(40, 100)])
        self.assertFalse(met)
        self.assertIn("80% of the peak", text)
