"""What selftest tells of a card or a library that is not as expected."""

import re

from full_selftest import run_full
from machine import FMA, TENSOR, MachineTest

KERNELS = "FP16BENCH_SELFTEST_KERNELS"


class SelftestTest(MachineTest):
    def selftest(self, impl, precisions, **options):
        chosen = ("--backend", "cuda", "--impl", impl, "--precision", precisions)
        return self.call("selftest", *chosen, **options).stdout


class Libraries(SelftestTest):
    def test_a_precision_of_the_card_must_run_on_large_aligned_shapes(self):
        for card, fault, failed in (
            ("v100", "never-tensor", "cublas tensor-acc32,cublas tensor-acc16,cudnn tensor-acc32"),
            ("p100", "wide-sums", "cublas fp16,cudnn fp16"),
            ("v100", "wide-sums", "cublas fp16,cublas tensor-acc16"),  # cuDNN promises none there
        ):
            with self.subTest(card=card, fault=fault):
                self.install_vendors(card, fault=fault)
                report = self.selftest("cublas,cudnn", ",".join(FMA + TENSOR), code=1)
                found = re.findall(r"FAILED (\w+) \w+ \S+ (\S+): unsupported", report)
                self.assertEqual([" ".join(each) for each in found], failed.split(","))

    def test_refusals_of_a_matrix_times_a_vector_are_expected(self):
        self.install_vendors("v100")
        self.assertRegex(self.selftest("cublas", "fp16"), r"\d refused: as expected, cuBLAS")

    def test_each_refusal_by_the_probe_is_counted(self):
        self.install_vendors("p100", fault="half-partial-sums")
        report = self.selftest("cublas", "fp32,fp16-acc32,tensor-acc32", code=1)
        ((count, reason),) = re.findall(r"(\d+) refused: (.*)", report)
        self.assertIn("not fp16-acc32: it keeps partial sums in half", reason)
        passed = re.search(r"cublas: (\d+) passed, 1 failed", report).group(1)
        self.assertEqual(int(passed) + int(count), 2 * 10 - 1)  # precisions and GEMM shapes

    def test_a_library_that_runs_nothing_fails_if_fp32_was_asked_for(self):
        self.install_vendors("p100", fault="no-algorithm")
        report = self.selftest("cublas,cudnn", "fp32,fp16", code=1)
        self.assertIn("FAILED cudnn is installed, but ran nothing: cuDNN has no algorithm", report)
        self.assertNotIn("FAILED", self.selftest("cublas,cusolver", "fp16"))


class Kernels(SelftestTest):
    def test_tensor_cores_that_differ_from_the_emulation_are_no_failure(self):
        self.install("v100", fault="odd-tensor-cores")
        report = self.selftest("builtin", "tensor-acc32", env={KERNELS: "2"})
        self.assertRegex(report, r"tensor-acc32 differs from the emulation.*please report: \d+ of")
        self.assertIn("2 of 23 kernels checked, 0 failed", report)
        self.assertNotIn("FAILED", report)

    def test_a_wrong_tile_that_no_small_shape_reaches_is_named(self):
        self.install("p100", fault="wrong-tile")
        report = self.selftest("builtin", "fp32", code=1, env={KERNELS: "2"})
        self.assertRegex(report, r"\n  builtin.* 0 failed")
        self.assertRegex(report, r"FAILED cuda:0 fp32 kernel 1: wrong: gemm .*tiles 128x128x8")
        self.assertIn("2 of 56 kernels checked, 1 failed", report)

    def test_the_number_of_kernels_is_a_number(self):
        self.install("p100")
        self.assertIn(KERNELS, self.call("selftest", code=2, env={KERNELS: "many"}).stderr)


class Full(MachineTest):
    def test_a_known_card_is_set_beside_its_datasheet_its_libraries_and_the_model(self):
        self.install("p100")
        done = run_full(self, "--precision", "fp32")
        self.assertRegex(done.stdout, r"fp32, GFLOP/s \| +[\d.e-]+ \| +9\d{3} \|")
        ours, model = done.stdout.split("over the modelled time")[:2]
        for table in (ours, model):
            self.assertRegex(table, r"gemm +\| fp32 +\| +1 \|")
            self.assertRegex(table, r"qr +\| fp32 +\| +1 \|")
        self.assertIn(b"modelled", done.files["predicted.csv"])

    def test_a_part_that_fails_does_not_stop_the_rest(self):
        self.install_vendors("p100", fault="no-algorithm")
        done = run_full(self, "--precision", "fp32", code=1)
        self.assertRegex(done.stdout, r"Checks of every kernel +\| FAILED")
        self.assertIn("FAILED cudnn is installed, but ran nothing", done.stdout)
        self.assertIn(b"cublas", done.files["results.csv"])

    def test_a_card_without_libraries_is_not_usable(self):
        self.install("p100", toolkits=())
        self.assertEqual(self.call("selftest", "--full", code=3).stdout, "")
