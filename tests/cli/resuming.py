"""What the tests of resuming, shards and scheduled runs share."""

import os
import subprocess

from support import ProgramTest, parse_csv

# The key, and all that does not depend on the clock.
STEADY = """source backend device_id device impl workload shape label inputs scale seed operands
    network precision cache threads count status error error_inputs error_arithmetic error_max
    orthogonality"""
FILES = ("results.csv", "predicted.csv")


def all_rows(*folders):
    paths = [folder / name for folder in folders for name in FILES]
    return [row for path in paths if path.exists() for row in parse_csv(path.read_bytes().decode())]


def essence(*folders):
    """Keys and errors. It is a list, so that a row that comes twice shows."""
    return sorted([row[name] for name in STEADY.split()] for row in all_rows(*folders))


class BackgroundTest(ProgramTest):
    def start(self, *command, env=None, **options):
        """Starts a command in a process group of its own, with standard error on a pipe."""
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )
        self.addCleanup(process.stderr.close)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def read_until(self, process, words):
        for line in process.stderr:
            if words in line:
                return line
        self.fail(f"it ended without saying {words!r}")
