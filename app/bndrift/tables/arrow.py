"""Between Arrow and NumPy through their buffers: Arrow's own conversions would import pandas."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bndrift.arrays import Bools, Floats, Ints
from bndrift.errors import InvalidInput
from bndrift.tables.spellings import storable
from bndrift.unpacking import Body

TEXT = pa.string()
CODED_TEXT = pa.dictionary(pa.int32(), TEXT)
_INDEX_TYPES = {
    pa.from_numpy_dtype(dtype).id: np.dtype(dtype)
    for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
}


def arrow_file(body: Body) -> pa.NativeFile:
    return pa.OSFile(str(body)) if isinstance(body, Path) else pa.BufferReader(body)


def view(array: pa.Array, dtype: Any) -> NDArray[Any]:
    """The values of a fixed-width array, uncopied. What stands at a null is undefined."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def filled(array: pa.Array, dtype: Any, gap: Any) -> NDArray[Any]:
    """The values of a fixed-width array, with `gap` at each null."""
    values = view(array, dtype)
    return np.where(flags(array.is_valid()), values, gap) if array.null_count else values


def floats(array: pa.Array, gap: float = np.nan) -> Floats:
    """Numbers, or text that spells them plainly, with `gap` at each null."""
    return filled(array.cast(pa.float64(), safe=False), np.float64, gap)


def flags(array: pa.Array) -> Bools:
    """A boolean array, with False at each null."""
    if not len(array):
        return np.empty(0, bool)
    bits = np.frombuffer(array.buffers()[1], np.uint8)
    end = array.offset + len(array)
    values = np.unpackbits(bits, count=end, bitorder="little")[array.offset :].view(bool)
    return values & flags(array.is_valid()) if array.null_count else values


def mask(values: Bools) -> pa.Array:
    bits = pa.py_buffer(np.packbits(values, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, bits])


def only_where(keep: Bools, array: pa.Array) -> pa.Array:
    """The array with nulls wherever `keep` is false."""
    return pc.if_else(mask(keep), array, pa.nulls(len(array), array.type))


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Which texts match the pattern as a whole, in either case."""
    return flags(pc.match_substring_regex(texts, f"(?i)^(?:{pattern})$"))


def from_numpy(values: NDArray[Any]) -> pa.Array:
    buffers = [None, pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Sequence[str]) -> pa.Array:
    try:
        encoded = list(map(str.encode, texts))
    except UnicodeEncodeError:
        encoded = [storable(text).encode() for text in texts]
    ends = np.fromiter(accumulate(map(len, encoded), initial=0), np.int32, len(encoded) + 1)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(encoded), buffers)


def as_text(array: pa.Array) -> pa.Array:
    """The values as a CSV file would hold them."""
    kind = array.type
    if kind == TEXT:
        return array
    if pa.types.is_dictionary(kind):
        return as_text(array.dictionary).take(array.indices)
    if pa.types.is_nested(kind):
        raise InvalidInput("it holds lists or records, not single values")
    if isinstance(kind, pa.UuidType):
        return from_texts([str(value or "") for value in array.to_pylist()])
    if isinstance(kind, pa.BaseExtensionType):
        return as_text(array.storage)
    try:
        return array.cast(TEXT)
    except pa.ArrowException as error:
        raise InvalidInput(f"its values, of type {kind}, cannot be read as text") from error


def coded_if_text(array: pa.Array) -> pa.Array:
    """Finding a text's different values is the slow part of `distinct`, and suits a thread."""
    return array.dictionary_encode() if array.type in (TEXT, pa.large_string()) else array


def distinct(array: pa.Array) -> tuple[pa.Array, Ints]:
    """A column's different values as text, and each row's place among them; a null's is -1."""
    if not isinstance(array, pa.DictionaryArray):
        plain = pa.types.is_integer(array.type) or array.type in (pa.bool_(), pa.float64())
        array = (array if plain else as_text(array)).dictionary_encode()
    dtype = _INDEX_TYPES[array.type.index_type.id]
    places = filled(array.indices, dtype, np.int64(-1)) if array.null_count else view(array, dtype)
    return as_text(array.dictionary), places if dtype.itemsize < 8 else places.astype(np.int64)


def blanks(array: pa.Array) -> Bools:
    """Which rows hold null, or nothing but spaces."""
    if isinstance(array, pa.DictionaryArray) or array.type in _TEXT_TYPES:
        texts, places = distinct(array)
        lengths = filled(pc.binary_length(pc.utf8_trim_whitespace(texts)), np.int32, 0)
        return np.append(lengths == 0, True)[places]
    return flags(array.is_null())


_TEXT_TYPES = (TEXT, pa.large_string(), pa.string_view())
