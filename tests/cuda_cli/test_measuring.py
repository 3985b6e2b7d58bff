"""Timers, sensors and memory. The stand-ins' clock is make-believe, so these are exact."""

from machine import CONV, GEMM, QR, TOOLKITS, VENDORS, MachineTest, select

FP32 = ("--precision", "fp32")
CUBLAS = ("--impl", "cublas", *FP32, *GEMM)
SENSORS = ("clock_mhz", "memory_clock_mhz", "temperature_c", "throttle", "other_processes")
MIB = 2**20


def readings(row):
    return tuple(row[name] for name in SENSORS)


class Timing(MachineTest):
    # The stand-in libraries do 1 GFLOP/s. The host's latency, the eviction, the restoring of QR's
    # matrix and the laying out of a convolution would each show in that rate.
    def check_rate(self, *arguments):
        self.install_vendors("v100")
        rows = select(self.measure_cuda(*VENDORS, *GEMM, *CONV, *QR, *arguments).rows, status="ok")
        self.assertEqual({row["impl"] for row in rows}, {"cublas", "cudnn", "cusolver"})
        for row in rows:
            self.assertAlmostEqual(float(row["gflops"]), 1, places=3, msg=row)
            self.assertEqual(row["late_share"], "0")
        return rows

    def test_only_the_call_is_timed(self):
        self.check_rate()

    def test_only_the_call_is_timed_with_a_cold_cache(self):
        self.assertEqual({row["cache"] for row in self.check_rate("--cache", "cold")}, {"cold"})

    def test_a_hold_that_ran_out_is_recorded(self):
        self.install_vendors("v100", fault="slow-host")
        done = self.measure_cuda(*CUBLAS, report=True)
        (row,) = done.rows
        self.assertLess(float(row["gflops"]), 0.5)
        self.assertEqual((row["status"], row["reason_code"]), ("ok", "host_latency"))
        self.assertEqual(row["late_share"], "1")
        self.assertIn("The host may be in the time", (done.out / "report.md").read_text())

    def test_our_kernels_run_with_a_cold_cache(self):
        self.install("p100")
        self.assert_all_ok(
            self.measure_cuda("--impl", "builtin", *FP32, *GEMM, "--cache", "cold").rows
        )

    def test_our_kernels_are_tuned_for_a_larger_case(self):
        self.install("p100")
        (row,) = self.measure_cuda("--impl", "builtin", *FP32, "--gemm", "256x256x128").rows
        self.assertEqual(row["status"], "ok")
        self.assertIn("tuned", row["algorithm"])


class Peaks(MachineTest):
    def test_the_peak_is_the_sustained_one_on_random_numbers(self):
        peaks = []
        for fault in ("", "power-limit"):
            self.install("t4", fault=fault)
            (row,) = self.measure_cuda("--impl", "builtin", *FP32, *GEMM).rows
            peaks.append(float(row["peak_gflops"]))
        self.assertAlmostEqual(peaks[0] / peaks[1], 2, places=3)

    def test_a_library_that_outruns_wmma_sets_the_peak_and_is_not_above_it(self):
        self.install("h100")
        case = ("--impl", "cublas", *GEMM, "--precision", "fp32,tensor-acc32")
        done = self.measure_cuda(*case, report=True)
        self.assertAlmostEqual(float(done.rows[1]["peak_gflops"]), 0.5, places=3)
        report = (done.out / "report.md").read_text()
        self.assertNotIn("Above the peak", report)
        self.assertRegex(report, r"fp32 peak.* 2[.0]* GFLOP/s, measured: our loop")
        self.assertRegex(report, r"tensor-acc32 peak.* 1[.0]* GFLOP/s, .*best row of cublas")


