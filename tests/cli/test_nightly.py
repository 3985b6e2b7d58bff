"""scripts/scheduled/nightly, called as the GitHub workflow and the GitLab job call it."""

import csv
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time

from onnx_writer import model, node, tensor, value
from resuming import BackgroundTest, essence
from support import FAULTY, ROOT

SCHEDULED = ROOT / "scripts" / "scheduled"


def commands_in(name):
    """Those of a scheduler's file that call the script, to be run from the project's folder."""
    pattern = r"(?m)^ *(?:run:|-) ((?:exec )?scripts/scheduled/nightly.*)$"
    return re.findall(pattern, (SCHEDULED / name).read_text())


GITHUB_MEASURE, GITHUB_JUDGE = commands_in("github-workflow.yml")
(GITLAB,) = commands_in("gitlab-ci.yml")
JUDGE = f"{GITLAB} judge"
OPTIONS = "--backend cpu --impl faulty --precision fp16 --max-time 0"
os.environ["FIXED_PEAKS"] = "1"


def await_next_second():
    """Runs of one second are taken in the order of their names, which only nights' names follow."""
    time.sleep(1.01 - time.time() % 1)


class NightlyTest(BackgroundTest):
    @classmethod
    def setUpClass(cls):
        # Every call hashes the program, most of which is debugging information.
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.program = f"{scratch.name}/fp16bench"
        subprocess.run(["strip", "-o", cls.program, FAULTY], check=True)

    def setUp(self):
        super().setUp()
        (self.folder / "scripts").symlink_to(ROOT / "scripts")
        self.store = self.folder / "the store"
        # Plots are not what is tested, and take most of a report's time.
        self.tools = self.folder / "tools"
        self.tools.mkdir()
        self.script("tools/gnuplot", "exit 1")

    def script(self, name, line):
        self.write(name, f"#!/bin/sh\n{line}\n").chmod(0o755)
        return str(self.folder / name)

    def settings(self, name, **more):
        return {
            "PATH": f"{self.tools}:{os.environ['PATH']}",
            "FP16BENCH": self.program,
            "NIGHTLY_STORE": str(self.store),
            "NIGHTLY_NAME": name,
            "NIGHTLY_CASES": "--gemm 8x8x8 --gemm 9x9x9",
            "NIGHTLY_OPTIONS": OPTIONS,
            "NIGHTLY_THRESHOLD": "1000000",  # speed is not what is tested
            "NIGHTLY_PUBLISH": f"published/{name}",
            **more,
        }

    def night(self, name, code=0, command=GITLAB, **more):
        done = subprocess.run(
            ["bash", "-e", "-c", command],
            cwd=self.folder,
            env={**os.environ, **self.settings(name, **more)},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, code, done.stderr + done.stdout)
        return done

    def seed(self, name="1", **more):
        return self.night(name, NIGHTLY_ACCEPT="true", **more)

    def by_hand(self, out, *more):
        cases = ("--gemm", "8x8x8", "--gemm", "9x9x9")
        out = self.store / out
        await_next_second()
        self.call(*cases, *OPTIONS.split(), *more, "--no-report", "--out", out)
        await_next_second()
        return out

    def published(self, night, name="summary.md"):
        return (self.folder / "published" / night / name).read_text()

    def baseline(self):
        return sorted(path.name for path in self.store.glob("baseline/[!.]*"))

    def shapes_in(self, night):
        shards = self.store.glob(f"{night}/*/results.csv")
        return sorted(row["shape"] for path in shards for row in self.rows_in(path.parent))

    def runs_of(self, night):
        paths = self.store.glob(f"nights/{night}/**/results.csv")
        return {self.rows_in(path.parent)[0]["run_id"] for path in paths}

    def improve_errors(self, runs="[!.]*/*", shape=""):
        paths = list(self.store.glob(f"baseline/{runs}/results.csv"))
        self.assertTrue(paths)
        for path in paths:
            rows = self.rows_in(path.parent)
            for row in rows:
                if row["shape"].startswith(shape):
                    row["error"] = float(row["error"]) / 100
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows(rows)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Verdicts(NightlyTest):
    def test_seeding_passing_failing_and_accepting(self):
        self.seed(code=1, FAULT="nan")
        self.assertIn("Shard 1 has a failed row", self.published("1"))
        self.assertIn("wrong", self.published("1", "report.html"))
        self.assertEqual(self.baseline(), [])

        self.seed("2", NIGHTLY_SHARDS="3")
        self.assertIn("begins the baseline", self.published("2"))
        reports = re.findall(r"(?m)^Report: +(.*)$", self.night("3").stderr)
        self.assertEqual([os.path.isfile(path) for path in reports], [True, True])
        self.assertIn("passed already", self.night("3").stderr)
        self.assertIn("<testsuite", self.published("3", "compare.xml"))
        self.assertEqual(self.baseline(), ["2", "3"])

        self.improve_errors()
        self.night("4", code=1)
        self.assertRegex(self.published("4"), r"(?s)Failed.*8x8x8")
        self.assertIn("<failure", self.published("4", "compare.xml"))
        self.assertIn("8x8x8", self.published("4", "trend/report.html"))
        self.assertEqual(self.baseline(), ["2", "3"])

        self.seed("4", command=f"env -u NIGHTLY_CASES -u NIGHTLY_OPTIONS {JUDGE}")
        self.assertEqual(self.baseline(), ["4"])
        self.assertIn("passed already", self.night("4").stderr)
        self.night("5", NIGHTLY_KEEP="1")
        self.assertEqual(self.baseline(), ["5"])
        self.assertEqual(len(list(self.store.glob("nights/*/shards/1/results.csv"))), 5)

        self.seed("3")
        self.assertEqual(self.baseline(), ["3"])
        self.assertFalse((self.folder / "published/3/compare.xml").exists())

    def test_no_baseline_is_begun_unasked(self):
        self.script("tools/sbatch", "touch submitted")
        self.script("tools/squeue", "")
        submit = "scripts/scheduled/slurm-submit"
        for command in (GITLAB, GITHUB_MEASURE, JUDGE, submit):
            done = self.night("1", code=1, command=command)
            self.assertIn("NIGHTLY_ACCEPT=true", done.stderr)
            self.assertRegex(self.published("1"), "Failed.*NIGHTLY_ACCEPT=true")
        self.assertFalse(self.store.exists() or (self.folder / "submitted").exists())

        self.seed()
        shutil.rmtree(self.store / "baseline/1")
        (self.store / "baseline/notes").mkdir()
        for name in "12":
            self.night(name, code=1)
            self.assertEqual(len(self.published(name).splitlines()), 3)
        self.assertFalse((self.folder / "published/1/report.html").exists())
        self.assertFalse((self.store / "nights/2").exists())
        self.seed()
        self.assertEqual(self.baseline(), ["1", "notes"])

    def test_a_check_changes_nothing(self):
        check = f"{GITLAB} check"
        self.night("1", code=1, command=check)
        self.assertFalse(self.store.exists() or (self.folder / "published").exists())
        site = {"NIGHTLY_PUBLISH": "published/1", "command": check}
        self.seed()
        before = contents(self.folder)
        self.night("2", **site)
        self.night("2", code=2, NIGHTLY_KEEP="all", **site)
        self.night("2", code=1, NIGHTLY_STORE="unmounted", **site)
        self.assertEqual(contents(self.folder), before)

    def test_slurm_s_tasks_do_not_inherit_scrontab_s_restarts(self):
        self.script("tools/sbatch", 'echo "${SLURM_RESTART_COUNT:-none}" >> restarts')
        self.script("tools/squeue", "")
        self.seed(command="scripts/scheduled/slurm-submit", SLURM_RESTART_COUNT="12")
        self.assertEqual((self.folder / "restarts").read_text().split(), ["none", "none"])

    def test_a_creep_does_not_carry_the_baseline_along(self):
        self.seed()
        first = self.store / "baseline/.first"
        for name in "234":
            shutil.copytree(first / "1", first / name)
        self.night("5")
        self.night("6", NIGHTLY_KEEP="1")
        self.assertEqual(sorted(path.name for path in first.iterdir()), list("12345"))
        self.improve_errors(".first/*/*")
        self.night("7", code=1)
        self.assertRegex(self.published("7"), r"(?s)has drifted.*less accurate.*8x8x8")
        self.assertIn("<failure", self.published("7", "drift/compare.xml"))
        self.assertEqual(self.baseline(), ["6"])

    def test_added_cases_join_and_removed_ones_stay_until_a_new_baseline(self):
        def suite(*sizes):
            self.write("s.ini", "".join(f"[is {n}]\ngemm = {n}x{n}x{n}\n" for n in sizes))
            return {"NIGHTLY_CASES": "--suite s.ini --gemm 5x5x5", "NIGHTLY_SHARDS": "2"}

        self.seed(**suite(8, 9))
        self.night("2", **suite(7, 8, 9))
        self.night("3", **suite(7, 8))
        for name in "23":
            self.assertEqual(
                self.shapes_in(f"baseline/{name}"), ["5x5x5", "7x7x7", "8x8x8", "9x9x9"]
            )

        self.improve_errors(".first*/*/*", shape="7x7x7")
        self.night("4", code=1, **suite(7, 8))
        self.assertRegex(self.published("4"), r"(?s)has drifted.*less accurate.*7x7x7")
        self.seed("4", **suite(7, 8))
        self.night("5", **suite(7, 8))
        self.assertEqual(len(self.shapes_in("baseline/5")), 3)

    def test_a_night_keeps_its_split_and_every_line_of_its_cases(self):
        lines = {"NIGHTLY_CASES": "--gemm 8x8x8\n--gemm 9x9x9\n"}
        self.seed(command=GITHUB_MEASURE, NIGHTLY_SHARDS="2", **lines)
        self.assertIn("begun with", self.seed(code=2, NIGHTLY_SHARDS="3", **lines).stderr)
        self.seed(**lines)
        self.assertEqual(len(self.shapes_in("baseline/1")), 2)

    def test_later_nights_check_a_network_s_layers_too(self):
        parts = ([node("MatMul", "x w", "y")], [value("x", ["n", 4])], [tensor("w", [4, 4])])
        self.write("net.onnx", model(*parts))
        cases = {"NIGHTLY_CASES": "--model net.onnx --batch=2 --seed 3 --cache=cold"}
        self.seed(**cases)
        self.night("2", **cases)
        self.assertEqual(essence(self.store / "baseline/1/1"), essence(self.store / "baseline/2/1"))
        self.assertIn("on weights", self.published("2"))

    def test_shards_that_all_measure_nothing_fail_the_night(self):
        self.seed(code=1, NIGHTLY_CASES="--qr 9000000x9000000", NIGHTLY_SHARDS="2")
        self.assertIn("Nothing was measured", self.published("1"))
        self.assertEqual(self.baseline(), [])

    def test_the_workflow_s_second_job_finishes_what_a_pre_empted_first_began(self):
        hang = self.settings("1", NIGHTLY_ACCEPT="true", FAULT="hang-timing", FAULT_SHAPE="9x9x9")
        process = self.start("bash", "-e", "-c", GITHUB_MEASURE, env=hang)
        self.read_until(process, "[2/2]")
        process.terminate()
        self.assertEqual(process.wait(timeout=60), 143)
        self.assertIn("Not judged", self.published("1"))
        self.assertIn("after 1 row", self.seed(command=GITHUB_JUDGE).stderr)
        self.assertEqual(len(self.shapes_in("baseline/1")), 2)

    def test_a_device_that_has_gone_fails_the_night(self):
        self.seed(code=1, NIGHTLY_OPTIONS="--backend broken")
        self.assertIn("lacks a device", self.published("1"))
        self.assertEqual(self.baseline(), [])

    def test_bad_settings_are_refused_on_a_night_that_has_passed_too(self):
        self.seed()
        before = contents(self.store)
        bad = [("STORE", ""), ("SHARDS", "0"), ("ACCEPT", "yes"), ("NAME", "../x")]
        bad += [("THRESHOLD", "ten"), ("DRIFT", "-1"), ("TRESHOLD", "5"), ("KEEP", "all")]
        bad += [("CASES", text) for text in ("--suite absent", "--gemm 8x8", " ", "--shapes -")]
        owned = ("--out x", "-shard=1/2", "--Dry_Run", "--version", "-h", "--thread 2")
        for name, text in bad + [("OPTIONS", text) for text in owned]:
            done = self.night("1", code=2, **{f"NIGHTLY_{name}": text})
            self.assertIn(f"NIGHTLY_{name}", done.stderr)
            self.assertIn("Failed", self.published("1"))
        self.assertIn("NIGHTLY_PUBLISH", self.night("1", 2, NIGHTLY_PUBLISH="/dev/null").stderr)
        self.assertIn("no program", self.night("1", code=2, FP16BENCH="./absent").stderr)
        self.assertIn("shard's number", self.night("1", 2, f"{GITLAB} measure 2").stderr)
        self.assertEqual(contents(self.store), before)

    def test_a_source_tree_s_program_finds_what_set_up_unpacked(self):
        tree = self.folder / "tree"
        shutil.copytree(ROOT / "scripts", tree / "scripts")
        (tree / "build/deps/tools/bin").mkdir(parents=True)
        self.script("tree/build/fp16bench", f'echo $PATH >&2; exec "{FAULTY}" "$@"')
        done = self.seed(command=f"tree/{GITLAB} measure 1", FP16BENCH="")
        self.assertIn("tree/build/deps/tools/bin", done.stderr)


