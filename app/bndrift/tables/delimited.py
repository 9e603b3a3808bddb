"""CSV and its relatives, parsed by Arrow in stretches of whole rows."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
import pyarrow.csv as arrow_csv

from bndrift.errors import InvalidInput, quoted
from bndrift.limits import MEGABYTE, Limits
from bndrift.tables.ahead import map_ahead
from bndrift.tables.arrow import CODED_TEXT
from bndrift.tables.dialect import (
    Dialect,
    find_dialect,
    has_decimal_commas,
    last_row,
    plain_dialect,
)
from bndrift.tables.quoting import last_line_end, whole_rows
from bndrift.tables.source import Block, Expected, Source, check_shape, cut, refusing_damage
from bndrift.unpacking import Body, line_at, part_of, size_of

Stretch = tuple[int, bytes | memoryview]
"""Where in the text some whole rows start, and those rows."""

_STRETCH = 8 * MEGABYTE
_LEAST_STRETCH = MEGABYTE // 2
_LONGEST_ROW = 64 * MEGABYTE
_HEAD = 4 * MEGABYTE
_SHORT_HEAD = 2**16
_GLANCE = 2**12


class DelimitedSource(Source):
    def __init__(self, text: Body, limits: Limits, expected: Expected) -> None:
        self._text = text
        self._dialect = _dialect_of(text, limits, expected)
        self.header = self._dialect.header
        self.decimal_commas_likely = has_decimal_commas(
            part_of(text, self._dialect.start, _GLANCE), self._dialect.separator
        )

    def last_row(self) -> Sequence[str]:
        start = max(size_of(self._text) - _GLANCE, self._dialect.start)
        return last_row(part_of(self._text, start, _GLANCE), self._dialect.separator)

    def blocks(self, places: Sequence[int]) -> Iterator[Block]:
        for table in map_ahead(partial(self._parse, tuple(places)), self._stretches()):
            for batch in table.to_batches():
                yield from cut(batch.columns)

    def _stretches(self) -> Iterator[Stretch]:
        start, total = self._dialect.start, size_of(self._text)
        # Enough stretches to keep two cores busy, each with enough rows to be worth its columns.
        size = usual = min(max(total // 7, _LEAST_STRETCH, 8192 * len(self.header)), _STRETCH)
        while start < total:
            last = start + size >= total
            end, rows = whole_rows(part_of(self._text, start, size), self._dialect.separator, last)
            if end:
                yield start, rows
                start, size = start + end, usual
            elif last or size >= _LONGEST_ROW:
                raise InvalidInput(
                    f"Line {line_at(self._text, start):,} opens a quote or a row that never ends; "
                    "is the file cut off?"
                )
            else:
                size *= 2

    def _parse(self, places: tuple[int, ...], stretch: Stretch) -> pa.Table:
        """Passes over empty rows of any width, and names a ragged one."""
        separator, ragged = self._dialect.separator, []

        def judge(row: Any) -> str:
            if not row.text.replace(separator, "").replace('""', "").strip():
                return "skip"
            ragged.append(row)
            return "error"

        options = arrow_csv.ParseOptions(delimiter=separator, invalid_row_handler=judge)
        with refusing_damage("CSV"):
            try:
                return parse_rows(stretch[1], len(self.header), places, options)
            except pa.ArrowInvalid as error:
                if not ragged:
                    raise
                raise self._ragged(ragged[0], *stretch) from error

    def _ragged(self, row: Any, start: int, rows: bytes | memoryview) -> InvalidInput:
        whole, text = bytes(rows), row.text.encode()
        lines = (found.start() for found in re.finditer(rb"(?<![^\r\n])[^\r\n]", whole))
        ends = (text + b"\n", text + b"\r")
        at = next((at for at in lines if whole.startswith(ends, at)), len(whole) - len(text))
        line = line_at(self._text, start) + line_at(whole, at) - 1
        return InvalidInput(
            f"Line {line:,} has {row.actual_columns:,} fields where the header has "
            f"{row.expected_columns:,}, so the file is ragged or cut off: {quoted(row.text)}"
        )


def parse_rows(
    rows: bytes | memoryview, width: int, places: tuple[int, ...], options: arrow_csv.ParseOptions
) -> pa.Table:
    """The fields at these places as dictionaries of text. Arrow gets the rows as one block."""
    names, conversion = _conversion(width, places)
    reading = arrow_csv.ReadOptions(use_threads=False, block_size=len(rows) + 1, column_names=names)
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
        head = head[: last_line_end(head)]
        if not head:
            raise InvalidInput(f"Line 1 is longer than {_HEAD:,} bytes, so it is no header")
    return find_dialect(head, expected)
