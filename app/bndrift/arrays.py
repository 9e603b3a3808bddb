"""Array types, and the one format in which state is stored: JSON beside plain arrays."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

_CODEC = pa.Codec("zstd", compression_level=1)
_SIZE_BYTES = 8


def pack(document: Mapping[str, Any]) -> bytes:
    """Store a JSON document that may hold numeric arrays at any depth, exactly.

    The format is the unpacked size (8 bytes, little-endian), then one zstd frame of: the size of
    the JSON (8 bytes), the JSON, and the arrays' bytes. In the JSON an array stands as
    `{"$array": [dtype, shape, offset]}`, so users' text must not be a key. Arrays and the JSON
    are padded to 8 bytes.
    """
    buffers: list[bytes] = []
    offset = 0

    def set_aside(array: Any) -> Any:
        nonlocal offset
        if isinstance(array, np.generic):
            return array.item()
        place = {"$array": [array.dtype.str, array.shape, offset]}
        buffers.append(_padded(array.tobytes()))
        offset += len(buffers[-1])
        return place

    text = _padded(orjson.dumps(document, default=set_aside))
    raw = b"".join([len(text).to_bytes(_SIZE_BYTES, "little"), text, *buffers])
    frame: bytes = _CODEC.compress(raw, asbytes=True)
    return len(raw).to_bytes(_SIZE_BYTES, "little") + frame


def unpack(stored: bytes, sequence: type = list) -> dict[str, Any]:
    """The document that `pack` stored, with writable arrays. Lists and tuples become `sequence`."""
    size = int.from_bytes(stored[:_SIZE_BYTES], "little")
    raw = memoryview(_CODEC.decompress(stored[_SIZE_BYTES:], size, asbytes=True))
    start = _SIZE_BYTES + int.from_bytes(raw[:_SIZE_BYTES], "little")

    def restore(value: Any) -> Any:
        if isinstance(value, list):
            return sequence([restore(item) for item in value])
        if not isinstance(value, dict):
            return value
        if "$array" not in value:
            return {key: restore(item) for key, item in value.items()}
        dtype, shape, offset = value["$array"]
        return np.frombuffer(raw, dtype, math.prod(shape), start + offset).reshape(shape).copy()

    document: dict[str, Any] = restore(orjson.loads(raw[_SIZE_BYTES:start]))
    return document


def _padded(data: bytes) -> bytes:
    return data + b" " * (-len(data) % 8)
