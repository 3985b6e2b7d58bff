"""For scripts/bench: starts scripts/conversion, which needs a Python environment of its own."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple, Tuple

SCRIPTS = Path(__file__).resolve().parents[1]
PYTHON = SCRIPTS.parent / "build/deps/onnx-python/bin/python"


class Conversion(NamedTuple):
    """`fp16bench convert` must do as well as any other converter on this network or set."""

    network: str


def judge_conversion(conversion: Conversion) -> Tuple[bool, str]:
    """Prints the tables. Returns whether the targets are met, and a line that says so."""
    if not PYTHON.exists():
        return False, "not measured: `scripts/setup --bench` installs what it needs"
    python = [str(SCRIPTS / "with-deps"), str(PYTHON)]
    command = [*python, "-m", "conversion.bench", conversion.network]
    environment = {**os.environ, "PYTHONPATH": str(SCRIPTS)}
    text = "not measured: it stopped with the error above"
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        for line in map(bytes.decode, process.stdout or ()):
            if line.startswith(" "):
                print(line, end="", flush=True)
            else:
                text = line.strip()
    return process.returncode == 0, text
