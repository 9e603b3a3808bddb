"""Any JSON, through Python's parser: its nesting, its values, and those values as columns."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from bndrift.errors import InvalidInput, quoted
from bndrift.tables.arrow import from_numpy, from_texts
from bndrift.tables.spellings import text_of
from bndrift.unpacking import chunks_of

_STEPS = bytes(1 if code in b"[{" else 255 if code in b"]}" else 0 for code in range(256))
_GAP = re.compile(r"[ \t\r\n]*")


def outline(data: bytes) -> tuple[int, list[int]]:
    """The deepest nesting, and where each outermost object or array ends."""
    deepest = depth = start = 0
    in_string, ends = False, []
    for chunk in chunks_of(_without_escapes(data)):
        quotes = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord('"'))
        steps = np.frombuffer(chunk.translate(_STEPS), np.int8)
        places = np.flatnonzero(steps)
        places = places[quotes.searchsorted(places) % 2 == in_string]
        depths = depth + steps[places].cumsum()
        ends += (start + places[depths <= 0] + 1).tolist()
        deepest, depth = int(depths.max(initial=deepest)), depth + int(steps[places].sum())
        in_string, start = in_string ^ bool(len(quotes) % 2), start + len(chunk)
    return deepest, ends


def with_marks_escaped(data: bytes) -> bytes:
    """The same JSON with no comma or closing brace inside a string."""
    codes = np.frombuffer(data, np.uint8).copy()
    in_string = np.logical_xor.accumulate(
        np.frombuffer(_without_escapes(data), np.uint8) == ord('"')
    )
    # UTF-8 never uses these two bytes.
    codes[in_string & (codes == ord(","))] = 0xFE
    codes[in_string & (codes == ord("}"))] = 0xFF
    return codes.tobytes().replace(b"\xfe", rb"\u002c").replace(b"\xff", rb"\u007d")


def _without_escapes(data: bytes) -> bytes:
    """Data of the same length in which each quote opens or closes a string."""
    return data.replace(b"\\\\", b"  ").replace(b'\\"', b"  ") if b"\\" in data else data


class Cursor:
    """Takes values from JSON text. Numbers stay as written, and NaN and Infinity are admitted."""

    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._decoder = json.JSONDecoder(
            parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=without_repeats
        )

    def values(self, with_commas: bool, first: bool) -> Iterator[Any]:
        while self._next():
            if with_commas and not first:
                self._take(",")
            first = False
            yield self._value()

    def fields(self) -> Iterator[tuple[str, Any]]:
        """The fields of a lone object one by one, since all of them at once may fill the memory."""
        mark = "{"
        while mark == "{" or self._next() != "}":
            self._take(mark)
            key, mark = self._value(), ","
            self._take(":")
            yield text_of(key), self._value()
        self._take("}")
        if self._next():
            raise json.JSONDecodeError("Extra data", self._text, self._at)

    def _value(self) -> Any:
        self._next()
        value, self._at = self._decoder.raw_decode(self._text, self._at)
        return value

    def _take(self, mark: str) -> None:
        if self._next() != mark:
            raise json.JSONDecodeError(f"Expecting {mark!r}", self._text, self._at)
        self._at += 1

    def _next(self) -> str:
        """Moves to the next character that is no space, and gives it."""
        if gap := _GAP.match(self._text, self._at):
            self._at = gap.end()
        return self._text[self._at : self._at + 1]


def column_of(values: Iterable[Any]) -> pa.Array:
    cells = list(values)
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(cells))}
    except TypeError:  # Lists and objects cannot be keys.
        return column_of(map(text_of, cells))
    indices = from_numpy(np.fromiter(map(places.get, cells), np.int32, len(cells)))
    return pa.DictionaryArray.from_arrays(indices, from_texts(list(map(text_of, places))))


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InvalidInput(f"The key {quoted(key)} is there twice in one JSON object")
    return fields
