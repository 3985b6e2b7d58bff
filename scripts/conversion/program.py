"""Runs `fp16bench convert`, and watches its time and memory."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from conversion.network import ROOT, Network

PROGRAM = os.environ.get("FP16BENCH", str(ROOT / "build/fp16bench"))


class Conversion(NamedTuple):
    failure: str = ""
    seconds: float = 0
    processor_seconds: float = 0
    peak_bytes: int = 0


def memory_of(pid: int) -> tuple[int, int]:
    """What a process and its descendants hold now, and the most that any one of them has held."""
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        sizes = {key: int(kb) * 1024 for key, kb in re.findall(r"(Vm\w+):\s+(\d+)", status)}
        lists = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
        family = [memory_of(int(child)) for child in " ".join(lists).split()]
        now, most = zip((sizes.get("VmRSS", 0), sizes.get("VmHWM", 0)), *family)
        return sum(now), max(most)
    return 0, 0


def converted_file(network: Network, out: Path, to: str = "fp16") -> Path:
    return out / f"{network.name}.{to}.onnx"


def convert(network: Network, out: Path, *options: str) -> Conversion:
    files = ["--model", str(network.file), "--sample", str(network.calibration), "--out", str(out)]
    start, used, peak = time.monotonic(), sum(os.times()[2:4]), 0
    with tempfile.TemporaryFile("w+") as messages:
        command = [PROGRAM, "convert", *files, *options]
        with subprocess.Popen(command, stdout=messages, stderr=messages) as process:
            while process.poll() is None:
                peak = max(peak, *memory_of(process.pid))
                time.sleep(0.01)
        seconds = time.monotonic() - start
        messages.seek(0)
        last_line = (messages.read().strip().splitlines() or ["no message"])[-1]
    failure = f"exit {process.returncode}: {last_line}" if process.returncode else ""
    return Conversion(failure, seconds, sum(os.times()[2:4]) - used, peak)
