"""Writes small ONNX files, for the tests and as the fuzzer's seeds. Messages are plain bytes."""

import math
import struct

FLOAT, UINT8, INT8, INT32, INT64, BOOL, HALF = 1, 2, 3, 6, 7, 9, 10
CODES = {FLOAT: "f", UINT8: "B", INT8: "b", INT32: "i", INT64: "q", BOOL: "?", HALF: "e"}
MICROSOFT = "com.microsoft"


class Tensor(bytes):
    pass


class Graph(bytes):
    pass


class Reference(str):
    """An attribute that a function takes from its caller."""


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, (list, tuple)):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(fields):
    return b"".join(field(number, value) for number, value in fields.items())


def tensor(name, dims, values=None, kind=FLOAT):
    values = [1] * math.prod(dims) if values is None else values
    data = struct.pack(f"<{len(values)}{CODES[kind]}", *values)
    return Tensor(message({1: dims, 2: kind, 8: name, 9: data}))


def integers(name, values):
    return tensor(name, [len(values)], values, INT64)


def external(name, dims, **entries):
    pairs = [message({1: key, 2: str(text)}) for key, text in entries.items()]
    return Tensor(message({1: dims, 2: FLOAT, 8: name, 13: pairs, 14: 1}))


def value(name, dims=None, kind=FLOAT):
    """A size is a number, a symbol, or None for one without a name."""
    sizes = [b"" if size is None else field(1 + isinstance(size, str), size) for size in dims or []]
    shape = [] if dims is None else field(1, sizes)
    return message({1: name, 2: field(1, message({1: kind, 2: shape}))})


def attribute(name, content):
    if isinstance(content, Reference):
        return message({1: name, 21: content})
    if isinstance(content, list):
        number = 7 if isinstance(content[0], float) else 8
        return message({1: name, number: content, 20: number - 1})
    number = {float: 2, int: 3, str: 4, Tensor: 5, Graph: 6}[type(content)]
    return message({1: name, number: content, 20: number - 1})


def node(op, inputs, outputs, name="", domain="", **attributes):
    """Names stand between single spaces, so two spaces leave one out."""
    listed = [attribute(*pair) for pair in attributes.items()]
    names = inputs.split(" ") if inputs else []
    return message({1: names, 2: outputs.split(" "), 3: name, 4: op, 5: listed, 7: domain})


def graph(nodes, inputs=(), weights=(), outputs="y", declared=()):
    results = [value(name) for name in outputs.split()]
    return Graph(message({1: nodes, 2: "test", 5: weights, 11: inputs, 12: results, 13: declared}))


def function(name, inputs, outputs, nodes):
    return message({1: name, 4: inputs.split(), 5: outputs.split(), 7: nodes, 10: "local"})


def model(*parts, opset=17, functions=(), **more):
    """Takes what `graph` takes."""
    imports = [field(2, opset), message({1: MICROSOFT, 2: 1}), message({1: "local", 2: 1})]
    return message({1: 8, 7: graph(*parts, **more), 8: imports, 25: functions})
