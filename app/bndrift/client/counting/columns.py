"""One node's column in an engine, and what is known so far of its values."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from bndrift.client.counting.expressions import binned, first_of, looked_up, parsed
from bndrift.errors import InvalidInput
from bndrift.tables import MISSING, Coder
from bndrift.tables.coder import UNKNOWN
from bndrift.tables.columns import column_error
from bndrift.tables.numbers import NumberParser
from bndrift.tables.spellings import shortened, tidy

_FIRST_STATE = -UNKNOWN
_GAP = MISSING - UNKNOWN


class EngineColumn:
    """The engine gives a digit to the values in `known`, and `default` to all others.

    It never judges a spelling itself: `Coder` does that here, on the distinct values.
    """

    def __init__(self, name: str, title: str, dtype: Any, coder: Coder) -> None:
        if dtype.is_nested():
            raise column_error(title, InvalidInput("it holds lists or records, not single values"))
        self.name, self.title, self.dtype, self.coder = name, title, dtype, coder
        variable = coder.variable
        self.is_numeric = dtype.is_numeric() and (bool(variable.ranges) or not dtype.is_decimal())
        self.reads_numbers = bool(variable.ranges) and not self.is_numeric and dtype != nw.Boolean
        self.mark = "."
        self.default = 0
        self.unmatched = variable.states.index(variable.other) - UNKNOWN if variable.other else 0
        self.known: dict[Any, int] = {}

    @property
    def key(self) -> nw.Expr:
        """The value as a whole number, a float or text."""
        column = nw.col(self.name)
        if self.dtype == nw.Boolean:
            return column.cast(nw.Int32)
        if not self.is_numeric:
            return column.cast(nw.String)
        if self.dtype == nw.Float32:
            # Widened directly, 0.1 would become 0.10000000149 and leave the range that ends there.
            column = column.cast(nw.String)
        return column if self._is_whole else column.cast(nw.Float64)

    @property
    def digit(self) -> nw.Expr:
        gaps = [(nw.col(self.name).is_null(), _GAP)]
        if self.dtype.is_float():
            gaps.append((nw.col(self.name).is_nan(), self._digits([math.nan])[0]))
        digit = first_of(gaps, looked_up(self.key, self.known, self.default))
        if self.reads_numbers:
            number = parsed(self.key.str.strip_chars(), self.mark)
            digit = binned(number, self.coder.variable, _FIRST_STATE, digit)
        elif self.is_numeric and self.coder.variable.ranges:
            digit = binned(self.key, self.coder.variable, _FIRST_STATE, digit)
        return digit.cast(nw.Int32)

    def guess(self) -> None:
        """Start with the likely values, so that clean data takes one scan."""
        variable = self.coder.variable
        texts = [] if variable.ranges else [*variable.states, *(variable.state_labels or ())]
        texts += ["0", "1"] if self.dtype == nw.Boolean or self.is_numeric else [""]
        values = []
        for text in texts:
            with suppress(ValueError, OverflowError):
                value = self._value(text)
                if value == value and self._array([value]):
                    values.append(value)
        self._remember(values, self._digits(values))

    def learn(self, texts: Sequence[str], cases: Sequence[int]) -> tuple[set[int], Counter[str]]:
        """Take in values that had no digit. Gives their digits, and the unknown ones' cases."""
        values = [self._value(text) for text in texts]
        digits = self._digits(values)
        self.default = self.unmatched
        self._remember(values, digits)
        names = self._array(values).cast(pa.string()).to_pylist()
        unknown: Counter[str] = Counter()
        for name, digit, count in zip(names, digits, cases, strict=True):
            if digit == 0:
                unknown[shortened(tidy(name))] += count
        return set(digits), unknown

    @property
    def _is_whole(self) -> bool:
        return self.dtype.is_integer() and not self.coder.variable.ranges

    def _value(self, text: str) -> Any:
        """A key from its text."""
        if self.dtype == nw.Boolean or self._is_whole:
            return int(text)
        return float(text) if self.is_numeric else text

    def _array(self, values: Sequence[Any]) -> pa.Array:
        """Keys as the column would reach the service."""
        if self.dtype == nw.Boolean:
            return pa.array(list(map(bool, values)), pa.bool_())
        if self._is_whole:
            return pa.array(list(map(str, values)), pa.string())
        return pa.array(values, pa.float64() if self.is_numeric else pa.string())

    def _digits(self, values: Sequence[Any]) -> list[int]:
        parser = NumberParser()
        parser.parse(pa.array([f"0{self.mark}5", " "]))
        codes = self.coder.encode(self._array(values), [], parser)
        digits: list[int] = (np.maximum(codes, UNKNOWN).astype(np.int64) - UNKNOWN).tolist()
        return digits

    def _remember(self, values: Sequence[Any], digits: Sequence[int]) -> None:
        pairs = zip(values, digits, strict=True)
        self.known |= {value: digit for value, digit in pairs if digit != self.default}
