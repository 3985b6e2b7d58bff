"""What the tests of the judge and of converted files share."""

import tempfile
import unittest
from pathlib import Path

from conversion import judge
from conversion.network import sample_files


class NetworkTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)


def reference_of(network):
    """On the samples that it is converted on, and on the others."""
    samples = sample_files(network.calibration) + sample_files(network.held_out)
    return judge.run_original(judge.files_of(network.file), samples)
