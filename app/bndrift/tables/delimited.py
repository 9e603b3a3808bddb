"""CSV and its relatives, parsed by Arrow in stretches of whole rows."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import MEGABYTE, Limits
from bndrift.tables.arrow import CODED_TEXT
from bndrift.tables.dialect import Dialect, find_dialect, plain_dialect
from bndrift.tables.source import Block, Expected, Source, check_shape, cut, refusing_damage
from bndrift.unpacking import Body, part_of, size_of

_STRETCH = 8 * MEGABYTE
_LONGEST_ROW = 64 * MEGABYTE
_HEAD = 4 * MEGABYTE
_SHORT_HEAD = 2**16
_WORTH_THREADS = MEGABYTE // 2
_DOUBLED = rb'"(?:[^"]++|"")*+"'
_BACKSLASHED = rb'"(?:[^"\\]++|\\.|"")*+"'


class DelimitedSource(Source):
    def __init__(self, text: Body, limits: Limits, expected: Expected) -> None:
        self._text = text
        self._dialect = _dialect_of(text, limits, expected)
        self.header = self._dialect.header
        self.decimal_commas_likely = self._dialect.separator == ";"

    def blocks(self, places: Sequence[int]) -> Iterator[Block]:
        for start, rows in self._stretches():
            for batch in self._parse(rows, start, tuple(places)).to_batches():
                yield from cut(batch.columns)

    def _stretches(self) -> Iterator[tuple[int, bytes | memoryview]]:
        """Whole rows with doubled quotes, and the offset of each stretch."""
        start, total, size = self._dialect.start, size_of(self._text), _STRETCH
        while start < total:
            data = part_of(self._text, start, size)
            last = start + size >= total
            end, rows = _whole_rows(data, self._dialect.separator, last)
            if end:
                yield start, rows
                start, size = start + end, _STRETCH
            elif last or size >= _LONGEST_ROW:
                raise InvalidInput(
                    f"Line {self._line_at(start):,} opens a quote or a row that never ends; "
                    "is the file cut off?"
                )
            else:
                size *= 2

    def _parse(self, rows: bytes | memoryview, start: int, places: tuple[int, ...]) -> pa.Table:
        options = arrow_csv.ParseOptions(delimiter=self._dialect.separator, newlines_in_values=True)
        try:
            return parse_rows(rows, len(self.header), places, options)
        except pa.ArrowInvalid:
            return self._parse_carefully(bytes(rows), start, places)

    def _parse_carefully(self, rows: bytes, start: int, places: tuple[int, ...]) -> pa.Table:
        """Parse in one go, passing over empty rows of any width and naming a ragged one."""
        separator, ragged = self._dialect.separator, []

        def judge(row: Any) -> str:
            if not row.text.replace(separator, "").replace('""', "").strip():
                return "skip"
            ragged.append(row)
            return "error"

        options = arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=judge
        )
        with refusing_damage("CSV"):
            try:
                return parse_rows(rows, len(self.header), places, options, at_once=True)
            except pa.ArrowInvalid as error:
                if not ragged:
                    raise
                raise self._ragged(ragged[0], rows, start) from error

    def _ragged(self, row: Any, rows: bytes, start: int) -> InvalidInput:
        found = re.search(rb"(?<![^\r\n])%b(?![^\r\n])" % re.escape(row.text.encode()), rows)
        line = self._line_at(start) + _line_ends(rows[: found.start() if found else 0])
        return InvalidInput(
            f"Line {line:,} has {row.actual_columns:,} fields where the header has "
            f"{row.expected_columns:,}, so the file is ragged or cut off: {quoted(row.text)}"
        )

    def _line_at(self, offset: int) -> int:
        lines, before = 1, b""
        for start in range(0, offset, _STRETCH):
            data = part_of(self._text, start, min(_STRETCH, offset - start))
            lines += _line_ends(before + data) - _line_ends(before)
            before = data[-1:]
        return lines


def parse_rows(
    rows: bytes | memoryview,
    width: int,
    places: tuple[int, ...],
    options: arrow_csv.ParseOptions,
    *,
    at_once: bool = False,
) -> pa.Table:
    """The fields at these places as dictionaries of text, using both cores where that pays."""
    threads = len(rows) > _WORTH_THREADS and not at_once
    size = max(min(len(rows) // 2 + 4096, MEGABYTE), width * 4096) if threads else len(rows) + 1
    names, conversion = _conversion(width, places)
    reading = arrow_csv.ReadOptions(use_threads=threads, block_size=size, column_names=names)
    return arrow_csv.read_csv(pa.BufferReader(rows), reading, options, conversion)


@lru_cache(maxsize=64)
def _conversion(width: int, places: tuple[int, ...]) -> tuple[list[str], arrow_csv.ConvertOptions]:
    names = [str(place) for place in range(width)]
    wanted = [names[place] for place in places]
    # Empty lists spare Arrow building a trie of these spellings for every column.
    return names, arrow_csv.ConvertOptions(
        check_utf8=False,
        column_types=dict.fromkeys(wanted, CODED_TEXT),
        include_columns=wanted,
        null_values=[],
        true_values=[],
        false_values=[],
    )


def _dialect_of(text: Body, limits: Limits, expected: Expected) -> Dialect:
    if dialect := plain_dialect(part_of(text, 0, _SHORT_HEAD), expected):
        return dialect
    head = part_of(text, 0, _HEAD)
    first = head.partition(b"\n")[0].partition(b"\r")[0]
    check_shape(limits, max(map(first.count, (b",", b";", b"\t"))))
    if len(head) == _HEAD:
        head = head[: _last_line_end(head)]
        if not head:
            raise InvalidInput(f"Line 1 is longer than {_HEAD:,} bytes, so it is no header")
    return find_dialect(head, expected)


def _whole_rows(data: bytes, separator: str, last: bool) -> tuple[int, bytes | memoryview]:
    """How many bytes of the data are whole rows, and those rows as Arrow should see them."""
    end = len(data) if last else _last_line_end(data)
    rows: bytes | memoryview = memoryview(data)[:end]
    if b'"' not in data:
        return end, rows
    if b"\\" in data and b'\\"' in data:
        backslashed = _rows_end(rows, separator, _BACKSLASHED + b" *+")
        if backslashed > _rows_end(rows, separator, _DOUBLED + b" *+"):
            return backslashed, re.sub(_BACKSLASHED, _with_doubled_quotes, data[:backslashed])
    if np.count_nonzero(np.frombuffer(rows, np.uint8) == ord('"')) % 2:
        end = _rows_end(rows, separator, _DOUBLED + b" *+")
    if separator != " " and b" " in data and f'{separator} "'.encode() in data:
        return end, _without_padding(data[:end], separator)
    return end, rows[:end]


def _rows_end(rows: bytes | memoryview, separator: str, quoted_field: bytes) -> int:
    """Where the well-quoted rows end. A quote that does not start its field is plain text."""
    mark = re.escape(separator.encode())
    field = rb'(?:%b|(?!")[^%b\r\n]*+)' % (quoted_field, mark)
    found = re.match(rb"(?s)(?:%b(?:%b%b)*+(?:\r\n?|\n|\Z))*+" % (field, mark, field), rows)
    return found.end() if found else 0


def _with_doubled_quotes(field: re.Match[bytes]) -> bytes:
    parts = field[0][1:-1].split(b"\\\\")
    return b'"%b"' % b"\\".join(part.replace(b'\\"', b'""') for part in parts)


def _without_padding(rows: bytes, separator: str) -> bytes:
    """Arrow knows a quote only at the very start of a field."""
    mark = re.escape(separator.encode())
    return re.sub(rb"(?<![^%b\r\n]) *+(%b)" % (mark, _DOUBLED), rb"\1", rows)


def _last_line_end(data: bytes) -> int:
    return (data.rfind(b"\n") + 1) or (data.rfind(b"\r") + 1)


def _line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
