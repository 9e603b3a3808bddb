"""What every file format becomes: a header, and columns that come block by block."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bndrift.arrays import Bools
from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.tables.ahead import map_columns
from bndrift.tables.arrow import blanks, coded_if_text

Block = list[pa.Array]
"""The same rows of several columns."""

_BLOCK_CELLS = 2**22
_LEAST_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a table, which helps to find its header."""

    names: frozenset[str] = frozenset()
    """Column names, folded."""
    columns: int = 0
    """How many columns those names stand for."""


class Source(ABC):
    header: tuple[str, ...]
    decimal_commas_likely = False
    """Then `1.234` may be a whole number."""

    @abstractmethod
    def blocks(self, places: Sequence[int]) -> Iterator[Block]:
        """The columns at these different places, in blocks with rows. Each call starts anew."""

    def column(self, place: int) -> Iterator[pa.Array]:
        return (block[0] for block in self.blocks([place]))

    def last_row(self) -> Sequence[str]:
        """The last row that is not empty, in the formats that spreadsheets write."""
        return ()


class HeldSource(Source):
    """A table that is parsed already. A column that one of its parts lacks is null there."""

    def __init__(self, header: Sequence[str], parts: Sequence[Mapping[int, pa.Array]]) -> None:
        self.header = tuple(header)
        self._parts = parts

    def blocks(self, places: Sequence[int]) -> Iterator[Block]:
        for part in filter(None, self._parts):
            gap = pa.nulls(len(next(iter(part.values()))), pa.string())
            for block in cut([part.get(place, gap) for place in places]):
                yield map_columns(coded_if_text, block)


def block_rows(width: int) -> int:
    return max(_BLOCK_CELLS // max(width, 16), _LEAST_BLOCK_ROWS)


def cut(columns: Block) -> Iterator[Block]:
    """The columns in blocks of bounded size."""
    rows, step = len(columns[0]), block_rows(len(columns))
    for start in range(0, rows, step):
        yield columns if rows <= step else [column.slice(start, step) for column in columns]


def check_shape(limits: Limits, columns: int, rows: int = 0) -> None:
    """Refuse a table that is too wide, or that packs more cells than a CSV file could hold."""
    limits.check("columns", columns, "The number of columns")
    limits.check("body_bytes", rows * columns, "The unpacked size, at one byte a cell,")


def check_padding(limits: Limits, cells: int, file_bytes: int) -> None:
    """A few cells far apart make a small file, but a huge table once the gaps are filled in."""
    limits.check("empty_cells", cells - file_bytes, "The number of cells that the file leaves out")


@contextmanager
def refusing_damage(format_name: str) -> Iterator[None]:
    """Turn Arrow's complaints about a file into ours."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InvalidInput(
            f"The {format_name} file is cut off or damaged: {quoted(error, 200)}"
        ) from error


def blank_rows(block: Block) -> Bools:
    """The rows that are empty in every column of the block."""
    empty = np.ones(len(block[0]), bool)
    for column in block:
        empty &= blanks(column)
        if not empty.any():
            break
    return empty


class OtherColumns:
    """Tells whether rows are empty in the columns that were not read, reading them on demand."""

    def __init__(self, source: Source, read: Sequence[int]) -> None:
        self._places = sorted(set(range(len(source.header))) - set(read))
        self._blocks = source.blocks(self._places)
        self._end = 0
        self._held = np.empty(0, bool)

    def blank_rows(self, start: int, rows: int) -> Bools:
        """For these rows, which must come after those asked for before."""
        if not self._places:
            return np.ones(rows, bool)
        while self._end < start + rows:
            more = blank_rows(next(self._blocks))
            self._held = np.append(self._held[len(self._held) - max(self._end - start, 0) :], more)
            self._end += len(more)
        return self._held[len(self._held) - (self._end - start) :][:rows]
