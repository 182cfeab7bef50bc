"""The weights in an ONNX file, read straight from its protocol buffer. Importing `onnx` for that takes a second."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

# The numbers of the fields in onnx.proto.
_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_INPUT, _NODE_NAME, _OPERATOR = 1, 3, 4
_SHAPE, _TYPE, _NAME, _RAW = 1, 2, 8, 9
_FLOAT32 = 1
_WIDTHS = {1: 8, 5: 4}  # in bytes, of the wire types that have a fixed one


def _number(data: memoryview, at: int) -> tuple[int, int]:
    """A varint, and where it ends."""
    value = shift = 0
    while True:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
        if data[at - 1] < 0x80:
            return value, at


def _fields(data: memoryview) -> dict[int, list[Any]]:
    """A message's values, as numbers or bytes, by the numbers of their fields."""
    fields: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = _number(data, at)
        value, at = (_WIDTHS[key & 7], at) if key & 7 in _WIDTHS else _number(data, at)
        fields[key >> 3].append(data[at : at + value] if key & 7 else value)
        at += value if key & 7 else 0
    return fields


def weights_in(path: Path) -> dict[str, np.ndarray]:
    """Its float32 arrays, by name. A product's matrix has none of its own, so "/a/b/MatMul" names it "a.b.weight"."""
    graph = _fields(_fields(np.memmap(path, mode="r").data)[_GRAPH][0])
    names = {
        str(node[_INPUT][1], "utf-8"): str(node[_NODE_NAME][0], "utf-8")[1:].replace("MatMul", "weight")
        for node in map(_fields, graph[_NODE])
        if node[_OPERATOR] == [b"MatMul"]
    }
    weights = {}
    for tensor in map(_fields, graph[_INITIALIZER]):
        if tensor[_TYPE] == [_FLOAT32] and tensor[_RAW]:
            name, values = str(tensor[_NAME][0], "utf-8"), np.frombuffer(tensor[_RAW][0], "<f4")
            weights[names.get(name, name).replace("/", ".")] = values.reshape(tensor[_SHAPE])
    return weights
