"""Runs the example of docs/results.md as it stands. tests/slow/numpy gives it pandas."""

import re
import subprocess
import sys

from support import ROOT, ProgramTest


class Example(ProgramTest):
    def test_it_prints_the_speedups_and_the_advice(self):
        page = (ROOT / "docs/results.md").read_text("utf-8")
        command, code = re.search(r"```sh\n([^`]*)```\s+```python\n([^`]*)```", page).groups()
        self.assertLessEqual(len(code.splitlines()), 10)
        self.call(*command.split()[1:])
        done = subprocess.run(
            [sys.executable, "-c", code],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertRegex(done.stdout, r"v100 +tensor-acc32 .* [5-7]\.\d+\n")
        self.assertRegex(done.stdout, r"p100 +compute +fp16 ")