class SecondCalls(NightlyTest):
    def setUp(self):
        super().setUp()
        shutil.copy(self.program, self.folder / "built")
        self.wrapper = self.script("wrapper", 'cd "$(dirname "$0")/tools" && ../built "$@"')

    def settings(self, name, **more):
        return super().settings(name, **{"FP16BENCH": self.wrapper, **more})

    def rebuild(self):
        with (self.folder / "built").open("ab") as file:
            file.write(b"other bytes, and the same version")

    def test_another_program_is_measured_and_judged_anew(self):
        self.seed()
        self.night("2")
        self.rebuild()
        self.night("2", code=1, command=JUDGE)
        self.night("2")
        self.assertIn("passed already", self.night("2").stderr)
        self.assertEqual(len(self.runs_of("2")), 2)

        self.script("wrapper", 'FAULT=nan exec ./built "$@"')
        self.night("2", code=1)
        self.assertNotIn("Passed", self.published("2"))
        self.assertEqual(len(self.runs_of("2")), 3)
        self.assertEqual(self.baseline(), ["1", "2"])

    def test_so_are_other_cases_options_and_thresholds(self):
        outer = self.write("outer.ini", "suite = inner.ini ; all of it\n")
        self.write("inner.ini", "gemm = 8x8x8\n")
        settings = {"NIGHTLY_CASES": f"--suite={outer}"}
        self.seed(**settings)
        self.night("2", **settings)
        self.write("inner.ini", "gemm = 8x8x8\ncache = cold\n")
        self.night("2", **settings)
        for change in ({"NIGHTLY_OPTIONS": f"{OPTIONS} --timeout 500"}, {"NIGHTLY_DRIFT": "99999"}):
            settings.update(change)
            self.night("2", **settings)
        self.assertEqual(len(self.runs_of("2")), 4)
        self.assertEqual(len(self.shapes_in("baseline/2")), 2)

    def test_another_program_is_judged_by_the_night_that_began_the_baseline(self):
        self.seed()
        self.rebuild()
        self.night("1")
        self.assertIn("no regression", self.published("1"))
        self.improve_errors(".first/1/*")
        self.rebuild()
        self.night("1", code=1)
        self.assertEqual(len(self.runs_of("1")), 3)

    def test_the_judge_may_be_a_rebuild_but_the_shards_are_of_one_program(self):
        self.seed()
        self.night("2", command=GITHUB_MEASURE)
        self.night("3", command=GITHUB_MEASURE, NIGHTLY_SHARDS="2")
        self.rebuild()
        self.night("3", command=f"{GITLAB} measure 2")
        self.assertIn("another program", self.night("3", code=1, command=JUDGE).stderr)
        self.night("2", code=1, command=JUDGE, NIGHTLY_CASES="--gemm 7x7x7")
        self.night("2", command=JUDGE)
        self.assertIn("passed already", self.night("2", command=JUDGE).stderr)
        self.assertEqual(len(self.runs_of("2")), 1)


