"""scripts/check-includes, on small made-up trees."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "check-includes"


def faults_of(includes):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "scripts").mkdir()
        script = shutil.copy(SCRIPT, root / "scripts")
        for name, included in includes.items():
            (root / "bench" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "bench" / name).write_text(f'#include "{included}"\n')
        done = subprocess.run([script], stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == bool(done.stderr), done
    return done.stderr


class Includes(unittest.TestCase):
    def test_downwards_is_allowed(self):
        self.assertEqual(faults_of({"cli/a.c": "core/b.h", "core/b.h": "none.h"}), "")

    def test_upwards_is_not(self):
        faults = faults_of({"core/a.c": "cli/b.h", "cli/b.h": "none.h"})
        self.assertIn("bench/core may not depend on bench/cli", faults)

    def test_a_circle_through_sources(self):
        tree = {"core/a.c": "core/b.h", "core/b.c": "core/a.h", "core/a.h": "x", "core/b.h": "x"}
        self.assertIn("in a circle: bench/core/a, bench/core/b", faults_of(tree))

    def test_a_crowded_folder(self):
        tree = {f"core/{i}.c": "core/a.h" for i in range(21)}
        self.assertIn("more than 20 sources", faults_of({**tree, "core/a.h": "x"}))
