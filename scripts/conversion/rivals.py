"""Other converters, each used as its own documentation advises. This runs beside PyTorch.

Each line of standard input is a job in JSON: a converter, a network's folder and the file to write.
Each line of output answers one. With no jobs, `--versions` prints what is installed.
"""

from __future__ import annotations

import importlib
import importlib.metadata
import json
import os
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, Callable, NamedTuple, Sequence

import numpy as np
import onnx

from conversion.network import TOLERANCE, Network, first_line, sample_files


def with_onnxruntime(module: Any, network: Network, out: Path) -> None:
    model = module.OnnxModel(onnx.load(network.file))
    model.convert_float_to_float16(keep_io_types=True)
    model.save_model_to_file(str(out))


def with_common(module: Any, network: Network, out: Path) -> None:
    onnx.save(module.convert_float_to_float16(onnx.load(network.file), keep_io_types=True), out)


def with_common_search(module: Any, network: Network, out: Path) -> None:
    """It takes one sample, and tries its candidates in ONNX Runtime."""

    def holds(wanted: Sequence[np.ndarray], got: Sequence[np.ndarray]) -> bool:
        norm = np.linalg.norm
        return all(norm(a - b) <= TOLERANCE * norm(a) for a, b in zip(wanted, got))

    sample = dict(np.load(sample_files(network.calibration)[0]))
    model = onnx.load(network.file)
    onnx.save(module.auto_convert_mixed_precision(model, sample, holds, keep_io_types=True), out)


def with_autocast(module: Any, network: Network, out: Path) -> None:
    model = module.convert_to_mixed_precision(
        str(network.file), keep_io_types=True, calibration_data=str(network.calibration)
    )
    onnx.save(model, out)


class Rival(NamedTuple):
    package: str
    module: str
    convert: Callable[[Any, Network, Path], None]


RIVALS = {
    "onnxruntime": Rival("onnxruntime", "onnxruntime.transformers.onnx_model", with_onnxruntime),
    "common": Rival("onnxconverter-common", "onnxconverter_common.float16", with_common),
    "common-auto": Rival(
        "onnxconverter-common", "onnxconverter_common.auto_mixed_precision", with_common_search
    ),
    "autocast": Rival("nvidia-modelopt", "modelopt.onnx.autocast", with_autocast),
}


def limit_processor_time(network: Network) -> None:
    """One converter's search never ends on some graphs."""
    seconds = 10 + network.file.stat().st_size // 4_000_000

    def give_up(*_: object) -> None:
        raise TimeoutError(f"still at work after {seconds} s of processor time")

    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, seconds)


def timed(name: str, folder: str, out: str) -> dict[str, Any]:
    rival, network = RIVALS[name], Network(Path(folder))
    os.chdir(Path(out).parent)  # some leave files in the current folder
    limit_processor_time(network)
    start, used = time.monotonic(), time.process_time()
    try:
        rival.convert(sys.modules[rival.module], network, Path(out))
    except Exception as error:
        return {"failure": first_line(error)}
    return {"seconds": time.monotonic() - start, "processor_seconds": time.process_time() - used}


def answer(name: str, folder: str, out: str) -> dict[str, Any]:
    """The time leaves out imports. Each job has a process of its own, which may crash."""
    try:
        importlib.import_module(RIVALS[name].module)
        with ProcessPoolExecutor(1, get_context("fork")) as apart:
            return apart.submit(timed, name, folder, out).result()
    except Exception as error:
        return {"failure": first_line(error)}


def main() -> None:
    if sys.argv[1:] == ["--versions"]:
        packages = sorted({"onnx", *(rival.package for rival in RIVALS.values())})
        print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages))
        return
    # The converters print as they work, and one of them by the gigabyte.
    with os.fdopen(os.dup(1), "w") as answers, open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
        for line in sys.stdin:
            print(json.dumps(answer(*json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
