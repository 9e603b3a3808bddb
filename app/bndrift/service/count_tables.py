"""The body of `POST /counts`, and its tables as checked columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from bndrift.arrays import Ints
from bndrift.errors import InvalidInput, quoted
from bndrift.service.options import Options, Text
from bndrift.tables.columns import MOST_CASES
from bndrift.tables.names import listed

Count = Annotated[int, Field(ge=0, le=MOST_CASES)]


class CountTable(Options):
    columns: list[str]
    rows: list[list[Any]] = Field(fail_fast=True)
    """A value for each column, and then the number of cases that have those values."""


class CountedBatch(Options):
    cases: Count
    tables: list[CountTable] = Field(fail_fast=True)
    """One for each of the monitor's `families`. A table with more columns serves several."""
    absent_columns: list[str] = Field(default=[], fail_fast=True)
    """Needed columns that the data lacks."""
    ignored_columns: list[Text] = Field(default=[], fail_fast=True)
    """The data's other columns, to be listed in the result."""
    coded_for: str | None = None
    """The monitor's network, if the values are matched already. Columns are then node names, and
    a value is its state's position from 0, -1 if it is missing, or -2 if it is unknown."""
    unknown_values: dict[str, dict[Text, Count]] = {}
    """With `coded_for`: per node, the cases of its commonest unknown values."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, Sequence[Any]]
    weights: Ints


def checked_tables(batch: CountedBatch) -> list[Table]:
    return [_table(f"tables.{i}", table, batch.cases) for i, table in enumerate(batch.tables)]


def _table(place: str, table: CountTable, cases: int) -> Table:
    if len(set(table.columns)) < len(table.columns):
        raise InvalidInput(f"{place}: a column is there twice among {listed(table.columns)}")
    width = len(table.columns) + 1
    for index, row in enumerate(table.rows):
        if len(row) != width:
            raise InvalidInput(
                f"{place}.rows.{index}: expected {width} items, a value for each of"
                f" {listed(table.columns)} and then a count, not {len(row)}"
            )
        if not _is_count(row[-1]):
            raise InvalidInput(
                f"{place}.rows.{index}: expected a count, a whole number from 0 to 2**53,"
                f" not {quoted(row[-1])}"
            )
    *columns, counts = ([row[index] for row in table.rows] for index in range(width))
    if (total := sum(map(int, counts))) != cases:
        raise InvalidInput(
            f"{place} ({listed(table.columns)}) holds {total:,} cases, but `cases` is {cases:,}."
            " Every table must count every case, also those with a null in its columns"
        )
    return Table(dict(zip(table.columns, columns, strict=True)), np.array(counts, np.int64))


def _is_count(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= MOST_CASES and value == int(value)
