"""Counts a lazy or distributed frame inside its engine.

One scan counts every family. If it meets values that it was not told of, a second fetches those
values, and a third counts again if they differ in what they match.
"""

import operator
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

import narwhals as nw
import numpy as np

from bndrift.client.counting.columns import EngineColumn
from bndrift.client.counting.dialects import Frame, collected, with_plain_names
from bndrift.client.counting.expressions import is_blank, joined, parsed
from bndrift.client.counting.survey import settle_marks, unrecognised_values
from bndrift.client.counting.tally import Needs, Tally
from bndrift.errors import InvalidInput, quoted
from bndrift.tables.coder import MOST_NAMED
from bndrift.tables.columns import MOST_CASES


def count_in_engine(frame: Frame, needs: Needs, count_column: str | None) -> Tally:
    source = _Source(frame, needs, count_column)
    tally = source.count()
    may_have_blanks = source.has_bad_counts or _may_have_blank_rows(tally)
    recount, unknown_values = may_have_blanks, {}
    for position, digits, unknown in source.survey(tally):
        unknown_values[position] = unknown
        if len(digits) == 1:
            tally.move_unknown(position, *digits)
        recount |= len(digits) > 1
    if may_have_blanks:
        source.drop_blank_rows()
    if recount:
        tally = source.count()
    if source.has_bad_counts:
        raise InvalidInput(
            f"column {quoted(count_column)}: expected counts, which are whole numbers from 0"
        )
    for position, values in unknown_values.items():
        # A source that is being written to may have shown other rows to the survey.
        if values and values.total() <= tally.cases_with(position, 0):
            tally.unknown_values[position] = values
    return tally


class _Source:
    def __init__(self, frame: Frame, needs: Needs, count_column: str | None) -> None:
        header = tuple(frame.collect_schema())
        self._needs, self._plan = needs, needs.reader.plan(header, count_column, None)
        self._frame = with_plain_names(frame, header)
        self._schema = self._frame.collect_schema()
        self.has_bad_counts = self._had_rows = False
        self._weight = None if self._plan.count is None else self._count_of(f"c{self._plan.count}")
        coders = needs.reader.coders
        self._columns = {
            position: EngineColumn(f"c{at}", header[at], self._schema[f"c{at}"], coders[position])
            for position, at in enumerate(self._plan.places)
            if at is not None
        }
        if as_text := [column for column in self._columns.values() if column.reads_numbers]:
            self._had_rows = settle_marks(self._frame, as_text)
        for column in self._columns.values():
            column.guess()

    def drop_blank_rows(self) -> None:
        """This reads the ignored columns too, so it is done only if such rows may be there."""
        weight = nw.lit(1.0) if self._weight is None else self._weight
        self._weight = nw.when(is_blank(self._schema)).then(nw.lit(0.0)).otherwise(weight)

    def count(self) -> Tally:
        tally = Tally(self._needs, self._plan.absent, self._plan.ignored)
        starts = list(accumulate((group.size for group in tally.groups), initial=0))
        found = collected(self._cells(tally, starts))
        cells, cases = (found[name].cast("int64", safe=False).to_numpy() for name in ("value", "n"))
        self._check_not_used_up(len(found))
        self.has_bad_counts = bool((cells < 0).any())
        for group, start, end in zip(tally.groups, starts, starts[1:], strict=False):
            own = (cells >= start) & (cells < end)
            group.add(cells[own] - start, cases[own])
        return tally

    def survey(self, tally: Tally) -> Iterator[tuple[int, set[int], Counter[str]]]:
        """For each column with unrecognised values: their digits, and those that are unknown."""
        odd = {p: column for p, column in self._columns.items() if tally.cases_with(p, 0)}
        if not odd:
            return
        weight = nw.lit(1.0) if self._weight is None else self._weight
        found = unrecognised_values(self._frame, list(odd.values()), weight)
        self._check_not_used_up(sum(len(texts) for texts, _ in found))
        for (position, column), (texts, cases) in zip(odd.items(), found, strict=True):
            digits, unknown = column.learn(texts, cases)
            if len(texts) >= MOST_NAMED:
                digits.add(column.unmatched)
            yield position, digits, unknown

    def _check_not_used_up(self, rows: int) -> None:
        if self._had_rows and not rows:
            raise InvalidInput(
                "the frame had no rows on a second scan, so it reads a stream that is used up;"
                " store it as a table first"
            )
        self._had_rows = bool(rows)

    def _cells(self, tally: Tally, starts: list[int]) -> Frame:
        """A row for each cell of each group. The groups' cells are numbered one after another."""
        whole = nw.Int32 if starts[-1] < 2**31 else nw.Int64
        digits = {f"d{p}": column.digit.cast(whole) for p, column in self._columns.items()}
        cells = {}
        for group, start in zip(tally.groups, starts, strict=False):
            terms = [nw.col(f"d{position}") * stride for position, stride in group.strides.items()]
            cells[f"g{start}"] = (joined(operator.add, terms) + start).cast(whole)
        if self._weight is None:
            stacked = self._frame.select(**digits).select(**cells).unpivot(list(cells))
            return stacked.group_by("value").agg(n=nw.len())
        is_count = ~nw.col("n").is_null()
        cells = {name: nw.when(is_count).then(cell).otherwise(-1) for name, cell in cells.items()}
        weighted = self._frame.select(**digits, n=self._weight)
        stacked = weighted.select(nw.col("n").fill_null(0), **cells).unpivot(list(cells), index="n")
        return stacked.group_by("value").agg(nw.col("n").sum())

    def _count_of(self, name: str) -> nw.Expr:
        """Null where the column holds no count."""
        number = nw.col(name)
        if not self._schema[name].is_numeric():
            number = parsed(number.cast(nw.String).str.strip_chars(), ".")
        number = number.cast(nw.Float64)
        small = nw.when((number >= 0) & (number < float(MOST_CASES))).then(number)
        return nw.when(small == small.floor()).then(small)


def _may_have_blank_rows(tally: Tally) -> bool:
    """Whether each group has cases without any state."""
    return all(
        np.all([group.digits(position) < 2 for position in group.bases], axis=0).any()
        for group in tally.groups
    )
