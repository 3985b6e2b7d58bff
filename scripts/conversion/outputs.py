"""How far a network's outputs are from their fp32 values."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple, Sequence

import numpy as np
from onnx.reference import ReferenceEvaluator

REARRANGING = ("Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze")
# Rounding decides a near-tie either way. In more rows than this, and than one, it is a fault.
MOST_TIES = 0.1


class Expected(NamedTuple):
    """An fp32 output. `parts` numbers each value by the tensor that a Concat took it from."""

    values: np.ndarray
    parts: np.ndarray | None


class Difference(NamedTuple):
    error: float = 0  # the largest of any sample, output and part
    not_finite: int = 0  # values that are finite in only one of the two
    rows: int = 0  # that have a top class
    changed: int = 0  # rows whose top class changed, ties aside
    ties: int = 0

    def fault(self, tolerance: float) -> str:
        if self.not_finite:
            return f"{self.not_finite:,} values are Inf or NaN"
        if self.changed:
            return f"another top class in {self.changed:,} of {self.rows:,} rows"
        if self.ties > max(1, MOST_TIES * self.rows):
            return f"another top class in {self.ties:,} of {self.rows:,} rows, all close"
        return "" if self.error <= tolerance else "the error is over the tolerance"


def combine(differences: Sequence[Difference]) -> Difference:
    errors, *counts = zip(*differences)
    return Difference(max(errors), *map(sum, counts))


def expect(evaluator: ReferenceEvaluator, tensors: dict[str, np.ndarray]) -> list[Expected]:
    """The outputs among all the `tensors` of one run."""
    producers = {name: node for node in evaluator.rt_nodes_ for name in node.output}
    numbers = itertools.count()

    def parts_of(name: str) -> np.ndarray:
        node = producers.get(name)
        if node and node.op_type == "Concat":
            return node.run(*map(parts_of, node.input))[0]
        if node and node.op_type in REARRANGING:
            return node.run(parts_of(node.input[0]), *(tensors[n] for n in node.input[1:]))[0]
        return np.full(tensors[name].shape, next(numbers), np.int16)

    outputs = [(tensors[name], parts_of(name)) for name in evaluator.output_names]
    return [Expected(y, parts if parts.size and np.ptp(parts) else None) for y, parts in outputs]


def relative_error(wanted: np.ndarray, got: np.ndarray) -> float:
    """By the 2-norm. It is absolute where only zeros are wanted."""
    return float(np.linalg.norm(got - wanted) / (np.linalg.norm(wanted) or 1))


def compare_classes(wanted: np.ndarray, got: np.ndarray, tolerance: float) -> Difference:
    """A tie is a new top class that was within the tolerance of the old one in fp32."""
    wanted, got = (array.reshape(-1, array.shape[-1]) for array in (wanted, got))
    margins = wanted.max(axis=1) - wanted[np.arange(len(got)), got.argmax(axis=1)]
    scales = np.maximum(np.abs(wanted).max(axis=1), np.sqrt(np.mean(np.square(wanted))))
    changed = int(np.sum(margins > tolerance * scales))
    return Difference(rows=len(got), changed=changed, ties=int(np.sum(margins > 0)) - changed)


def compare(expected: Expected, got: np.ndarray, tolerance: float) -> Difference:
    wanted, parts = expected
    if got.shape != wanted.shape:
        return Difference(math.inf)
    if wanted.dtype.kind in "biu":
        return Difference(np.count_nonzero(got != wanted) / max(got.size, 1))
    wanted, got = wanted.astype(np.float64), got.astype(np.float64)
    finite = np.isfinite(wanted) & np.isfinite(got)
    if not finite.all():
        same = (wanted == got) | (np.isnan(wanted) & np.isnan(got))
        if not np.all(finite | same):
            return Difference(math.inf, not_finite=int(np.sum(~(finite | same))))
        wanted, got = np.where(finite, wanted, 0), np.where(finite, got, 0)
    if parts is not None:
        masks = [parts == number for number in np.unique(parts)]
        return Difference(max(relative_error(wanted[mask], got[mask]) for mask in masks))
    has_classes = wanted.size and wanted.ndim and wanted.shape[-1] > 1
    classes = compare_classes(wanted, got, tolerance) if has_classes else Difference()
    return classes._replace(error=relative_error(wanted, got))