class Sensors(MachineTest):
    def test_a_clock_that_drops_only_under_load_is_seen(self):
        self.install_vendors("t4", fault="power-limit")
        (row,) = self.measure_cuda(*CUBLAS).rows
        self.assertEqual((row["clock_mhz"], row["throttle"]), ("795", "power_cap"))

    def test_a_card_at_ease(self):
        self.install_vendors("p100")
        (row,) = self.measure_cuda(*CUBLAS).rows
        self.assertEqual(readings(row), ("1328", "715", "47", "none", "0"))
        self.assert_mentions(row["driver"], "580.95.05", "13.0")

    def test_a_throttled_and_shared_card_keeps_its_row(self):
        self.install_vendors("v100", fault="hot-and-shared")
        (row,) = self.measure_cuda(*CUBLAS).rows
        self.assertEqual(row["status"], "ok")
        self.assertEqual(readings(row), ("765", "877", "91", "power_cap thermal", "2"))

    def test_an_old_nvml_has_only_the_old_name_for_throttling(self):
        self.install_vendors("v100", fault="hot-and-shared")
        self.hide_symbol("nvml/libnvidia-ml.so.1", "nvmlDeviceGetCurrentClocksEventReasons")
        self.assertEqual(self.measure_cuda(*CUBLAS).rows[0]["throttle"], "power_cap thermal")

    def test_what_is_unknown_is_empty(self):
        for machine in ({"fault": "mute-sensors"}, {"without": ["libnvidia-ml"]}):
            with self.subTest(**machine):
                self.install_vendors("v100", **machine)
                (row,) = self.measure_cuda(*CUBLAS, "--max-time", "0.3").rows
                self.assertEqual(row["status"], "ok")
                self.assertEqual({*readings(row), row["energy_j"], row["context_bytes"]}, {""})

    def test_each_precisions_energy_comes_from_the_counter_or_else_from_the_power(self):
        # A call takes 0.16 s under the power limit, which is longer than a step of the counter.
        for card, fault, shape, watts in (
            ("v100", "power-limit", "64x64x64", 300),
            ("p100", "slow-card", GEMM[1], 250),
            ("h100", "no-counter", GEMM[1], 700),
        ):
            with self.subTest(card):
                self.install_vendors(card, fault=fault)
                case = ("--impl", "cublas", "--gemm", shape, "--precision", "fp32,fp16")
                rows = self.measure_cuda(*case, "--max-time", "0.25").rows
                for row, share in zip(rows, (1, 0.5)):
                    power = float(row["energy_j"]) / float(row["time_s"])
                    # A busy host may be held up between reading the counter and its clock.
                    self.assertAlmostEqual(power / watts / share, 1, delta=0.08)

    def test_a_call_that_is_quicker_than_its_launch_has_no_energy(self):
        self.install_vendors("v100", fault="slow-host")
        (row,) = self.measure_cuda(*CUBLAS, "--max-time", "0.3").rows
        self.assertEqual((row["status"], row["energy_j"]), ("ok", ""))

    def test_a_jetson_is_read_from_its_files(self):
        self.install_vendors("tx1", ["10.2"], without=["libnvidia-ml"])
        self.put("sys/class/devfreq/57000000.gpu/cur_freq", "921600000\n")
        for zone, (kind, reading) in enumerate((("CPU-therm", 61000), ("GPU-therm", 38500))):
            self.put(f"sys/class/thermal/thermal_zone{zone}/type", f"{kind}\n")
            self.put(f"sys/class/thermal/thermal_zone{zone}/temp", f"{reading}\n")
        self.put("etc/nv_tegra_release", "# R32 (release), REVISION: 7.1, GCID: 29818004\n")
        self.put("var/lib/nvpmodel/status", "pmode:0001 fmode:quiet")
        self.put(
            "etc/nvpmodel.conf",
            "# < POWER_MODEL ID=id_num NAME=mode_name >\n"
            "< POWER_MODEL ID=0 NAME=MAXN >\nGPU MIN_FREQ 0\n< POWER_MODEL ID=1 NAME=5W >\n",
        )
        (row,) = self.measure_cuda(*CUBLAS).rows
        self.assertEqual(readings(row), ("922", "", "38.5", "", ""))
        self.assert_mentions(row["driver"], "32.7.1", "10.2", "5W")
        self.assertIn("the host's", self.call("devices", "--backend", "cuda").stdout)


class Memory(MachineTest):
    def test_operands_workspace_and_context_are_apart(self):
        self.install_vendors("p100")
        rows = self.measure_cuda(*VENDORS, *GEMM, *QR, "--precision", "fp32,fp16").rows
        elements = 32 * 64 + 64 * 16 + 32 * 16
        for precision, size in (("fp32", 4), ("fp16", 2)):
            (row,) = select(rows, impl="cublas", workload="gemm", precision=precision)
            self.assertEqual(int(row["memory_bytes"]), size * elements)
            # The stand-ins' context takes 24 MiB, and a library's handle 8 more.
            self.assertEqual(round(int(row["context_bytes"]) / MIB), 32)
        (row,) = select(rows, impl="cusolver", status="ok")
        self.assertGreaterEqual(int(row["workspace_bytes"]), 4 * (32 * (40 + 24) + 1000))

    def test_a_library_s_row_says_what_it_leaves_out(self):
        self.install("p100")
        rows = select(self.measure_cuda(*GEMM, *CONV, *QR, *FP32).rows, status="ok")
        note = "{}'s memory leaves out the buffers that it allocates for itself".format
        self.assertEqual(
            {(row["impl"].split("-")[0], row["device_notes"]) for row in rows},
            {
                ("builtin", ""),
                *((name.lower(), note(name)) for name in ("cuBLAS", "cuDNN", "cuSOLVER")),
            },
        )


class SeveralCards(MachineTest):
    def test_each_has_its_own_libraries_and_sensors(self):
        self.install("h100,p100", TOOLKITS)
        rows = self.measure_cuda("--impl", "builtin,cublas", *FP32, *GEMM).rows
        self.assert_all_ok(rows)
        for device, name, clock, release in (
            ("cuda:0", "H100", "1980", "13."),
            ("cuda:1", "P100", "1328", "12.9"),
        ):
            self.assertEqual(len(select(rows, device_id=device)), 2)
            for row in select(rows, device_id=device):
                self.assertIn(name, row["device"])
                self.assertIn(release, row["library"])
                self.assertEqual(row["clock_mhz"], clock)

    def test_one_can_be_chosen(self):
        self.install_vendors("h100,p100")
        (row,) = self.measure("--device", "cuda:1", *CUBLAS).rows
        self.assertIn("P100", row["device"])
        self.assertIn("cuda:2", self.measure("--device", "cuda:2", *CUBLAS, code=3).stderr)
