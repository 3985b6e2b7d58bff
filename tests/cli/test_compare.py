"""`compare`, `--like` and the trend. Times are made up here; scripts/gate-study has real ones."""

import json
import os
import re
import shutil
from xml.etree import ElementTree

from support import BUILD, CPU, ProgramTest
from test_released import RELEASED
from test_report_command import NO_PLOTS, as_csv

TIMES = ("time_s", "time_low_s", "time_high_s")
SHAPES = ("64x64x64", "96x96x96", "128x128x128")
LABEL = '</testcase> & "q" \\ | *b* [x](y) @all \x01 \u00e9'


def row(shape, precision, **changes):
    return {
        **{"schema": 1, "source": "measured", "run_id": "", "timestamp": "", "host": "a"},
        **{"backend": "cuda", "device_id": "cuda:0", "device": "P100", "impl": "builtin"},
        **{"workload": "gemm", "shape": shape, "label": "", "inputs": "uniform"},
        **{"scale": 1, "seed": 1, "precision": precision, "cache": "warm", "threads": ""},
        **{"arithmetic": "native", "status": "ok", "reason": "", "error": 1e-4},
        **{"time_s": 1e-3, "time_low_s": 0.995e-3, "time_high_s": 1.005e-3, "fastest_share": 0.99},
        **{"driver": "535", "library": "", "clock_mhz": 1300, "throttle": "none", "algorithm": ""},
        **changes,
    }


def rows(**changes):
    return [row(shape, each, **changes) for shape in SHAPES for each in ("fp32", "fp16")]


def slowed(some, factor, first=0, count=None):
    chosen = range(first, len(some) if count is None else first + count)
    return [
        {**each, **{name: each[name] * factor for name in TIMES}} if i in chosen else each
        for i, each in enumerate(some)
    ]


def with_first(**changes):
    return [{**rows()[0], **changes}, *rows()[1:]]


