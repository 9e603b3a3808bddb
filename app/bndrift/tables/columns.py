"""One column of a source, read as what its user needs, with errors that name their place."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from bndrift.arrays import Bools, Floats, Ints
from bndrift.errors import InvalidInput, quoted
from bndrift.tables.arrow import as_text, distinct
from bndrift.tables.numbers import (
    NumberParser,
    WholeColumn,
    is_numeric,
    spelt_missing,
    typed_numbers,
)
from bndrift.tables.source import Source
from bndrift.tables.times import TimeParser, Times

Result = TypeVar("Result")

MOST_CASES = 2**53


class ColumnReader:
    """`rows` are the rows' numbers in the table, from 0, by which an error names one."""

    def __init__(self, name: str, whole: WholeColumn, decimal_commas_likely: bool) -> None:
        self.name = name
        self.number_parser = NumberParser(whole, decimal_commas_likely)
        self._time_parser = TimeParser(whole)

    @classmethod
    def of(cls, source: Source, place: int) -> "ColumnReader":
        whole = partial(source.column, place)
        return cls(source.header[place], whole, source.decimal_commas_likely)

    def attempt(self, read: Callable[..., Result], *arguments: Any) -> Result:
        """Call `read`, adding the column's name to its complaints."""
        try:
            return read(*arguments)
        except (InvalidInput, pa.ArrowException, UnicodeError) as error:
            raise column_error(self.name, error) from error

    def numbers(self, column: pa.Array, rows: Ints, skip_words: bool = False) -> Floats:
        """NaN where a value is missing."""
        if is_numeric(column):
            return typed_numbers(column)
        texts, places = self.attempt(distinct, column)
        numbers = self.attempt(self.number_parser.parse, texts)
        if not skip_words and (gaps := np.isnan(numbers)).any():
            wrong = np.append(gaps & ~spelt_missing(texts), False)[places]
            self._refuse(wrong, column, rows, "a number")
        return np.append(numbers, np.nan)[places]

    def weights(self, column: pa.Array, rows: Ints) -> Ints:
        numbers = self.numbers(column, rows)
        whole = (numbers >= 0) & (numbers < MOST_CASES) & (numbers == np.floor(numbers))
        self._refuse(~whole, column, rows, "a count: a whole number from 0, below 2**53")
        return numbers.astype(np.int64)

    def times(self, column: pa.Array, rows: Ints) -> Times:
        times = self.attempt(self._time_parser.parse, column)
        self._refuse(np.isnat(times), column, rows, "a date or time, such as 2024-01-31")
        return times

    def _refuse(self, wrong: Bools, column: pa.Array, rows: Ints, expected: str) -> None:
        if wrong.any():
            index = int(wrong.argmax())
            value = self.attempt(as_text, column.slice(index, 1))[0].as_py()
            raise InvalidInput(
                f"Row {rows[index] + 1:,} below the header, column {quoted(self.name)}: "
                f"expected {expected}, got {quoted(value) if value else 'nothing'}"
            )


def column_error(name: str, error: Exception) -> InvalidInput:
    cause = error if isinstance(error, InvalidInput) else f"it is damaged: {quoted(error, 200)}"
    return InvalidInput(f"Column {quoted(name)}: {cause}")
