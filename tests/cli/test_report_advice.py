"""What a report concludes from constructed rows, where a careless reading would mislead."""

from constructed import NO_PLOTS, SQUARE, VECTOR, RowsTest


class Wording(RowsTest):
    def test_useless_results_make_no_advice(self):
        self.says(
            self.beside_fp32("fp16", 0.008, error=0.3),
            "Stay with fp32",
            "stalled sums on 1 case (fp16)",
        )
        self.says(
            self.beside_fp32("tensor-acc32", 0.002, error=0.1),
            "Stay with fp32",
            "values too small",
        )
        self.says(self.beside_fp32("fp16", 0.008, error=1), "| lost |", "**lost:**")
        self.says(self.beside_fp32("fp16", 0.008, status="overflow"), "overflow on 1 case (fp16)")
        self.assertIn("values too small", self.predict("v100", "64x64x64", "--scale", "1e-9")[0])
        self.assertIn("useless: overflow", self.predict("v100", "64x64x64", "--scale", "1e4")[0])
        self.assertIn(
            "do not fit in memory", self.predict("p4", "60000x60000x60000", "--no-error")[0]
        )

    def test_a_large_remainder_is_named(self):
        self.says(
            self.beside_fp32("tensor-acc32", 0.03),
            "gives 7.94x. The other 0.067x comes from the kernel.",
        )
        self.says(
            self.pair(SQUARE, "fp16", 0.2, 0.0085),
            "comes from a slow fp32 kernel, at 7.4% of its peak",
        )
        _, text = self.predict("v100", "4095x4095x4095", "--no-error")
        self.assertIn("the odd size and the library's efficiency", text)
        self.assertNotIn("model fp32", text)

    def test_an_odd_or_unsure_case_does_not_decide(self):
        small = self.pair("2048x2048x2048", "tensor-acc32", 0.002, 0.0003)
        odd = self.pair("4095x4095x4095", "tensor-acc32", 0.016, 0.016)
        unsure = self.pair(SQUARE, "tensor-acc32", 0.016, 0.002, time_low_s="", time_high_s="")
        self.says(odd + small, "| arithmetic | tensor-acc32 |", "gives 6.67x", "pad the sizes")
        self.says(unsure + small, "gives 6.67x")
        self.says(unsure, "too few samples for an interval", f"| {SQUARE} | 8.00x? |")

    def test_advice_is_qualified(self):
        vector = self.pair(VECTOR, "fp16", 5e-4, 2.5e-4)
        self.says(
            self.beside_fp32("fp16", 0.02) + vector, "| arithmetic | fp32 |", "| memory | fp16 |"
        )
        self.says(
            self.beside_fp32("fp16", 0.008, status="wrong") + vector,
            f"cublas fp16 on GEMM {SQUARE} (wrong)",
            "Some results in fp16 are useless or wrong",
        )
        self.says(self.beside_fp32("fp16", 0.008, throttle="thermal"), "throttled in fp16")
        self.says(
            self.pair(SQUARE, "tensor-acc32", 0.002, 0.002, error=3e-4),
            "Doubt the baseline",
            "fp32 has fp16's error",
        )
        self.assertNotIn("TF32", self.says(self.pair(SQUARE, "fp16", 0.016, 0.008, error=5e-5)))

    def test_speedups_stay_within_a_run(self):
        old = self.pair(SQUARE, "fp16", 0.016, 0.016, timestamp="2026-01-01T00:00:00Z")
        new = self.pair(SQUARE, "fp16", 0.032, 0.009, timestamp="2026-01-02T00:00:00Z", run_id="b")
        for rows in (old + new, new + old, [*new, old[0]]):
            self.says(rows, "gives 3.56x", "merges 2 runs")
        self.says([old[0], new[1]], "gives 1.78x", "In 1 speedup the fp32 time is from another run")

    def test_sentences_suit_their_figures(self):
        self.says(
            self.pair("16x16x16", "fp16", 2e-5, 1.5e-5),
            "Where starting a call takes most of the time",
            "which is launch-bound",
        )
        self.says(self.pair(SQUARE, "fp16", 0.016, 0.008, peak_gflops=""), "| unknown | fp16 |")
        self.assertNotIn(
            "is real.", self.says(self.beside_fp32("fp16", 1, arithmetic="emulated", error=""))
        )
        rows = self.pair(SQUARE, "fp16", 0.016, 0.016, memory_bytes=1000, context_bytes=5000)
        rows[1]["memory_bytes"] = 1500
        self.says(rows, "Stay with fp32", "with workspace, it takes 150%", "context memory")

    def test_gpus_are_set_beside_a_gpu(self):
        rows = [self.row(SQUARE, "fp32", 1, backend="cpu", device="Chip")]
        for time, name in ((0.06, "A"), (0.03, "B"), (0.02, "NVIDIA GeForce RTX 2080 Ti")):
            rows.append(self.row(SQUARE, "fp32", time, device=name))
        self.says(rows, "(Turing) over B (cuda:0):** 1.50x", "Ti (Turing) over A (cuda:0):** 3.00x")
        self.assertIn('"RTX 2080 Ti (Turing)"', self.output("plots/summary.gp"))
        self.assertIn("fastest correct fp32", self.output("tables/summary.tex"))
        self.says(rows[:1])
        self.assertEqual(list(self.folder.glob("out/*/device2-*")), [])

    def test_markdown_of_many_cards_keeps_what_matters(self):
        rows = [
            row
            for card in range(10)
            for size in range(1, 60)
            for row in self.pair(f"{8 * size}x4096x4096", "fp16", 1, 2, device=f"Card {card}")
        ]
        text = self.says(
            rows,
            "details are left out",
            "How the figures are made",
            "Machines and versions",
            "    fp16bench\n",
        )
        self.assertEqual(text.count("<summary>Findings"), 10)

    def test_cairo_gets_code_points_for_characters_that_may_lack_a_font(self):
        self.says(self.pair(SQUARE, "fp16", 0.016, 0.008, label="日"))
        for_svg, for_cairo = self.output("plots/device1-speedup.gp").split("set terminal unknown")
        self.assertIn('"日"', for_svg)
        self.assertIn('"[U+65E5]"', for_cairo)

    def test_filters_take_printed_names_and_are_told(self):
        self.predict("gtx1080,v100", "8x8x8", "--no-error")
        for name in ("GTX 1080", "Tesla V100"):
            self.call("report", "model2", "--device", name, "--out", "out", env=NO_PLOTS)
            self.assertIn(f"--device {name} keeps 5 of the 10 rows", self.output("report.md"))
        self.assert_refused(
            ("report", "model2", "--device", "v100,T4"), "'T4' matches no row", "GTX 1080"
        )

    def test_impossible_numbers_are_refused(self):
        for name, value in (
            ("time_s", -1),
            ("time_s", 0),
            ("time_s", 1e300),
            ("error", -1),
            ("time_low_s", 1),
        ):
            self.assert_refused(
                ("report", self.save(self.beside_fp32("fp16", 0.008, **{name: value}))),
                "rows.csv:3:",
                name,
            )
        self.says(self.beside_fp32("fp16", 0.008, error="NaN", noise="NA"), "was not computed")
        cut = self.write("cut.csv", (self.folder / "rows.csv").read_text("utf-8").rstrip())
        self.assertIn(
            "cut.csv:3: the last row has no line end",
            self.call("report", cut, "--out", "out", env=NO_PLOTS).stderr,
        )
