"""cuBLAS and cuDNN, called as frameworks call them. The stand-ins' times are make-believe."""

import json

from machine import CONV, FRAMEWORKS, GEMM, VENDORS, MachineTest, select

SQUARE = ("--gemm", "64x64x64")
WINOGRAD = ("--conv", "n=2,c=16,h=9,w=11,k=8,r=3,s=3,pad=1")


class Labels(MachineTest):
    def timed(self, *cases):
        return select(self.measure_cuda(*FRAMEWORKS, *cases).rows, status="ok")

    def test_each_case_has_fp32_and_the_one_half_precision_that_the_probe_finds(self):
        for card, toolkits, half, finding in (
            ("p100", ["12.9"], "fp16-acc32", "on FMA units"),
            ("v100", ["12.9"], "tensor-acc32", "on tensor cores"),
            ("v100", ["cudnn-7.6-for-10", "10.2"], "tensor-acc32", "on tensor cores"),
            ("gtx1650", ["13.0"], "fp16-acc32", "on emulated tensor cores"),
            ("h100", ["13.0"], "tensor-acc32", "on tensor cores"),
        ):
            with self.subTest(card=card, toolkits=toolkits):
                self.install_vendors(card, toolkits)
                rows = self.timed(*SQUARE, *CONV)
                self.assertEqual([row["precision"] for row in rows], ["fp32", half] * 2)
                for single, halved in (rows[:2], rows[2:]):
                    self.assertLess(float(single["error"]), 1e-6)  # no TF32
                    self.assertIn(finding, halved["algorithm"])
                    self.assertEqual(halved["reason_code"], "")
                self.assertIn("NCHW", rows[3]["algorithm"])

    def test_a_vector_gets_no_tensor_cores(self):
        self.install_vendors("v100")
        rows = self.timed("--gemm", "64x1x64")
        self.assertEqual([row["precision"] for row in rows], ["fp32", "fp16-acc32"])

    def test_parts_are_kept_out_of_half_only_where_cublas_would_put_them_there(self):
        self.install_vendors("v100")
        whole, split = self.timed(*SQUARE, *GEMM, "--precision", "tensor-acc32")
        self.assertNotIn("no half reduction", whole["algorithm"])
        self.assertIn("no half reduction", split["algorithm"])

    def test_half_partial_sums_earn_no_label(self):
        self.install_vendors("v100", fault="half-partial-sums")
        self.assertEqual([row["precision"] for row in self.timed(*GEMM, *CONV)], ["fp32"] * 2)

    def test_the_heuristics_first_choice_is_named_where_it_is_refused(self):
        self.install_vendors("p100")
        single, half = self.timed(*WINOGRAD)
        self.assertIn("WINOGRAD_NONFUSED", single["algorithm"])
        self.assertIn("IMPLICIT_PRECOMP_GEMM", half["algorithm"])
        self.assertEqual(half["refused_algorithm"], "WINOGRAD_NONFUSED, NCHW")

    def test_the_watchdog_is_spared_a_gtx_16s_slow_kernels(self):
        self.install_vendors("gtx1650")
        case = ("--impl", "cublas-framework", "--gemm", "3072x3072x3072")
        (row,) = self.measure_cuda(*case, "--precision", "fp16-acc32", code=3).rows
        self.assertEqual(row["reason_code"], "watchdog")


class Runs(MachineTest):
    def test_a_gtx_16s_slow_kernels_reach_the_report_and_not_the_advice(self):
        self.install_vendors("gtx1650")
        done = self.measure_cuda(*SQUARE, *CONV, report=True)
        timed = select(done.rows, status="ok")
        speedups = {
            half["impl"]: round(float(single["time_s"]) / float(half["time_s"]), 3)
            for single, half in zip(
                select(timed, precision="fp32"), select(timed, precision="fp16-acc32")
            )
        }
        expected = {"cublas": 1, "cudnn": 1, "cublas-framework": 0.125, "cudnn-framework": 0.125}
        self.assertEqual(speedups, expected)
        summary = json.loads((done.out / "summary.json").read_text())
        (pytorch,) = (each for each in summary["frameworks"] if each["framework"] == "pytorch")
        self.assertAlmostEqual(pytorch["speedup"], 0.125, places=3)
        self.assertNotIn("borrowed", pytorch["text"])
        self.assertEqual([round(each["speedup"], 3) for each in summary["advice"]], [1])

    def test_a_library_named_alone_runs_alone_and_its_baseline_still_passes(self):
        self.install_vendors("v100")
        old = self.measure_cuda(*VENDORS, *GEMM, *CONV)
        again = self.measure("--like", old.out)
        for done in (old, again):
            self.assertEqual({row["impl"] for row in done.rows}, {"cublas", "cudnn", "cusolver"})
        new = self.measure_cuda(*GEMM, *CONV)
        self.assertTrue(select(new.rows, impl="cudnn-framework", status="ok"))
        self.call("compare", old.out, new.out)

    def test_no_time_goes_on_their_energy(self):
        self.install_vendors("v100", fault="slow-card")
        impls = ("--impl", "cublas,cublas-framework", "--precision", "fp32")
        rows = self.measure_cuda(*impls, *GEMM, "--max-time", "0.25").rows
        self.assertEqual([row["energy_j"] != "" for row in rows], [True, False])
