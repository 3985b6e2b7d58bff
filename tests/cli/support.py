"""What the end-to-end tests share: running the program in a scratch folder, and reading rows."""

import atexit
import csv
import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["FP16BENCH"]
FAULTY = os.environ["FP16BENCH_FAULTY"]
BUILD = Path(os.environ["FP16BENCH_BUILD"])
ROOT = Path(__file__).resolve().parents[2]
# Shared by all builds: PoCL's compiler is slow, and several times slower under a sanitizer.
POCL_CACHE = str(ROOT / "build/tests/pocl-cache")
# Other people's networks and matrices, which are not ours to ship.
DATA = Path(os.environ.get("FP16BENCH_DATA") or ROOT.parent / "shared/data").resolve()

# Test files run side by side, and must not wait for each other's turn on a device.
LOCKS = tempfile.TemporaryDirectory()
atexit.register(LOCKS.cleanup)
os.environ["FP16BENCH_LOCK_DIR"] = LOCKS.name

# The fewest samples: these tests look at everything but speed.
BRIEF = ("--min-time", "0", "--max-time", "0")
CPU = ("--backend", "cpu", "--impl", "builtin")


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def messages(done):
    """The lines of standard error, without the one that every typed product brings."""
    return [line for line in done.stderr.splitlines() if "GEMM sizes are read" not in line]


class ProgramTest(unittest.TestCase):
    program = PROGRAM

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.runs = 0

    def call(self, *arguments, code=0, env=None, **options):
        """Runs the program and checks its exit code. `env` adds to the environment."""
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            check=False,
            **options,
        )
        self.assertEqual(done.returncode, code, done.stderr + done.stdout)
        # A worker's finding would otherwise pass unseen, or as the crash that a test expects.
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        return done

    def measure(self, *arguments, report=False, **options):
        """Runs briefly into a new folder. The result has `out`, and the CSV's `rows`."""
        self.runs += 1
        out = self.folder / f"out{self.runs}"
        extra = () if report else ("--no-report",)
        done = self.call(*BRIEF, *extra, "--out", out, *arguments, **options)
        done.out = out
        done.rows = self.rows_in(out) if (out / "results.csv").exists() else []
        return done

    def rows_in(self, out, name="results.csv"):
        return parse_csv((out / name).read_bytes().decode("utf-8"))

    def cases(self, *arguments, **options):
        return parse_csv(self.call("--dry-run", *arguments, **options).stdout)

    def assert_refused(self, arguments, *words):
        """Exit 2, one line with all the words, and nothing made."""
        before = sorted(self.folder.iterdir())
        done = self.call(*arguments, code=2)
        self.assertEqual(done.stdout, "")
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for word in words:
            self.assertIn(word, done.stderr)
        self.assertEqual(sorted(self.folder.iterdir()), before)

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return path
