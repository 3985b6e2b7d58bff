"""How a small network is described."""

from __future__ import annotations

from typing import Callable, Mapping, NamedTuple

from numpy.random import Generator

from conversion.network import Sample

Sampler = Callable[[Generator, int], Sample]  # from the sample's number; the first four calibrate


class Recipe(NamedTuple):
    """`graph` is in ONNX's text syntax. An input that `sample` leaves out becomes a random weight,
    which keeps values at their size unless it has a gain. Every network has a product that is
    harmless in half."""

    graph: str
    sample: Sampler
    breaks: bool = False  # with every node in fp16
    gains: Mapping[str, float] = {}
    opset: int = 17
    ir_version: int = 10
    has_names: bool = True
    is_external: bool = False


def normal(*shape: int, mean: float = 0, deviation: float = 1) -> Sampler:
    return lambda dice, number: {"x": dice.normal(mean, deviation, shape)}
