"""What set-up takes for a need that is met."""

import shutil
import subprocess

from support import ROOT, ProgramTest


class Protobuf(ProgramTest):
    def is_met_by(self, *programs):
        lines = (ROOT / "scripts/lib/needs.txt").read_text().splitlines()
        (probe,) = (line.split("|")[2] for line in lines if "| protoc-c " in line)
        folder = self.folder / "-".join(programs)
        folder.mkdir()
        for name in programs:
            (folder / name).touch(0o755)
        script = f'source scripts/lib/common.sh; source scripts/lib/probes.sh; PATH="$1"; {probe}'
        command = [shutil.which("bash"), "-c", script, "probe", folder]
        return subprocess.run(command, cwd=ROOT, check=False).returncode == 0

    def test_its_own_compiler_or_a_plug_in_with_protoc(self):
        self.assertTrue(self.is_met_by("protoc-c"))
        self.assertTrue(self.is_met_by("protoc", "protoc-gen-c"))
        self.assertFalse(self.is_met_by("protoc-gen-c"))
        self.assertFalse(self.is_met_by("protoc"))
