"""Writes small TFLite files, for the tests and as the fuzzer's seeds."""

import math
import struct

CONV, DEPTHWISE, DEQUANTIZE, FULLY_CONNECTED, LSTM, RELU, CUSTOM = 3, 4, 6, 9, 16, 19, 32
TRANSPOSE_CONV, BATCH_MATMUL = 67, 126
SAME, VALID = 0, 1


def lay_out(data, value):
    """Appends a table (a dict by field), a string or a vector. Numbers take 4 bytes."""
    data += bytes(-len(data) % 4)
    if isinstance(value, dict):
        slots = [0] * (max(value, default=0) // 2 * 2 + 2)
        for place, field in enumerate(value):
            slots[field] = 4 + 4 * place
        header = struct.pack(f"<{len(slots) + 2}H", 4 + 2 * len(slots), 4 + 4 * len(value), *slots)
        data += header
        first, items = len(header), list(value.values())
    else:
        first, items = len(value), value
    start = len(data)
    data += struct.pack("<i", first)
    if isinstance(items, bytes):
        data += items + b"\0"
        return start
    data += bytes(4 * len(items))
    for place, item in enumerate(items):
        at = start + 4 + 4 * place
        struct.pack_into(
            "<i", data, at, item if isinstance(item, int) else lay_out(data, item) - at
        )
    return start


class Model:
    def __init__(self):
        self.tensors, self.operators, self.codes, self.buffers = [], [], [], [{}]
        self.inputs, self.later_graphs = [], []

    def tensor(self, name, shape, more=None):
        self.tensors.append({0: list(shape), 3: name.encode(), **(more or {})})
        return len(self.tensors) - 1

    def input(self, name, shape, more=None):
        self.inputs.append(self.tensor(name, shape, more))
        return self.inputs[-1]

    def weight(self, shape, half=False, value=0.5):
        data = struct.pack("<e" if half else "<f", value) * math.prod(shape)
        self.buffers.append({0: data})
        return self.tensor(f"w{len(self.tensors)}", shape, {1: int(half), 2: len(self.buffers) - 1})

    def node(self, code, inputs, name, shape, options=None, custom=b""):
        output = self.tensor(name, shape)
        self.codes.append({0: min(code, 127), 1: custom, 3: code})
        self.operators.append({0: len(self.codes) - 1, 1: inputs, 2: [output], 4: options or {}})
        return output

    def bytes(self):
        graph = {0: self.tensors, 1: self.inputs, 2: [len(self.tensors) - 1], 3: self.operators}
        data = bytearray(b"\0\0\0\0TFL3")
        root = lay_out(data, {0: 3, 1: self.codes, 2: [graph, *self.later_graphs], 4: self.buffers})
        struct.pack_into("<i", data, 0, root)
        return bytes(data)


def with_every_rule():
    model = Model()
    x = model.input("image", (1, 10, 9, 4))
    halves = model.weight((6, 3, 3, 2), half=True)
    widened = model.node(DEQUANTIZE, [halves], "widened", (6, 3, 3, 2))
    x = model.node(CONV, [x, widened, -1], "grouped", (1, 5, 5, 6), {0: SAME, 1: 2, 2: 2})
    dilated = {0: VALID, 1: 1, 2: 1, 5: 1, 6: 2}
    x = model.node(DEPTHWISE, [x, model.weight((1, 2, 3, 12))], "depthwise", (1, 3, 3, 12), dilated)
    x = model.node(TRANSPOSE_CONV, [-1, model.weight((5, 2, 2, 12)), x], "up", (1, 6, 6, 5))
    y = model.node(BATCH_MATMUL, [x, x], "scores", (1, 6, 6, 6), {1: 1})
    y = model.node(BATCH_MATMUL, [y, model.weight((6, 7))], "shared", (1, 6, 6, 7))
    model.node(FULLY_CONNECTED, [y, model.weight((3, 42))], "dense", (6, 3))
    return model