class NightsTest(ProgramTest):
    def night(self, path, some):
        self.runs += 1
        stamp = {"run_id": f"run{self.runs}", "timestamp": f"2031-05-{self.runs:02}T02:00:00Z"}
        (self.folder / path).mkdir(parents=True, exist_ok=True)
        self.write(f"{path}/results.csv", as_csv([{**each, **stamp} for each in some]))

    def gate(self, olds, new, *options, code):
        """The result has the failures' types, and the words of its output as one line."""
        for name in ("old", "new"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        self.runs = 0
        for index, old in enumerate(olds):
            self.night(f"old/{index}", old)
        self.night("new", new)
        return self.compare("old", "new", *options, code=code)

    def compare(self, *arguments, code):
        done = self.call("compare", *arguments, "--out", "out", code=code)
        done.xml = ElementTree.parse(self.folder / "out/compare.xml").getroot()
        done.failures = [each.get("type") for each in done.xml.iter("failure")]
        done.words = " ".join(done.stdout.split())
        self.assertEqual(int(done.xml.get("failures")), len(done.failures))
        return done


class Verdicts(NightsTest):
    def test_what_fails(self):
        none = dict.fromkeys(TIMES, "")
        for new, kind, words in [
            (slowed(rows(), 1.15, count=1), "slower", "990 us to 1.14 ms, 1.15x"),
            (with_first(error=1.5e-4), "less accurate", "error grew from 0.0001 to 0.00015"),
            (with_first(status="wrong", reason="a term is lost"), "broken", "wrong: a term"),
            (with_first(status="unsupported", **none), "broken", "now unsupported"),
            (with_first(status="overflow", **none), "broken", "now overflow"),
            (with_first(status="skipped", reason="not --threads 8", **none), "broken", "skipped"),
            (
                with_first(status="skipped", reason="it would take 9 s", **none),
                "broken",
                "take 9 s",
            ),
            (with_first(arithmetic="emulated"), "broken", "is now emulated"),
            (with_first(**none), "broken", "lost its time"),
            (with_first(error="NaN"), "broken", "or its error"),
            (rows()[1:], "vanished", "no such row"),
        ]:
            with self.subTest(words):
                done = self.gate([rows()], new, code=1)
                self.assertEqual(done.failures, [kind])
                self.assertIn(words, done.words)

    def test_a_lost_orthogonality_fails(self):
        new = [*rows(orthogonality="NaN")[:1], *rows(orthogonality=1e-4)[1:]]
        self.assertEqual(self.gate([rows(orthogonality=1e-4)], new, code=1).failures, ["broken"])

    def test_what_is_told_and_passes(self):
        for old, new, words in [
            (rows(), slowed(rows(), 1.08), "Rows: 6 unchanged"),
            (rows(), with_first(error=1.1e-4), "Rows: 6 unchanged"),
            (rows(), slowed(rows(), 0.5, count=2), "2 faster"),
            (rows()[1:], rows(), "1 new"),
            (rows()[1:], with_first(status="out_of_memory"), "time or memory: 1 row"),
            (with_first(status="skipped"), with_first(status="skipped"), "1 skipped"),
            (with_first(status="crashed"), rows(), "1 ok now"),
            (with_first(status="crashed"), with_first(status="overflow"), "1 still not ok"),
        ]:
            with self.subTest(words):
                self.assertIn(words, self.gate([old], new, code=0).words)

    def test_a_failed_row_fails_whatever_came_before(self):
        for status in ("wrong", "error", "crashed", "timeout"):
            failed = with_first(status=status)
            for olds in ([rows()] * 5 + [failed], [failed], [rows()[1:]]):
                with self.subTest(status=status, nights=len(olds)):
                    self.assertEqual(self.gate(olds, failed, code=1).failures, ["broken"])

    def test_a_later_run_does_not_make_up_for_a_failed_row(self):
        self.gate([rows()], with_first(status="wrong"), code=1)
        (self.folder / "new/results.csv").rename(self.folder / "first.csv")
        self.night("new/b", rows())
        (self.folder / "first.csv").rename(self.folder / "new/a.csv")
        self.assertEqual(self.compare("old", "new", code=1).failures, ["broken"])

    def test_one_bad_night_does_not_excuse_a_loss(self):
        for bad, kind in [
            (rows()[1:], "vanished"),
            (with_first(status="skipped"), "broken"),
            (with_first(status="unsupported"), "broken"),
            (with_first(status="out_of_memory"), "broken"),
        ]:
            with self.subTest(bad[0]["status"]):
                self.assertEqual(self.gate([rows()] * 5 + [bad], bad, code=1).failures, [kind])
                self.gate([rows()] + [bad] * 5, bad, code=0)

    def test_an_emulated_row_is_judged_by_its_error_alone(self):
        old = with_first(arithmetic="emulated")
        self.gate([old], slowed(old, 5, count=1), code=0)
        new = with_first(arithmetic="emulated", error=1e-3)
        self.assertEqual(self.gate([old], new, code=1).failures, ["less accurate"])

    def test_a_gain_in_accuracy_does_not_hide_its_loss(self):
        for errors in ([1e-3] * 6 + [1e-4] * 4, [1e-4, 1e-3, 1e-4, 1e-4]):
            done = self.gate([rows(error=each) for each in errors], rows(error=1e-3), code=1)
            self.assertEqual(done.failures, ["less accurate"] * 6)
        self.gate([rows(error=each) for each in (1e-3, 1e-4) * 3], rows(error=1e-3), code=0)

    def test_a_run_with_nothing_to_judge_fails(self):
        done = self.gate([rows(status="unsupported")], rows(status="unsupported"), code=1)
        self.assertIn("no row is ok on both sides", done.words)

    def test_a_common_slowdown_is_told_first(self):
        for host, words in (("b", "on another host"), ("a", "Suspect what they share")):
            done = self.gate([rows()], slowed(rows(host=host), 2), code=1)
            self.assertRegex(done.words, f"^Every row slowed alike, by about 2.00x.*{words}")
        self.assertNotIn("alike", self.gate([rows()], slowed(rows(), 2, count=5), code=1).words)

    def test_sides_that_may_be_swapped_are_told(self):
        self.assertEqual(self.gate([rows()], slowed(rows(), 2), code=1).stderr, "")
        self.assertIn("older than the baseline", self.compare("new", "old", code=0).stderr)

    def test_the_threshold(self):
        self.gate([rows()], slowed(rows(), 1.08), "--threshold", "5%", code=1)
        self.gate([rows()], slowed(rows(), 1.4), "--threshold=50", code=0)

    def test_the_spread_of_earlier_runs_is_noise(self):
        restless = [slowed(rows(), factor) for factor in (1, 1.2, 0.9, 1.15, 1.05)]
        steady = [slowed(rows(), factor) for factor in (1, 1.01, 0.99, 1.9, 1)]
        self.assertIn("6 within noise", self.gate(restless, slowed(rows(), 1.25), code=0).words)
        self.assertEqual(len(self.gate(restless, slowed(rows(), 1.6), code=1).failures), 6)
        self.assertEqual(len(self.gate(steady, slowed(rows(), 1.25), code=1).failures), 6)

    def test_a_short_baseline_allows_for_neighbours(self):
        for shared in (rows(threads=2), rows(time_low_s=0.8e-3, time_high_s=1.2e-3)):
            self.gate([shared], slowed(shared, 1.28), code=0)
            self.gate([shared], slowed(shared, 1.32, count=1), code=1)
            self.gate([shared] * 5, slowed(shared, 1.18, count=1), code=1)

    def test_runs_are_compared_with_those_whose_processors_lay_alike(self):
        def night(latency_s, qr, thin, large):
            cases = (("qr", "1024x256", qr), ("gemm", "4096x1x4096", thin))
            cases += (("gemm", "512x512x512", large),)
            common = {"threads": 2, "core_latency_s": latency_s}
            return [slowed([row(s, "fp32", workload=w, **common)], f)[0] for w, s, f in cases]

        near, far = night(8e-8, 1, 1.4, 1), night(4e-7, 1.5, 1, 1)
        self.assertIn("In 1 row the limit is 1.80x", self.gate([near], far, code=0).words)
        self.assertIn("In 1 row the limit is 1.80x", self.gate([far], near, code=0).words)
        for olds, new in [
            ([near], night(8e-8, 1.5, 1.4, 1)),
            ([near], night(4e-7, 2, 1, 1)),
            ([near], night(4e-7, 1.5, 1, 1.5)),
            ([far], night(8e-8, 1.7, 1.4, 1)),
            ([near, far, near, far, near], night(8e-8, 1.5, 1.4, 1)),
            ([near] * 8 + [night(4e-7, 1.9, 1, 1)] * 2, night(8e-8, 2, 1.4, 1)),
            ([near] * 4 + [far] * 3 + [night(4e-7, 1.5, 1, 0.5)] * 3, near),
        ]:
            with self.subTest(new=[each["time_s"] for each in new]):
                self.assertEqual(self.gate(olds, new, code=1).failures, ["slower"])

    def test_a_change_of_placement_is_no_step(self):
        near = rows(threads=2, core_latency_s=8e-8)
        far = slowed(rows(threads=2, core_latency_s=4e-7), 1.9)
        self.gate([far] * 8 + [near] * 2, far, code=0)
        self.call("report", "old", "new", "--out", "trend", env=NO_PLOTS)
        self.assertIn("No time changed", (self.folder / "trend/report.md").read_text("utf-8"))

    def test_a_slower_median_counts_where_medians_are_known_to_be_steady(self):
        throttled = slowed(rows(fastest_share=0.99 / 1.4), 1.4)
        self.gate([rows()], throttled, code=0)
        self.assertIn("its median went", self.gate([rows()] * 5, throttled, code=1).words)

    def test_files_of_the_first_release_go_by_their_medians(self):
        old = [{k: v for k, v in each.items() if k != "fastest_share"} for each in rows()]
        self.gate([old], rows(fastest_share=0.7), code=0)
        self.assertIn("its median went", self.gate([old], slowed(rows(), 1.2), code=1).words)

    def test_no_noise_hides_a_doubling(self):
        wild = rows(time_high_s=2e-3, fastest_share="")
        olds = [slowed(wild, factor) for factor in (1, 1.7, 1, 1.6, 3, 1.7)]
        self.assertEqual(len(self.gate(olds, slowed(wild, 2), code=1).failures), 6)

    def test_what_else_changed(self):
        new = rows(driver="550", clock_mhz=900, device_id="cuda:3", host="b")
        new[0]["throttle"] = "thermal"
        words = self.gate([rows()], new, code=0).words
        self.assertIn('driver from "535" to "550"', words)
        self.assertIn("clock from 1300 MHz to 900 MHz", words)
        self.assertIn('throttling in 1 row from "none" to "thermal"', words)
        tile = "tiles 64x64x8 lanes=4"
        same = self.gate([rows(algorithm=f"{tile} (tuned)")], rows(algorithm=f"{tile} (x)"), code=0)
        self.assertNotIn("What else", same.words)


class Matching(NightsTest):
    def test_an_id_counts_only_between_twins(self):
        other = slowed(rows(device="V100", device_id="cuda:1"), 0.2)
        swapped = [*rows(device_id="cuda:1"), *[{**r, "device_id": "cuda:0"} for r in other]]
        self.gate([rows() + other], swapped, code=0)
        twins = rows() + slowed(rows(device_id="cuda:1"), 2)
        self.assertIn("Rows: 12 unchanged", self.gate([twins], twins, code=0).words)
        done = self.gate([twins], slowed(twins, 2, count=1), code=1)
        self.assertIn("on P100, cuda:0 builtin: its", done.words)
        self.assertEqual(self.gate([twins], rows(), code=1).failures, ["vanished"] * 6)

    def test_nothing_matched_fails(self):
        for change in ({"device": "V100"}, {"cache": "cold"}, {"seed": 2}, {"threads": 4}):
            with self.subTest(change):
                self.assertIn("nothing matched", self.gate([rows()], rows(**change), code=1).words)

    def test_another_device_is_named_beside_the_baseline_s(self):
        words = self.gate([rows()], rows(device="V100"), code=1).words
        self.assertRegex(words, "^The baseline ran on P100, and the new run on V100")
        words = self.gate([rows(threads=2)], rows(threads=4), code=1).words
        self.assertRegex(words, "^The baseline ran as .* 2 threads.* new run as .* 4 threads")

    def test_shards_on_either_side(self):
        for night, cut in (("old/a", 2), ("old/b", 4), ("new", 4)):
            self.night(f"{night}/1", rows()[:cut])
            self.night(f"{night}/2", rows(host="b")[cut:])
        (self.folder / "new/3").mkdir()
        self.write("new/3/fp16bench.plan", "")
        (self.folder / "old/latest").symlink_to("b")
        (self.folder / "old/b/up").symlink_to("..")
        self.night("old/.unfinished", rows(seed=2))
        words = self.compare("old", "new", code=0).words
        self.assertIn("Rows: 6 unchanged. The baseline has 2 runs", words)
        shutil.rmtree(self.folder / "new/1")
        self.assertEqual(self.compare("old", "new", code=1).failures, ["vanished"] * 4)

    def test_a_row_that_left_earlier_is_told_and_passes(self):
        self.assertIn("2 dropped", self.gate([rows(), rows()[2:]], rows()[2:], code=0).words)

    def test_a_folder_of_loose_files_may_hold_the_new_run_too(self):
        for name, factor in (("a", 1), ("b", 2)):
            self.night("all/x", slowed(rows(), factor))
            (self.folder / "all/x/results.csv").rename(self.folder / f"all/{name}.csv")
        self.write("all/notes.csv", "a,b\n1,2\n")
        self.assertIn("left out", self.compare("all", "all/b.csv", code=1).stderr)

    def test_refusals(self):
        self.night("a", rows())
        self.night("model", rows(source="modelled"))
        shutil.copytree(self.folder / "a", self.folder / "copy")
        (self.folder / "empty").mkdir()
        for arguments, words in [
            (("a", "a/results.csv"), "the same run"),
            (("a", "copy"), "the same run"),
            (("a", "model"), "a is measured and model is modelled"),
            (("model", "a"), "model is modelled and a is measured"),
            (("a",), "OLD and NEW"),
            (("empty", "a"), "empty has no results.csv"),
            (("a", "missing.csv"), "missing.csv"),
            (("a", "copy", "--threshold", "-1"), "percentage"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(("compare", *arguments), words)

    def test_modelled_rows_beside_measured_ones_are_not_gated(self):
        self.gate([rows() + rows(source="modelled")], rows(), code=0)


class Outputs(NightsTest):
    def test_users_text_stays_text(self):
        old = rows(label=LABEL)
        new = [{**old[0], "status": "crashed", "reason": LABEL}, *old[1:]]
        done = self.gate([old], new, code=1)
        label = LABEL.replace("\x01", " ")
        self.assertNotIn("\x01", done.stdout)
        self.assertEqual([label in c.get("name") for c in done.xml.iter("testcase")], [True] * 6)
        self.assertIn(label, next(done.xml.iter("failure")).text)
        markdown = (self.folder / "out/compare.md").read_text(encoding="utf-8")
        for markup in ("</testcase>", " *b*", "[x](", "@all", "\\ | "):
            self.assertNotIn(markup, markdown)
        text = (self.folder / "out/benchmark.json").read_text(encoding="utf-8")
        entries = json.loads(text, parse_constant=self.fail)
        self.assertEqual(len({entry["name"] for entry in entries}), 5)
        for entry in entries:
            self.assertIn(label, entry["name"])
            self.assertEqual([entry[k] for k in ("value", "unit", "range")], [1, "ms", "± 0.005"])

    def test_output_that_cannot_be_written_fails(self):
        self.gate([rows()], rows(), code=0)
        done = self.call("compare", "old", "new", "--out", "new/results.csv", code=1)
        self.assertIn("new/results.csv", done.stderr)


class Trend(NightsTest):
    def report(self, factors):
        for night, factor in enumerate(factors):
            some = rows(driver="550" if night >= 4 else "535")
            self.night(f"nights/{night}", slowed(some, factor, count=2))
        self.call("report", "nights", "--out", "out", env=NO_PLOTS)
        return (self.folder / "out/report.md").read_text(encoding="utf-8")

    def test_a_step_is_marked_and_a_spike_is_not(self):
        report = self.report([1, 1, 1.6, 1, 1.3, 1.3, 1.3])
        changes = [line for line in report.splitlines() if "T02:00:00Z |" in line]
        self.assertEqual(len(changes), 2)
        for line in changes:
            self.assertRegex(line, '64x64x64.*2031-05-05.*1.30x.*driver from "535" to "550"')
        script = (self.folder / "out/plots/trend-2.gp").read_text()
        self.assertEqual(script.count("set object rectangle"), 1)
        self.assertIn("from first 4.5, graph 0 to first 5.5", script)
        self.assertIn("\n5 1.3 ", (self.folder / "out/plots/trend-2.dat").read_text())

    def test_it_has_the_steps_that_the_gate_has(self):
        report = self.report([1, 1, 1, 1, 1, 1, 0.5, 0.5, 0.5, 0.5, 1])
        found = re.findall(r"fp32 .*2031-05-(\d+)T.*?(\d.\d+x)", report)
        self.assertEqual(found, [("11", "2.00x"), ("07", "0.50x")])

    def test_two_speeds_are_no_step(self):
        self.assertIn("No time changed", self.report([1, 1, 1.5, 1.5, 1, 1, 1.5, 1, 1.5, 1.5]))

    def test_steady_nights(self):
        self.assertIn("No time changed", self.report([1, 1.02, 0.99]))

    def test_two_nights_make_no_trend(self):
        self.assertNotIn("Trend", self.report([1, 2]))


class Fleets(NightsTest):
    def devices(self, first, second, **changes):
        shutil.rmtree(self.folder / "night", ignore_errors=True)
        shard = {"command": "fp16bench --suite s --shard 1/2"}
        self.night("night/1", [{**each, **shard} for each in first])
        self.night("night/2", [{**each, **shard, "host": "b", **changes} for each in second])
        return self.headings()

    def headings(self):
        self.call("report", "night", "--out", "out", env=NO_PLOTS)
        report = (self.folder / "out/report.md").read_text(encoding="utf-8")
        return sorted(set(re.findall(r"(?m)^#+ P100 .*?cuda:0.*? (on .*), measured", report)))

    def test_shards_on_like_nodes_are_one_device(self):
        self.assertEqual(self.devices(rows()[:2], rows()[2:]), ["on 2 hosts"])

    def test_so_is_a_run_that_was_resumed_on_another(self):
        self.night("night", rows()[:2] + rows(host="b")[2:])
        self.assertEqual(self.headings(), ["on 2 hosts"])

    def test_even_where_it_was_stopped_after_a_case_s_refusals(self):
        refused = row(SHAPES[1], "tensor-acc32", status="unsupported", **dict.fromkeys(TIMES, ""))
        self.night("night", [*rows()[:2], refused, *rows(host="b")[2:]])
        self.assertEqual(self.headings(), ["on 2 hosts"])

    def test_nights_in_containers_are_one_device_but_a_survey_of_a_fleet_is_not(self):
        for night, host in enumerate("abcd"):
            command = "fp16bench --like baseline" if night else "fp16bench --suite s"
            self.night(f"night/{night}", slowed(rows(host=host, command=command), 1 + night))
        self.assertEqual(self.headings(), [])
        report = (self.folder / "out/report.md").read_text(encoding="utf-8")
        self.assertIn("This merges 4 runs", report)
        self.assertRegex(report, r"\| host +\| host 4 +\|")
        self.assertIn("| 4 ms |", report)
        for path in self.folder.glob("night/*/results.csv"):
            path.write_text(re.sub(r"05-0(\d)T02", r"05-01T0\1", path.read_text()))
        self.assertEqual(self.headings(), [f"on host {n}" for n in range(1, 5)])

    def test_a_report_says_which_shards_it_lacks(self):
        for shares, lacked in [
            ({"1/3": rows()[:4], "2/3": rows()[4:]}, "3/3"),
            ({"1/4": rows()[:2], "3/4": rows()[2:4]}, "2/4"),
            ({"1/4": rows()[:2], "2/4": rows()[2:4]}, None),  # there may have been two cases
            ({"1/2": rows()[:4], "2/2": rows()[4:]}, None),
        ]:
            shutil.rmtree(self.folder / "night", ignore_errors=True)
            for shard, some in shares.items():
                command = f"fp16bench --shard={shard} --suite s"
                self.night(f"night/{shard}", [{**each, "command": command} for each in some])
            done = self.call("report", "night", "--out", "out", env=NO_PLOTS)
            for text in (done.stderr, (self.folder / "out/report.md").read_text(encoding="utf-8")):
                self.assertEqual(
                    re.findall("lack shard (.*), so", text), [lacked] if lacked else []
                )

    def test_other_hosts_stay_apart(self):
        for second, changes in [
            (rows()[1:2], {}),  # a speedup would cross hosts
            (rows()[2:], {"driver": "550"}),
            (rows()[2:], {"command": "fp16bench --suite t"}),
        ]:
            with self.subTest(changes):
                self.assertEqual(
                    self.devices(rows()[:1], second, **changes), ["on host 1", "on host 2"]
                )


class Like(ProgramTest):
    KEY = ("backend", "impl", "shape", "label", "count", "inputs", "scale", "seed", "operands")
    KEY += ("precision", "cache", "threads", "min_time_s", "max_time_s", "error", "status")

    def test_it_repeats_the_cases_and_how_they_ran(self):
        self.write("a.csv", "1,2\n3,4.1\n")
        self.write(
            "s.ini",
            "[one]\ngemm = 24x16x8\nprecision = fp32,fp16\ncache = cold\nseed = 7\nscale = 0.1\n"
            "[two]\nqr = 16x8\ninputs = normal\n[own]\ngemm = a.csv,a.csv\n",
        )
        listed = self.write("l.csv", "workload,shape,count\ngemm,8x8x8,3\n")
        old = self.measure(*CPU, "--suite", "s.ini", "--shapes", listed, "--threads", "1")
        self.call("--like", old.out, "--no-report", "--out", "new")
        before, now = (
            [[each[name] for name in self.KEY] for each in some]
            for some in (old.rows, self.rows_in(self.folder / "new"))
        )
        self.assertEqual(before, now)
        table = self.call("compare", old.out, "new", "--threshold", "1e9").stdout
        self.assertRegex(table, r'GEMM 2x2x2 a.csv,a.csv "own" +fp32')
        self.assertEqual(len(self.cases("--like", old.out, "--gemm", "9x9x9")), 5)
        self.write("a.csv", "1,2\n3,5\n")
        self.assert_refused(("--like", old.out), "a.csv")

    def test_refusals(self):
        self.write("model.csv", as_csv(rows(source="modelled")))
        self.write(
            "mixed.csv", as_csv([*rows(backend="cpu", threads=1), *rows(backend="cpu", threads=2)])
        )
        self.assert_refused(("--like", "missing"), "--like", "missing")
        self.assert_refused(("--like", "model.csv"), "no measured row")
        self.assert_refused(("--like", "mixed.csv"), "choose with --threads")

    def test_it_resumes_on_a_machine_of_another_size(self):
        old = self.measure(*CPU, "--gemm=8x8x8", "--precision=fp32", "--threads=1")
        run = ("--like", old.out, "--resume", "--no-report", "--out=new")
        one = {min(os.sched_getaffinity(0))}
        self.call(*run, preexec_fn=lambda: os.sched_setaffinity(0, one))
        self.assertIn("after 1 row", self.call(*run).stderr)

    def test_the_first_release_s_results_are_a_baseline(self):
        old = self.rows_in(RELEASED)
        new = self.measure("--like", RELEASED)
        self.assertEqual(
            *([[each[name] for name in self.KEY[:8]] for each in some] for some in (old, new.rows))
        )
        here = [{**each, "device": old[0]["device"]} for each in new.rows]
        self.write("new.csv", as_csv(here))
        self.assertIn("Passed", self.call("compare", RELEASED, "new.csv", "--threshold=1e9").stdout)

    def test_a_card_that_has_gone_is_missed(self):
        self.write("gpu.csv", as_csv(rows()))
        self.measure("--like", "gpu.csv", env={"FP16BENCH_CUDA_PATH": os.devnull}, code=3)

    def test_a_row_that_one_night_lost_is_run_again(self):
        both = self.measure(*CPU, "--gemm=8x8x8", "--gemm=9x9x9", "--precision=fp32").rows
        for night, some in enumerate((both, both, both[:1])):
            stamp = {"run_id": night, "timestamp": f"2031-05-0{night + 1}T02:00:00Z"}
            self.write(f"night{night}.csv", as_csv([{**each, **stamp} for each in some]))
        likes = [f"--like=night{night}.csv" for night in range(3)]
        self.assertEqual(sorted(each["shape"] for each in self.cases(*likes)), ["8x8x8", "9x9x9"])

    def test_a_row_that_looks_slow_is_measured_again_in_a_fresh_worker(self):
        self.program = BUILD / "tests/fp16bench-slowed"
        (old,) = self.measure(*CPU, "--gemm", "8x8x8", "--precision", "fp32").rows
        self.write("old.csv", as_csv([{**old, **dict.fromkeys(TIMES, 1e-3), "fastest_share": 1}]))
        self.call("--like", "old.csv", "--no-report", "--out", "new", env={"SLOW_ONCE": "marker"})
        (new,) = self.rows_in(self.folder / "new")
        self.assertTrue((self.folder / "marker").exists())
        self.assertLess(float(new["time_s"]), 1e-3)
        self.call("compare", "old.csv", "new")

    def test_measuring_again_hides_no_slowdown(self):
        (old,) = self.measure(*CPU, "--gemm", "8x8x8", "--precision", "fp32").rows
        self.write("old.csv", as_csv([{**old, **dict.fromkeys(TIMES, 1e-11)}]))
        self.call("--like", "old.csv", "--no-report", "--out", "new")
        self.assertEqual(len(self.rows_in(self.folder / "new")), 1)
        self.assertIn("slower", self.call("compare", "old.csv", "new", code=1).stdout)

    def test_a_disturbed_calibration_is_made_good(self):
        self.program = BUILD / "tests/fp16bench-slowed"
        case = (*CPU, "--gemm", "8x8x8", "--precision", "fp32", "--max-time", "0.02")
        (only,) = self.measure(*case, env={"STALL_AT_FIRST": "1"}).rows
        self.assertLess(int(only["samples"]), 200)  # with one call in each there are thousands
