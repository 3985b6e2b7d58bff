"""Puts the program into the wheel that hatchling builds."""

from __future__ import annotations

import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProgramHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        stage = Path(self.root, "build", "wheel", "stage")
        script = Path(self.root, "scripts", "stage-wheel")
        platform = subprocess.check_output([script, stage], text=True).strip()
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False
        build_data["shared_scripts"] = {str(stage / "bin" / "fp16bench"): "fp16bench"}
        # File by file, since hatchling leaves out a folder that git ignores.
        files = (path for path in (stage / "share").rglob("*") if path.is_file())
        build_data["shared_data"] = {str(path): str(path.relative_to(stage)) for path in files}