class ForeignFiles(NightlyTest):
    def assert_kept(self, files):
        self.assertEqual({path: path.read_bytes() for path in files}, files)

    def test_a_linked_baseline_made_by_hand_is_judged_by_and_kept(self):
        self.by_hand("../mine/first")
        self.by_hand("../mine/2", "--like", self.folder / "mine")
        self.write("mine/notes.txt", "why")
        (self.store / "baseline").symlink_to(self.folder / "mine")
        self.night("1")
        self.write("mine/1/remark.txt", "a noisy night")
        self.night("2", NIGHTLY_KEEP="1")
        self.assertIn("<testsuite", self.published("2", "compare.xml"))
        self.assertEqual(self.baseline(), ["1", "2", "2+", "first", "notes.txt"])
        self.assertEqual(os.listdir(self.folder / "mine/1"), ["remark.txt"])

        self.improve_errors("[2f]*")
        self.night("3", code=1)
        self.assertIn("has drifted", self.published("3"))

        mine = self.folder / "mine"
        theirs = {**contents(mine / "first"), **contents(mine / "2"), **contents(mine / "1")}
        other = {"NIGHTLY_CASES": "--gemm 7x7x7", "NIGHTLY_KEEP": "1"}
        self.seed("3", **other)
        self.night("4", **other)
        self.assertEqual(len(self.shapes_in("baseline/4")), 1)
        self.assertEqual(self.baseline(), ["1", "2", "4", "first", "notes.txt"])
        self.assert_kept(theirs)

    def test_a_run_made_by_hand_may_have_cases_that_no_night_runs(self):
        mine = self.by_hand("baseline/mine", "--gemm", "7x7x7") / "results.csv"
        mine.write_text(re.sub(r",\d{4}(-\d\d-\d\dT)", r",2020\1", mine.read_text()))
        self.by_hand("baseline/later")
        self.night("1")
        self.assertEqual(self.shapes_in("baseline/1"), ["8x8x8", "9x9x9"])
        shutil.rmtree(self.store / "baseline/later")
        self.night("2")
        self.assertRegex(self.published("2"), r"(?s)no longer run.*Passed")
        self.assertNotIn("<failure", self.published("2", "drift/compare.xml"))
        self.improve_errors("mine", shape="8x8x8")
        self.night("3", code=1)
        self.assertRegex(self.published("3"), r"(?s)has drifted.*less accurate.*8x8x8")

    def test_nights_join_a_baseline_that_is_one_run_s_folder(self):
        theirs = contents(self.by_hand("baseline"))
        more = {"NIGHTLY_CASES": "--gemm 7x7x7", "NIGHTLY_KEEP": "1"}
        self.night("1", **more)
        self.improve_errors("1/*", shape="7x7x7")
        self.night("2", code=1, **more)
        self.assertIn("comparison with the baseline failed", self.published("2"))
        self.assert_kept(theirs)

    def store_as_0_2_0_did(self, name, outcome):
        night = self.by_hand(f"nights/{name}/shards/1", "--shard", "1/1").parents[1]
        for later in ("speedups.csv", "summary.json", "fp16bench.files"):
            (night / "shards/1" / later).unlink()
        for folder in ("baseline", "baseline/.first"):
            shutil.copytree(night / "shards", self.store / folder / name)
        shutil.copytree(night / "shards", night / "published/shards")
        (night / "status").mkdir()
        for path, text in {
            outcome: "",
            "status/count": "1\n",
            "status/1": "0\n",
            "published/compare.xml": "passed",
            "published/summary.md": f"# fp16bench, night {name}\n\n- **Passed.**\n",
        }.items():
            (night / path).write_text(text)
        os.utime(night / outcome, (0, 1000 - ord(name)))
        return night

    def test_a_store_of_0_2_0_goes_on_and_is_pruned(self):
        self.store_as_0_2_0_did("c", "seeded")
        self.store_as_0_2_0_did("b", "joined")
        night = self.store_as_0_2_0_did("a", "joined")
        shutil.copytree(night / "published", self.folder / "public")
        shutil.copytree(night / "shards", self.store / "baseline/golden")
        done = self.night("d", NIGHTLY_KEEP="2", NIGHTLY_PUBLISH="public")
        self.assertNotIn("cmp:", done.stderr)
        self.assertEqual(self.baseline(), ["a", "d", "golden"])
        self.assertFalse((self.folder / "public/shards").exists())
        self.night("a", NIGHTLY_KEEP="1")
        self.assertEqual(self.baseline(), ["a", "golden"])
        self.assertEqual(len(self.runs_of("a")), 2)

    def test_what_0_2_0_published_goes_only_if_the_store_vouches_for_it(self):
        public = self.folder / "public"
        shutil.copytree(self.store_as_0_2_0_did("a", "seeded") / "published", public)
        self.write("public/report.md", "mine")
        before = contents(public)
        del before[public / "summary.md"]
        self.night("b", code=1, NIGHTLY_STORE="unmounted", NIGHTLY_PUBLISH="public")
        self.assert_kept(before)
        self.assertIn("report.md", self.night("b", code=2, NIGHTLY_PUBLISH="public").stderr)
        self.assertEqual(sorted(os.listdir(public)), ["report.md", "summary.md"])

    def test_publishing_overwrites_nothing_of_theirs(self):
        site = {"NIGHTLY_PUBLISH": "site"}
        parts = ("plots/summary.svg", "tables/device1-speed.tex", "trend/plots/trend-1.gp")
        for name in ("summary.md", "report.tex", "keep-fp32.txt", "drift", *parts):
            (self.folder / "site" / name).parent.mkdir(parents=True, exist_ok=True)
            theirs = self.write(f"site/{name}", "mine")
            self.assertIn(name, self.seed(code=2, **site).stderr)
            self.assertEqual(theirs.read_text(), "mine")
            theirs.unlink()
        self.assertFalse(self.store.exists())

        (self.tools / "gnuplot").unlink()
        self.write("site/plots/mine.svg", "mine")
        self.seed(**site)
        self.assertIn("fp16bench", (self.folder / "site/report.md").read_text())
        self.write("site/report.md", "mine")
        self.night("2", code=2, **site)
        left = {path.name: text for path, text in contents(self.folder / "site").items() if text}
        self.assertIn(b"Failed", left.pop("summary.md"))
        self.assertEqual(left, {"mine.svg": b"mine", "report.md": b"mine"})

    def test_no_csv_or_folder_is_published_and_reports_name_no_host(self):
        self.seed()
        for path in self.store.glob("baseline/**/results.csv"):
            path.write_text(path.read_text().replace(f",{socket.gethostname()},", ",private-host,"))
        self.night("2")
        for path, text in contents(self.folder / "published").items():
            self.assertNotIn(path.name, ("results.csv", "fp16bench.plan"))
            self.assertNotIn(bytes(self.folder), text, path)
            self.assertNotIn(b"private-host", text, path)
