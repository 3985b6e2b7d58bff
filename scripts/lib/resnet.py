"""Writes ResNet-50 with seeded weights as an ONNX file of 100 MB, and a sample for it."""

import math
import random
import struct
from pathlib import Path
from typing import List, Sequence, Union

STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))  # the width, and the blocks
IMAGE = (1, 3, 224, 224)
PERIOD = 10007  # values repeat after so many: a prime, so that no two filters are alike


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, *values: Union[int, str, bytes]) -> bytes:
    """A protobuf field, repeated for each value."""
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [varint(number << 3), varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [varint(number << 3 | 2), varint(len(data)), data]
    return b"".join(parts)


def floats(count: int, spread: float, seed: int) -> bytes:
    generator = random.Random(seed)
    period = struct.pack(f"<{PERIOD}f", *(generator.gauss(0, spread) for _ in range(PERIOD)))
    return (period * (count // PERIOD + 1))[: 4 * count]


def port(name: str, dims: Sequence[int]) -> bytes:
    shape = field(1, *(field(1, size) for size in dims))
    return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)))


class Graph:
    """Each method adds to it, and returns the name of what it made."""

    def __init__(self) -> None:
        self.parts: List[bytes] = []

    def node(self, op: str, *inputs: str, **lists: Sequence[int]) -> str:
        name = f"{op}_{len(self.parts)}"
        attributes = [field(1, key) + field(8, *ints) + field(20, 7) for key, ints in lists.items()]
        head = field(1, *inputs) + field(2, name) + field(3, name) + field(4, op)
        self.parts.append(field(1, head + field(5, *attributes)))
        return name

    def weight(self, dims: Sequence[int], count: int, spread: float) -> str:
        name = f"weight_{len(self.parts)}"
        data = floats(count, spread, len(self.parts))
        self.parts.append(field(5, field(1, *dims) + field(2, 1) + field(8, name) + field(9, data)))
        return name

    def conv(self, x: str, channels: int, filters: int, size: int, stride: int = 1) -> str:
        depth = channels * size * size
        weight = self.weight((filters, channels, size, size), filters * depth, 1 / math.sqrt(depth))
        return self.node("Conv", x, weight, strides=[stride] * 2, pads=[size // 2] * 4)

    def block(self, x: str, channels: int, width: int, stride: int) -> str:
        y = self.node("Relu", self.conv(x, channels, width, 1))
        y = self.node("Relu", self.conv(y, width, width, 3, stride))
        y = self.conv(y, width, 4 * width, 1)
        skip = x if channels == 4 * width else self.conv(x, channels, 4 * width, 1, stride)
        return self.node("Relu", self.node("Add", y, skip))


def write_resnet(folder: Path) -> None:
    """Makes resnet.onnx, with its batch normalisations folded away, and image.npy."""
    graph = Graph()
    x = graph.node("Relu", graph.conv("image", 3, 64, 7, 2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for stage, (width, blocks) in enumerate(STAGES):
        for block in range(blocks):
            x = graph.block(x, channels, width, 2 if stage > 0 and block == 0 else 1)
            channels = 4 * width
    x = graph.node("Flatten", graph.node("GlobalAveragePool", x))
    x = graph.node("Gemm", x, graph.weight((channels, 1000), channels * 1000, 0.02))
    ends = field(2, "resnet") + field(11, port("image", IMAGE)) + field(12, port(x, (1, 1000)))
    model = field(1, 8) + field(7, b"".join(graph.parts) + ends) + field(8, field(2, 17))
    (folder / "resnet.onnx").write_bytes(model)

    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {IMAGE}, }}\n".encode()
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header
    (folder / "image.npy").write_bytes(start + floats(IMAGE[1] * IMAGE[2] * IMAGE[3], 1, 0))
