"""JSON tables: an array of objects, JSON Lines, or an object of column arrays."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import numpy as np
import pyarrow as pa

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import MEGABYTE, Limits
from bndrift.tables.arrow import from_texts
from bndrift.tables.json_uniform import Part, uniform_rows
from bndrift.tables.source import HeldSource, Source, check_shape
from bndrift.tables.spellings import storable, text_of
from bndrift.unpacking import Body, chunks_of, part_of, size_of

_STRETCH = 8 * MEGABYTE
_SPACE = b" \t\r\n"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_GAP = re.compile(r"[ \t\r\n]*")
_SHAPES = "a JSON table is an array of objects, one object a line, or an object of column arrays"


def read_json(text: Body, limits: Limits) -> Source:
    """The whole table, held as dictionaries: a key may first appear in the last row."""
    places: dict[str, int] = {}
    parts, rows = [], 0
    for part in _Reader(text, limits).parts():
        parts.append({places.setdefault(key, len(places)): part[key] for key in part})
        rows += len(next(iter(part.values()), ()))
        check_shape(limits, len(places), rows)
    return HeldSource(list(map(storable, places)), parts)


class _Reader:
    def __init__(self, text: Body, limits: Limits) -> None:
        self._text, self._limits = text, limits
        head = part_of(text, 0, 4096)
        self._start = len(head) - len(head.lstrip(_SPACE))
        self._end = size_of(text)
        self._in_array = head[self._start :].startswith(b"[")
        if self._in_array:
            tail_start = max(self._end - 4096, 0)
            tail = part_of(text, tail_start, 4096).rstrip(_SPACE)
            if not tail.endswith(b"]"):
                raise self._error(self._end, "", "the array is not closed; is the file cut off?")
            self._start, self._end = self._start + 1, tail_start + len(tail) - 1

    def parts(self) -> Iterator[Part]:
        start, size = self._start, _STRETCH
        while start < self._end:
            data = part_of(self._text, start, min(size, self._end - start))
            last = start + size >= self._end
            end = len(data) if last else data.rfind(b"}") + 1
            parts = uniform_rows(data[:end], self._in_array, start == self._start, self._limits)
            if parts is None:
                self._check_depth(data)
                end = len(data) if last else _last_object_end(data)
                parts = self._any_rows(data[:end], start, alone=last and start == self._start)
            yield from parts
            start, size = start + end, _STRETCH if end else size * 2

    def _check_depth(self, data: bytes) -> None:
        marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NOT_STRUCTURE)
        deepest = int(_depths(marks).max(initial=0)) + self._in_array
        self._limits.check("json_depth", deepest, "The nesting of the JSON")

    def _any_rows(self, data: bytes, start: int, alone: bool) -> list[Part]:
        text = data.decode()
        try:
            rows = self._values(text, first=start == self._start)
        except json.JSONDecodeError as error:
            raise self._error(start, text[: error.pos], error.msg) from error
        if not all(map(isinstance, rows, repeat(dict))):
            raise InvalidInput(f"A row of the JSON is not an object; {_SHAPES}")
        if alone and not self._in_array and len(rows) == 1:
            return self._object(rows[0])
        return [self._from_rows(rows)]

    def _values(self, text: str, first: bool) -> list[Any]:
        """Numbers stay as written, and Python's NaN and Infinity are admitted."""
        decoder = json.JSONDecoder(
            parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_without_repeats
        )
        values: list[Any] = []
        at = _after_space(text, 0)
        while at < len(text):
            if self._in_array and (values or not first):
                if text[at] != ",":
                    raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
                at = _after_space(text, at + 1)
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            at = _after_space(text, at)
        return values

    def _object(self, fields: dict[str, Any]) -> list[Part]:
        """A lone object: column arrays, or else one row."""
        values = list(fields.values())
        if values and all(isinstance(value, dict) for value in values):
            # pandas writes each column as an object, keyed by the index.
            index = dict.fromkeys(chain.from_iterable(values))
            check_shape(self._limits, len(values), len(index))
            return [{key: _column(map(cells.get, index)) for key, cells in fields.items()}]
        if not values or not all(isinstance(value, list) for value in values):
            _refuse_wrapped_rows(fields)
            return [self._from_rows([fields])]
        check_shape(self._limits, len(values))
        _refuse_wrapped_rows(fields)
        for key, cells in fields.items():
            if len(cells) != len(values[0]):
                raise InvalidInput(
                    f"The JSON column {quoted(key)} has {len(cells):,} values where "
                    f"{quoted(next(iter(fields)))} has {len(values[0]):,}"
                )
        return [{key: _column(cells) for key, cells in fields.items()}]

    def _from_rows(self, rows: list[dict[str, Any]]) -> Part:
        keys = dict.fromkeys(chain.from_iterable(rows))
        check_shape(self._limits, len(keys), len(rows))
        return {key: _column(map(dict.get, rows, repeat(key))) for key in keys}

    def _error(self, start: int, before: str, cause: str) -> InvalidInput:
        line, offset = 1 + before.count("\n"), start + len(before.encode())
        for number, chunk in enumerate(chunks_of(self._text)):
            line += chunk.count(b"\n", 0, max(start - number * MEGABYTE, 0))
        return InvalidInput(f"The JSON is not valid at line {line:,}, byte {offset:,}: {cause}")


def _column(values: Any) -> pa.Array:
    texts = [value if value.__class__ is str else text_of(value) for value in values]
    return from_texts(texts).dictionary_encode()


def _refuse_wrapped_rows(fields: dict[str, Any]) -> None:
    """Read as one row or one column, an envelope would pass for a table."""
    for key, value in fields.items():
        holds_rows = isinstance(value, list) and value and isinstance(value[0], dict | list)
        if holds_rows and (len(fields) == 1 or key in ("data", "rows", "records", "items")):
            raise InvalidInput(f"The JSON holds its rows under {quoted(key)}; {_SHAPES}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InvalidInput(f"The key {quoted(key)} is there twice in one JSON object")
    return fields


def _after_space(text: str, at: int) -> int:
    found = _GAP.match(text, at)
    return found.end() if found else at


def _depths(data: bytes) -> Any:
    """The nesting after each byte of JSON that has no escaped quotes."""
    codes = np.frombuffer(data, np.uint8)
    in_string = np.logical_xor.accumulate(codes == ord('"'))
    return np.cumsum(np.where(in_string, 0, _STEPS[codes]), dtype=np.int32)


def _last_object_end(data: bytes) -> int:
    """Where the last whole top-level value ends, or 0."""
    depths = _depths(data.replace(b"\\\\", b"  ").replace(b'\\"', b"  "))
    ends = np.flatnonzero((depths[1:] <= 0) & (depths[:-1] > 0))
    return int(ends[-1]) + 2 if len(ends) else 0
