"""A network's folder: NAME.onnx, the samples to convert on, and others to judge on."""

from __future__ import annotations

from pathlib import Path
from typing import Dict, NamedTuple, Sequence

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
STORE = ROOT / "build/deps/conversion"
TOLERANCE = 0.01

Sample = Dict[str, np.ndarray]


class Network(NamedTuple):
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def file(self) -> Path:
        return self.folder / f"{self.name}.onnx"

    @property
    def calibration(self) -> Path:
        return self.folder / "calibration"

    @property
    def held_out(self) -> Path:
        return self.folder / "held-out"

    def write_samples(self, samples: Sequence[Sample]) -> None:
        """The first four are for converting, and the others for judging."""
        for folder, part in ((self.calibration, samples[:4]), (self.held_out, samples[4:])):
            folder.mkdir(parents=True, exist_ok=True)
            for number, sample in enumerate(part):
                np.savez(folder / f"{number:02}.npz", **sample)


def first_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:200]


def sample_files(path: Path) -> list[Path]:
    return sorted(path.glob("*.np[yz]")) if path.is_dir() else [path]


def read_sample(path: Path, first_input: str) -> Sample:
    return dict(np.load(path)) if path.suffix == ".npz" else {first_input: np.load(path)}


def magika_features(content: bytes) -> Sample:
    """The first and last 1,024 bytes inside any white space, with 256 for those that are absent."""
    first, last = content[:4096].lstrip()[:1024], content[-4096:].rstrip()[-1024:]
    padding = [256] * (2048 - len(first) - len(last))
    return {"bytes": np.array([[*first, *padding, *last]], np.int32)}
