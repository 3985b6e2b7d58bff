"""Runs a converted network in true half precision, and compares it with the fp32 original.

Exits 1 unless it is within the tolerance, passes ONNX's checker and loads in ONNX Runtime.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import NamedTuple, Sequence

import numpy as np
import onnx
import onnxruntime
from onnx.external_data_helper import ExternalDataInfo, uses_external_data
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from conversion import evaluator, outputs
from conversion.cache import cached
from conversion.network import TOLERANCE, Sample, first_line, read_sample, sample_files

SOURCES = [Path(__file__).with_name(f"{name}.py") for name in ("evaluator", "outputs", "judge")]
VERSIONS = ", ".join(f"{each.__name__} {each.__version__}" for each in (onnx, onnxruntime, np))


class Reference(NamedTuple):
    """What the fp32 original gives."""

    samples: list[Sample]
    expected: list[list[outputs.Expected]]
    file_bytes: int
    activation_bytes: int  # of every node's outputs, on the largest sample


class Judgement(NamedTuple):
    wrong: str  # why the outputs are wrong, if they are
    invalid: str  # why the checker or ONNX Runtime refuses the file, if one does
    has_run: bool = False
    difference: outputs.Difference = outputs.Difference()
    half_share: float = 0  # of the FLOPs of MatMul, Gemm, Conv and ConvTranspose
    size_share: float = 0

    @property
    def passed(self) -> bool:
        return not self.wrong and not self.invalid

    def __str__(self) -> str:
        ties = f"; ties in {self.difference.ties:,} of {self.difference.rows:,} rows"
        figures = (
            f"error {self.difference.error:.1e}{ties if self.difference.ties else ''}; "
            f"{self.half_share:.1%} of the FLOPs in half; {self.size_share:.2f} of the size"
        )
        parts = [f"WRONG: {self.wrong}" if self.wrong else "right"]
        parts += [figures] if self.has_run else []
        parts += [f"INVALID: {self.invalid}"] if self.invalid else []
        return "; ".join(parts)


def files_of(network: Path) -> list[Path]:
    """The file, and those that hold its weights."""
    tensors = onnx.load(network, load_external_data=False).graph.initializer
    names = {ExternalDataInfo(tensor).location for tensor in tensors if uses_external_data(tensor)}
    return [network, *(network.parent / name for name in sorted(names))]


def size_of(files: Sequence[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def run_original(files: Sequence[Path], paths: Sequence[Path]) -> Reference:
    runner, _ = evaluator.load(onnx.load(files[0]), "fp32")
    first_input = next(name for name in runner.input_names if name not in runner.rt_inits_)
    samples = [read_sample(path, first_input) for path in paths]
    expected, activations = [], []
    for sample in samples:
        tensors = runner.run(None, sample, intermediate=True)
        expected.append(outputs.expect(runner, tensors))
        computed = [tensors[name] for node in runner.rt_nodes_ for name in node.output if name]
        activations.append(sum(getattr(tensor, "nbytes", 0) for tensor in computed))
    return Reference(samples, expected, size_of(files), max(activations))


def reference_for(original: Path, samples: Sequence[Path]) -> Reference:
    files = files_of(original)
    paths = [file for path in samples for file in sample_files(path)]
    name = f"{original.stem} on {samples[0].name}"
    return cached(name, [*files, *paths, *SOURCES], VERSIONS, lambda: run_original(files, paths))


def open_session(network: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])


def casts_to_bf16(nodes: Sequence[onnx.NodeProto]) -> bool:
    return any(
        (attribute.name, attribute.i) == ("to", onnx.TensorProto.BFLOAT16)
        or casts_to_bf16(attribute.g.node)
        for node in nodes
        for attribute in node.attribute
    )


def refusal(network: Path, has_bfloats: bool) -> str:
    try:
        onnx.checker.check_model(network, full_check=True)
        open_session(network)
    except NoKernel as error:
        # ONNX Runtime has few bf16 kernels for a CPU. It looks for them after checking the types.
        return "" if has_bfloats else first_line(error)
    except Exception as error:
        return first_line(error)
    return ""


def judge(
    converted: Path, reference: Reference, tolerance: float = TOLERANCE, accumulator: str = "numpy"
) -> Judgement:
    try:
        model = onnx.load(converted)
        runner, flops = evaluator.load(model, accumulator)
        results = [runner.run(None, sample) for sample in reference.samples]
        if len(results[0]) != len(reference.expected[0]):
            raise ValueError("the number of outputs has changed")
    except Exception as error:
        return Judgement(f"does not run: {first_line(error)}", invalid="")
    difference = outputs.combine(
        [
            outputs.compare(expected, got, tolerance)
            for pair in zip(reference.expected, results)
            for expected, got in zip(*pair)
        ]
    )
    half_share = sum(flops[name] for name in evaluator.HALVES) / max(sum(flops.values()), 1)
    has_bfloats = any(casts_to_bf16(body.node) for body in (model.graph, *model.functions))
    invalid = refusal(converted, has_bfloats)
    size_share = size_of(files_of(converted)) / reference.file_bytes
    return Judgement(difference.fault(tolerance), invalid, True, difference, half_share, size_share)


def main() -> int:
    parser = argparse.ArgumentParser("scripts/judge-conversion", description=__doc__)
    parser.add_argument("original", type=Path)
    parser.add_argument("converted", type=Path)
    parser.add_argument("samples", type=Path, nargs="+", help=".npy or .npz files, or folders")
    parser.add_argument("--tolerance", type=float, default=TOLERANCE)
    parser.add_argument(
        "--accumulator",
        choices=evaluator.ACCUMULATORS,
        default="numpy",
        help="what reductions sum in; NumPy uses fp32 along the last axis and half along others",
    )
    arguments = parser.parse_args()
    for path in [arguments.original, arguments.converted, *arguments.samples]:
        if not path.exists() or not sample_files(path):
            parser.error(f"{path} does not exist, or holds no samples")
    reference = reference_for(arguments.original, arguments.samples)
    judgement = judge(arguments.converted, reference, arguments.tolerance, arguments.accumulator)
    print(judgement)
    return 0 if judgement.passed else 1
