"""ONNX's reference evaluator, whose half tensors really are half, with products as GPUs do them."""

from __future__ import annotations

import collections
import math
from typing import Any, Callable, Counter, Tuple

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

HALVES = ("float16", "bfloat16")
# "numpy" leaves reductions to the evaluator: NumPy sums fp16 in fp32 only along the last axis.
ACCUMULATORS = ("numpy", "fp32", "half")

Arrays = Tuple[np.ndarray, ...]
Kernel = Callable[..., Arrays]

# The multiply-adds of a product, from its node, its inputs and its result.
PRODUCTS: dict[str, Callable[[OpRun, Arrays, np.ndarray], int]] = {
    "MatMul": lambda node, x, y: y.size * x[0].shape[-1],
    "Gemm": lambda node, x, y: y.size * x[0].shape[0 if node.transA else -1],
    "Conv": lambda node, x, y: y.size * x[1][0].size,
    "ConvTranspose": lambda node, x, y: x[0].size * x[1][0].size,
}
# What a reduction does to each term, and then to the sum of `count` terms.
REDUCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any, int], Any]]] = {
    "ReduceSum": (np.positive, lambda total, count: total),
    "ReduceMean": (np.positive, lambda total, count: total / count),
    "ReduceL1": (np.abs, lambda total, count: total),
    "ReduceL2": (np.square, lambda total, count: np.sqrt(total)),
    "ReduceSumSquare": (np.square, lambda total, count: total),
    "ReduceLogSum": (np.positive, lambda total, count: np.log(total)),
    "GlobalAveragePool": (np.positive, lambda total, count: total / count),
}


def is_half(array: np.ndarray | None) -> bool:
    return array is not None and array.dtype.name in HALVES


def in_fp32(kernel: Kernel, weights: dict[int, np.ndarray | None]) -> Kernel:
    """Computes in fp32 and rounds once. `weights` keeps the wide copies of those it lists."""

    def widen(array: np.ndarray) -> np.ndarray:
        if id(array) not in weights:
            return array.astype(np.float32)
        if weights[id(array)] is None:
            weights[id(array)] = array.astype(np.float32)
        return weights[id(array)]

    def run(*inputs: np.ndarray, **options: Any) -> Arrays:
        if not is_half(inputs[0]):
            return kernel(*inputs, **options)
        wide = [widen(array) if is_half(array) else array for array in inputs]
        return tuple(result.astype(inputs[0].dtype) for result in kernel(*wide, **options))

    return run


def summing_in_half(node: OpRun, kernel: Kernel) -> Kernel:
    """Adds the terms in order, and rounds every partial sum."""
    term, finish = REDUCTIONS[node.op_type]

    def run(*inputs: np.ndarray, **options: Any) -> Arrays:
        data, (result,) = inputs[0], kernel(*inputs, **options)
        if not is_half(data) or result.size in (0, data.size):
            return (result,)
        if node.op_type == "GlobalAveragePool":
            axes = list(range(2, data.ndim))
        else:
            given = inputs[1] if len(inputs) > 1 else getattr(node, "axes", None)
            axes = [] if given is None else list(np.ravel(given))
        axes = sorted(axis % data.ndim for axis in axes) or list(range(data.ndim))
        count = math.prod(data.shape[axis] for axis in axes)
        terms = np.moveaxis(term(data), axes, range(len(axes))).reshape(count, -1)
        total = np.add.accumulate(terms, dtype=data.dtype)[-1].astype(np.float32)
        return (finish(total, count).astype(data.dtype).reshape(result.shape),)

    return run


def counting(node: OpRun, kernel: Kernel, flops: Counter[str]) -> Kernel:
    def run(*inputs: np.ndarray, **options: Any) -> Arrays:
        results = kernel(*inputs, **options)
        flops[inputs[0].dtype.name] += 2 * PRODUCTS[node.op_type](node, inputs, results[0])
        return results

    return run


def load(model: onnx.ModelProto, accumulator: str) -> tuple[ReferenceEvaluator, Counter[str]]:
    """The evaluator, and the FLOPs of the products that it runs, by the name of their type."""
    flops: Counter[str] = collections.Counter()

    # A class of its own is what reaches subgraphs and functions, which `new_ops` does not.
    class Evaluator(ReferenceEvaluator):
        def _init(self) -> None:
            super()._init()
            weights = dict.fromkeys(map(id, self.rt_inits_.values()))
            for node in self.rt_nodes_:
                if node.op_type in PRODUCTS:
                    node.run = counting(node, in_fp32(node.run, weights), flops)
                elif node.op_type in REDUCTIONS and accumulator == "fp32":
                    node.run = in_fp32(node.run, weights)
                elif node.op_type in REDUCTIONS and accumulator == "half":
                    node.run = summing_in_half(node, node.run)
                elif node.op_type == "BatchNormalization":
                    # From opset 9 to 13 the evaluator takes a momentum as a request to train.
                    node.momentum = None

        def run(self, *arguments: Any, **options: Any) -> Any:
            with np.errstate(all="ignore"):
                return super().run(*arguments, **options)

    return Evaluator(model), flops
