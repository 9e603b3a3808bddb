"""JSON tables: an array of objects, JSON Lines, or an object of column arrays."""

import json
import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import pyarrow as pa

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import MEGABYTE, Limits
from bndrift.tables.ahead import map_ahead
from bndrift.tables.json_uniform import Part, uniform_rows
from bndrift.tables.json_values import Cursor, column_of, outline, without_repeats
from bndrift.tables.source import HeldSource, Source, check_padding, check_shape
from bndrift.tables.spellings import storable
from bndrift.unpacking import Body, line_at, part_of, size_of

_STRETCH = 4 * MEGABYTE
_SPACE = b" \t\r\n"
_COLUMN_ARRAYS = re.compile(r'\{\s*"(?:[^"\\]|\\.)*+"\s*:\s*\[')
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
        self._cells = 0
        head = part_of(text, 0, 4096)
        self._start = len(head) - len(head.lstrip(_SPACE))
        self._end = size_of(text)
        self._in_array = head[self._start :].startswith(b"[")
        if self._in_array:
            tail_start = max(self._end - 4096, 0)
            tail = part_of(text, tail_start, 4096).rstrip(_SPACE)
            if not tail.endswith(b"]"):
                raise self._error(self._end, "the array is not closed; is the file cut off?")
            self._start, self._end = self._start + 1, tail_start + len(tail) - 1

    def parts(self) -> Iterator[Part]:
        """The quick way for as long as the rows are alike, and the general way from there on."""
        start = self._start
        for end, part in map_ahead(self._alike_part, self._stretches()):
            if part is None:
                break
            yield part
            start = end
        yield from self._unlike_parts(start)

    def _stretches(self) -> Iterator[tuple[int, bytes]]:
        """Texts that end in a brace, and where each starts."""
        start = self._start
        while size := (data := self._read(start, _STRETCH)).rfind(b"}") + 1:
            yield start, data[:size]
            start += size

    def _alike_part(self, stretch: tuple[int, bytes]) -> tuple[int, Part | None]:
        start, data = stretch
        lead = b"," if self._in_array and start == self._start else b""
        return start + len(data), uniform_rows(lead + data, self._in_array, self._limits)

    def _unlike_parts(self, start: int) -> Iterator[Part]:
        size = _STRETCH
        while data := self._read(start, size):
            deepest, ends = outline(data)
            self._limits.check("json_depth", deepest + self._in_array, "The nesting of the JSON")
            last, first = start + size >= self._end, start == self._start
            # The last whole value waits, since it may turn out to be the only one.
            end = len(data) if last else max(ends[:-1], default=0)
            alone = first and last and not self._in_array and len(ends) == 1
            text = str(memoryview(data)[:end], "utf-8")
            del data
            try:
                yield self._object(text) if alone else self._rows(text, first)
            except json.JSONDecodeError as error:
                raise self._error(start + len(text[: error.pos].encode()), error.msg) from error
            start, size = start + end, _STRETCH if end else size * 4

    def _read(self, start: int, size: int) -> bytes:
        return part_of(self._text, start, min(size, self._end - start))

    def _rows(self, text: str, first: bool) -> Part:
        rows = list(Cursor(text).values(self._in_array, first))
        if not all(map(isinstance, rows, repeat(dict))):
            raise InvalidInput(f"A row of the JSON is not an object; {_SHAPES}")
        keys = dict.fromkeys(chain.from_iterable(rows))
        self._make_room(len(keys), len(rows))
        return {key: column_of(map(dict.get, rows, repeat(key))) for key in keys}

    def _object(self, text: str) -> Part:
        """A lone object: columns, or else one row."""
        if _COLUMN_ARRAYS.match(text) and (columns := self._column_arrays(text)):
            return columns
        fields, *_ = Cursor(text).values(with_commas=False, first=True)
        if fields and all(isinstance(cells, dict) for cells in fields.values()):
            # pandas writes each column as an object, keyed by the index.
            index = dict.fromkeys(chain.from_iterable(fields.values()))
            self._make_room(len(fields), len(index))
            return {key: column_of(map(cells.get, index)) for key, cells in fields.items()}
        for key, value in fields.items():
            _refuse_wrapped_rows(key, value)
        return self._rows(text, first=True)

    def _column_arrays(self, text: str) -> Part | None:
        columns: list[tuple[str, pa.Array]] = []
        for key, cells in Cursor(text).fields():
            _refuse_wrapped_rows(key, cells)
            if not isinstance(cells, list):
                return None
            columns.append((key, column_of(cells)))
            check_shape(self._limits, len(columns))
        first, rows = columns[0][0], len(columns[0][1])
        for key, column in columns:
            if len(column) != rows:
                raise InvalidInput(
                    f"The JSON column {quoted(key)} has {len(column):,} values where "
                    f"{quoted(first)} has {rows:,}"
                )
        return without_repeats(columns)

    def _make_room(self, columns: int, rows: int) -> None:
        check_shape(self._limits, columns)
        self._cells += columns * rows
        check_padding(self._limits, self._cells, self._end)

    def _error(self, offset: int, cause: str) -> InvalidInput:
        line = line_at(self._text, offset)
        return InvalidInput(f"The JSON is not valid at line {line:,}, byte {offset:,}: {cause}")


def _refuse_wrapped_rows(key: str, value: Any) -> None:
    """Read as one row or one column, an envelope would pass for a table."""
    holds_rows = isinstance(value, list) and value and isinstance(value[0], dict | list)
    if holds_rows and key in ("cases", "data", "items", "records", "results", "rows"):
        raise InvalidInput(f"The JSON holds its rows under {quoted(key)}; {_SHAPES}")
