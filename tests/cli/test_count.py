"""tests/count, which gives scripts/test its closing line."""

import os
import subprocess
import sys

from support import ROOT, ProgramTest

MIXED = """
import unittest

class Mixed(unittest.TestCase):
    def test_passes(self):
        pass

    def test_skips(self):
        self.skipTest("no data")

    def test_fails_thrice(self):
        for i in range(3):
            with self.subTest(i):
                self.fail()

class WithoutARuntime(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("no runtime")

    def test_one(self):
        pass

    def test_two(self):
        pass
"""


class Count(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "outcomes").mkdir()

    def count(self, *arguments):
        return subprocess.run(
            [sys.executable, "-B", ROOT / "tests/count", *arguments],
            env={**os.environ, "FP16BENCH_OUTCOMES": str(self.folder / "outcomes")},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def python(self, text):
        return self.count(self.write("test_sample.py", text)).returncode

    def cmocka(self, *lines, then="true"):
        script = "".join(f"echo '{line}'\n" for line in lines) + then
        return self.count("sh", self.write("test_sample", script)).returncode

    def assert_total(self, passed, failed, skipped):
        done = self.count("--total")
        line = f"tests: {passed} passed, {failed} failed, {skipped} skipped\n"
        self.assertEqual((done.stdout, done.returncode), (line, min(failed, 1)))

    def test_each_python_test_counts_once(self):
        self.assertEqual(self.python(MIXED), 1)
        self.assert_total(1, 1, 3)

    def test_python_that_crashes(self):
        self.assertNotEqual(self.python("import os\nos.kill(os.getpid(), 9)"), 0)
        self.assert_total(0, 1, 0)

    def test_a_file_with_no_test(self):
        self.assertEqual(self.python(""), 1)
        self.assert_total(0, 1, 0)

    def test_a_second_build_adds_no_test_but_can_fail_one(self):
        passes = ("[ RUN      ] a", "[       OK ] a")
        skips = ("[ RUN      ] b", "[  SKIPPED ] b", "[  SKIPPED ] 1 test(s), listed below:")
        for _ in range(2):
            self.assertEqual(self.cmocka(*passes, *skips), 0)
        self.assert_total(1, 0, 1)
        self.assertEqual(self.cmocka(passes[0], then="kill -KILL $$"), 1)
        self.assert_total(0, 1, 1)

    def test_a_program_that_fails_after_its_tests(self):
        self.assertEqual(self.cmocka("[ RUN      ] a", "[       OK ] a", then="exit 23"), 1)
        self.assert_total(1, 1, 0)
