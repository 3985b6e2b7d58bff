"""scripts/scheduled/nightly, called as the GitHub workflow and the GitLab job call it."""

import csv
import os
import re
import shutil
import subprocess
from pathlib import Path

from onnx_writer import model, node, tensor, value
from resuming import BackgroundTest, essence
from support import FAULTY

ROOT = Path(__file__).resolve().parents[2]
SCHEDULED = ROOT / "scripts" / "scheduled"


def commands_in(name):
    """Those of a scheduler's file that call the script, to be run from the project's folder."""
    pattern = r"(?m)^ *(?:run:|-) ((?:exec )?scripts/scheduled/nightly.*)$"
    return re.findall(pattern, (SCHEDULED / name).read_text())


GITHUB_MEASURE, GITHUB_JUDGE = commands_in("github-workflow.yml")
(GITLAB,) = commands_in("gitlab-ci.yml")


class Nightly(BackgroundTest):
    def setUp(self):
        super().setUp()
        (self.folder / "scripts").symlink_to(ROOT / "scripts")
        self.store = self.folder / "the store"

    def settings(self, name, **more):
        return {
            "FP16BENCH": FAULTY,
            "NIGHTLY_STORE": str(self.store),
            "NIGHTLY_NAME": name,
            "NIGHTLY_CASES": "--gemm 8x8x8 --gemm 9x9x9",
            "NIGHTLY_OPTIONS": "--backend cpu --impl faulty --precision fp16 --max-time 0",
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

    def published(self, night, name="summary.md"):
        return (self.folder / "published" / night / name).read_text()

    def baseline(self):
        return sorted(path.name for path in self.store.glob("baseline/[!.]*"))

    def improve_the_baseline_s_errors(self, nights="[!.]*"):
        for path in self.store.glob(f"baseline/{nights}/*/results.csv"):
            rows = self.rows_in(path.parent)
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, rows[0])
                writer.writeheader()
                writer.writerows({**row, "error": float(row["error"]) / 100} for row in rows)

    def test_seeding_passing_failing_and_accepting(self):
        self.night("1", code=1, FAULT="nan")
        self.assertIn("Shard 1 has a failed row", self.published("1"))
        self.assertIn("wrong", self.published("1", "report.html"))
        self.assertEqual(self.baseline(), [])

        self.night("2", NIGHTLY_SHARDS="3")
        self.assertIn("begins the baseline", self.published("2"))
        self.night("3", NIGHTLY_CASES="--gemm unread")
        self.assertIn("<testsuite", self.published("3", "compare.xml"))
        self.assertIn("passed already", self.night("3").stderr)
        self.assertEqual(self.baseline(), ["2", "3"])

        self.improve_the_baseline_s_errors()
        self.night("4", code=1)
        self.assertRegex(self.published("4"), r"(?s)Failed.*8x8x8")
        self.assertIn("<failure", self.published("4", "compare.xml"))
        self.assertIn("8x8x8", self.published("4", "trend/report.html"))
        self.assertEqual(self.baseline(), ["2", "3"])

        self.night("4", NIGHTLY_ACCEPT="true")
        self.assertEqual(self.baseline(), ["4"])
        self.night("5", NIGHTLY_KEEP="1")
        self.assertEqual(self.baseline(), ["5"])
        self.assertEqual(len(list(self.store.glob("nights/*/shards/1/results.csv"))), 5)

        self.assertIn("passed already", self.night("3").stderr)
        self.assertEqual(self.baseline(), ["5"])
        self.night("3", NIGHTLY_ACCEPT="true")
        self.assertEqual(self.baseline(), ["3"])
        self.assertFalse((self.folder / "published/3/compare.xml").exists())

    def test_a_creep_does_not_carry_the_baseline_along(self):
        self.night("1")
        first = self.store / "baseline/.first"
        for name in "234":
            shutil.copytree(first / "1", first / name)
        self.night("5")
        self.night("6", NIGHTLY_KEEP="1")
        self.assertEqual(sorted(path.name for path in first.iterdir()), list("12345"))
        self.improve_the_baseline_s_errors(".first/*")
        self.night("7", code=1)
        self.assertRegex(self.published("7"), r"(?s)has drifted.*less accurate.*8x8x8")
        self.assertIn("<failure", self.published("7", "drift/compare.xml"))
        self.assertEqual(self.baseline(), ["6"])

    def test_a_night_keeps_its_split_and_every_line_of_its_cases(self):
        lines = {"NIGHTLY_CASES": "--gemm 8x8x8\n--gemm 9x9x9\n"}
        self.night("1", command=GITHUB_MEASURE, NIGHTLY_SHARDS="2", **lines)
        self.assertIn("begun with", self.night("1", code=2, NIGHTLY_SHARDS="3", **lines).stderr)
        self.night("1", **lines)
        self.assertEqual(len(essence(*self.store.glob("baseline/1/*"))), 2)

    def test_later_nights_check_a_network_s_layers_too(self):
        parts = ([node("MatMul", "x w", "y")], [value("x", ["n", 4])], [tensor("w", [4, 4])])
        self.write("net.onnx", model(*parts))
        for name in "12":
            self.night(name, NIGHTLY_CASES="--model net.onnx --batch=2 --seed 3 --cache=cold")
        self.assertEqual(essence(self.store / "baseline/1/1"), essence(self.store / "baseline/2/1"))
        self.assertIn("on weights", self.published("2"))

    def test_shards_that_all_measure_nothing_fail_the_night(self):
        self.night("1", code=1, NIGHTLY_CASES="--qr 9000000x9000000", NIGHTLY_SHARDS="2")
        self.assertIn("Nothing was measured", self.published("1"))
        self.assertEqual(self.baseline(), [])

    def test_the_workflow_s_second_job_finishes_what_a_pre_empted_first_began(self):
        hang = self.settings("1", FAULT="hang-timing", FAULT_SHAPE="9x9x9")
        process = self.start("bash", "-e", "-c", GITHUB_MEASURE, env=hang)
        self.read_until(process, "[2/2]")
        process.terminate()
        self.assertEqual(process.wait(timeout=60), 143)
        self.assertIn("after 1 row", self.night("1", command=GITHUB_JUDGE).stderr)
        self.assertEqual(len(essence(self.store / "baseline/1/1")), 2)

    def test_a_device_that_has_gone_fails_the_night(self):
        self.night("1", code=1, NIGHTLY_OPTIONS="--backend broken", NIGHTLY_ACCEPT="true")
        self.assertIn("lacks a device", self.published("1"))
        self.assertEqual(self.baseline(), [])

    def test_bad_settings(self):
        bad = {"STORE": "", "NAME": "../x", "SHARDS": "0", "ACCEPT": "yes"}
        for name, text in {**bad, "THRESHOLD": "ten", "DRIFT": "-1"}.items():
            done = self.night("1", code=2, **{f"NIGHTLY_{name}": text})
            self.assertIn(f"NIGHTLY_{name}", done.stderr)
        self.assertIn("no program", self.night("1", code=2, FP16BENCH="./absent").stderr)
        self.assertFalse(self.store.exists())

    def test_a_source_tree_s_program_finds_what_set_up_unpacked(self):
        tree = self.folder / "tree"
        shutil.copytree(ROOT / "scripts", tree / "scripts")
        (tree / "build/deps/tools/bin").mkdir(parents=True)
        program = self.write("tree/build/fp16bench", f'#!/bin/sh\necho $PATH; exec "{FAULTY}" "$@"')
        program.chmod(0o755)
        done = self.night("1", command=f"tree/{GITLAB} measure 1", FP16BENCH="")
        self.assertIn("tree/build/deps/tools/bin", done.stdout)
