"""A table as state codes, piece by piece."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from bndrift.arrays import Bools, Ints
from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.tables.arrow import mask
from bndrift.tables.coder import Coder
from bndrift.tables.columns import MOST_CASES, ColumnReader, column_error
from bndrift.tables.formats import open_table
from bndrift.tables.names import listed, match_columns, need_column
from bndrift.tables.source import Block, Expected, OtherColumns, Source, blank_rows, block_rows
from bndrift.tables.spellings import MISSING, folded, shortened, storable
from bndrift.tables.times import Times
from bndrift.unpacking import Body
from bndrift.variables import Variable


@dataclass(frozen=True)
class Piece:
    codes: Ints
    """(variables, rows): a state's index, `MISSING`, or -2 - i for the i-th unknown value."""
    weights: Ints | None
    """How many cases each row stands for."""
    times: Times | None


@dataclass(frozen=True)
class _Plan:
    """Where in one header everything is."""

    places: list[int | None]
    count: int | None
    time: int | None
    read: list[int]
    absent: list[str]
    ignored: list[str]


class CaseReader:
    """Reads tables as cases of these variables. `columns` maps a node to its column's name.

    Build it once and keep it: it remembers headers and spellings, and threads may share it.
    """

    def __init__(
        self, variables: Sequence[Variable], columns: Mapping[str, str], limits: Limits
    ) -> None:
        self.variables, self.limits = tuple(variables), limits
        self.coders = [Coder(variable) for variable in variables]
        self.columns = dict(columns)
        self._names = [columns.get(variable.name, variable.name) for variable in variables]
        names = self._names + [variable.label for variable in variables if variable.label]
        self.expected = Expected(frozenset(map(folded, names)), len(set(self._names)))
        self.plan = lru_cache(maxsize=4)(self._plan)

    def read(
        self,
        body: Body | Source,
        *,
        count_column: str | None = None,
        time_column: str | None = None,
    ) -> "Cases":
        return Cases(self, body, count_column, time_column)

    def _plan(
        self, header: tuple[str, ...], count_column: str | None, time_column: str | None
    ) -> _Plan:
        places = match_columns(header, self.variables, self.columns)
        if all(place is None for place in places):
            raise InvalidInput(
                f"The table has none of the needed columns ({listed(self._names)}); "
                f"it has {listed(header)}. Does it lack its header?"
            )
        count = None if count_column is None else need_column(header, count_column, "count_column")
        time = None if time_column is None else need_column(header, time_column, "time_column")
        if count is not None and count in places:
            raise InvalidInput(f"The count_column {quoted(count_column)} is a node's column")
        read = {place for place in (*places, count, time) if place is not None}
        absent = [v.name for v, place in zip(self.variables, places, strict=True) if place is None]
        extra = [name for place, name in enumerate(header) if place not in read and name.strip()]
        ignored = [shortened(storable(name)) for name in dict.fromkeys(extra)]
        return _Plan(places, count, time, sorted(read), absent, ignored)


class Cases:
    """Iterate once for the pieces; errors arise then, and the attributes are complete after."""

    def __init__(
        self,
        reader: CaseReader,
        body: Body | Source,
        count_column: str | None,
        time_column: str | None,
    ) -> None:
        self._reader, self._body = reader, body
        self._options = count_column, time_column
        self.absent: list[str] = []
        """The variables that have no column."""
        self.ignored: list[str] = []
        """The named columns that nothing needs."""
        self.unknown_values: list[list[str]] = [[] for _ in reader.variables]
        """Per variable. A code past the end of its list is counted but not named."""

    def __iter__(self) -> Iterator[Piece]:
        reader = self._reader
        with open_table(self._body, reader.limits, reader.expected) as source:
            if not source.header:
                return  # JSON without rows has no keys to hold against the variables.
            plan = reader.plan(source.header, *self._options)
            self.absent, self.ignored = list(plan.absent), list(plan.ignored)
            yield from _Pass(source, plan, reader.coders, self.unknown_values).pieces()


class _Pass:
    """One reading of a source."""

    def __init__(
        self, source: Source, plan: _Plan, coders: list[Coder], unknown: list[list[str]]
    ) -> None:
        self._source, self._plan = source, plan
        self._work = list(zip(plan.places, coders, unknown, strict=True))
        ranged = [place for place, coder, _ in self._work if coder.variable.ranges]
        self._readers = {
            place: ColumnReader.of(source, place)
            for place in (*ranged, plan.count, plan.time)
            if place is not None
        }
        self._others = OtherColumns(source, plan.read)
        self._total = 0

    def pieces(self) -> Iterator[Piece]:
        start = 0
        for block in self._blocks():
            codes, rows = self._codes(block), np.arange(start, start + len(block[0]))
            kept = self._rows_with_content(block, codes, start)
            start += len(rows)
            if kept is not None:
                codes, rows = codes.compress(kept, axis=1), rows[kept]
            if len(rows):
                yield self._piece(block, codes, rows, kept)

    def _blocks(self) -> Iterator[Block]:
        """Blocks are cut again where absent variables would make a piece large."""
        step = 2 * block_rows(len(self._work))
        for block in self._source.blocks(self._plan.read):
            rows = len(block[0])
            for start in range(0, rows, step):
                yield block if rows <= step else [column.slice(start, step) for column in block]

    def _codes(self, block: Block) -> Ints:
        columns = dict(zip(self._plan.read, block, strict=True))
        codes: list[Ints] = []
        for place, coder, unknown in self._work:
            if place is None:
                codes.append(np.full(len(block[0]), MISSING, np.int8))
                continue
            parser = self._readers[place].number_parser if place in self._readers else None
            try:
                codes.append(coder.encode(columns[place], unknown, parser))
            except (InvalidInput, pa.ArrowException, UnicodeError, IndexError) as error:
                raise column_error(self._source.header[place], error) from error
        return np.concatenate(codes).reshape(len(codes), -1)

    def _rows_with_content(self, block: Block, codes: Ints, start: int) -> Bools | None:
        """Which rows have any field that is not empty; None if all have."""
        if not (codes[0] == MISSING).any() or not (codes == MISSING).all(axis=0).any():
            return None
        empty = blank_rows(block)
        if empty.any():
            empty &= self._others.blank_rows(start, len(empty))
        return ~empty if empty.any() else None

    def _piece(self, block: Block, codes: Ints, rows: Ints, kept: Bools | None) -> Piece:
        def column(place: int) -> pa.Array:
            whole = block[self._plan.read.index(place)]
            return whole if kept is None else whole.filter(mask(kept))

        count, time = self._plan.count, self._plan.time
        weights = None if count is None else self._readers[count].weights(column(count), rows)
        times = None if time is None else self._readers[time].times(column(time), rows)
        if weights is not None:
            # The sum in floats guards the exact one against overflow.
            self._total += int(weights.sum()) if weights.sum(dtype=float) < 2**62 else 2**62
            if self._total > MOST_CASES:
                raise InvalidInput("The counts add up to more than 2**53 cases")
        return Piece(codes, weights, times)
