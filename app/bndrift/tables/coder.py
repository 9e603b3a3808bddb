"""One variable's rules for turning values into state codes."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from bndrift.arrays import Floats, Ints
from bndrift.errors import InvalidInput, quoted
from bndrift.tables.arrow import distinct, from_numpy, from_texts
from bndrift.tables.numbers import NumberParser, is_numeric, typed_numbers
from bndrift.tables.spellings import (
    MISSING,
    MISSING_SPELLINGS,
    TRUTHS,
    folded,
    loose_key,
    readings,
    shortened,
    text_of,
    tidy,
)
from bndrift.variables import Variable

UNKNOWN = -2
"""The highest code of an unknown value."""
MOST_NAMED = 300
_UNNAMED = UNKNOWN - MOST_NAMED
_MOST_REMEMBERED = 500
_LONGEST_REMEMBERED = 100


class Coder:
    """Codes are a state's index, `MISSING`, or -2 - i for the i-th unknown value."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        names = list(enumerate(variable.states))
        labels = [pair for pair in enumerate(variable.state_labels or ()) if pair[1]]
        self._exact = _index((text, code) for code, text in labels)
        self._exact |= {text: code for code, text in names}
        self._loose = [
            _index((key(text), code) for code, text in spellings)
            for key in (folded, loose_key)
            for spellings in (names, labels)
        ]
        self._truths = _truth_codes(names) or _truth_codes(labels)
        self._unmatched = UNKNOWN if variable.other is None else self._exact[variable.other]
        self._dtype = np.min_scalar_type(-len(names) - 1)
        self._remembered: dict[str | None, int] = {None: MISSING}

    def encode_values(self, values: Sequence[object], unknown: list[str]) -> Ints:
        """The codes of JSON values. New unknown values are appended to `unknown`."""
        try:
            return self.encode(from_texts(list(map(text_of, values))), unknown, NumberParser())
        except InvalidInput as error:
            raise InvalidInput(f"Node {quoted(self.variable.name)}: {error}") from error

    def encode(self, column: pa.Array, unknown: list[str], parser: NumberParser | None) -> Ints:
        """The codes of a column. `parser` reads its numbers, if the variable has ranges."""
        if self.variable.ranges and is_numeric(column):
            numbers = typed_numbers(column)
            codes = self._bin(numbers)
            if not np.any((codes == UNKNOWN) & ~np.isnan(numbers)):
                return np.where(codes == UNKNOWN, MISSING, codes)
        texts, places = distinct(column)
        if self.variable.ranges:
            table = self._range_codes(texts, parser or NumberParser())
            lowest = table.min()
        else:
            found = self._codes(texts.to_pylist())
            table, lowest = np.array([*found, MISSING], self._dtype), min(found, default=0)
        if lowest == UNKNOWN:
            table = _with_unknown_named(table, texts, places, unknown)
        return table.take(places)

    def _codes(self, texts: list[str | None]) -> list[int]:
        remembered = self._remembered
        try:
            return [remembered[text] for text in texts]
        except KeyError:
            return [remembered[t] if t in remembered else self._learn(t or "") for t in texts]

    def _learn(self, text: str) -> int:
        code = self._match(text)
        room = len(self._remembered) < _MOST_REMEMBERED and len(text) <= _LONGEST_REMEMBERED
        if room or text in self._exact:
            self._remembered[text] = code
        return code

    def _match(self, text: str) -> int:
        if text in self._exact:
            return self._exact[text]
        plain = folded(text)
        by_name, by_label, *by_value = self._loose
        if plain in by_name or plain in by_label:
            return by_name[plain] if plain in by_name else by_label[plain]
        if plain in MISSING_SPELLINGS:
            return MISSING
        # `1,000` has two readings; the one with a decimal point decides `1.000`.
        keys = [*readings(plain)] if "," in plain else [loose_key(plain)]
        for index in (*by_value, self._truths):
            if found := {index[key] for key in keys if key in index}:
                return found.pop() if len(found) == 1 else UNKNOWN
        return self._unmatched

    def _range_codes(self, texts: pa.Array, parser: NumberParser) -> Ints:
        """The code of each text and of null: by range for a number in one, else by name."""
        table = self._bin(np.append(parser.parse(texts), np.nan))
        table[-1] = MISSING
        rest = np.flatnonzero(table == UNKNOWN)
        if len(rest):
            table[rest] = self._codes(texts.take(from_numpy(rest)).to_pylist())
        return table

    def _bin(self, numbers: Floats) -> Ints:
        """Each number's range, or UNKNOWN."""
        ranges = self.variable.ranges or ()
        lows = np.array([-np.inf if low is None else low for low, _ in ranges])
        highs = np.array([np.inf if high is None else high for _, high in ranges])
        side: Any = "left" if self.variable.right_closed else "right"
        codes = np.searchsorted(highs[:-1], numbers, side).astype(self._dtype)
        for point in np.flatnonzero(lows == highs):
            codes[numbers == lows[point]] = point
        codes[~((numbers >= lows[0]) & (numbers <= highs[-1]))] = UNKNOWN
        return codes


def _index(pairs: Iterable[tuple[Hashable, int]]) -> dict[Hashable, int]:
    """The code of each key; a key that fits two states is unknown."""
    index: dict[Hashable, int] = {}
    for key, code in pairs:
        index[key] = code if index.get(key, code) == code else UNKNOWN
    return index


def _truth_codes(spellings: list[tuple[int, str]]) -> dict[Hashable, int]:
    """For two states that are spelt as true and false, every other spelling of those."""
    codes = {TRUTHS.get(folded(tidy(text))): code for code, text in spellings}
    if len(spellings) != 2 or set(codes) != {True, False}:
        return {}
    return {loose_key(text): codes[truth] for text, truth in TRUTHS.items()}


def _with_unknown_named(table: Ints, texts: pa.Array, places: Ints, unknown: list[str]) -> Ints:
    """The table with a code of its own for each unknown value, the commonest first."""
    table = table.astype(np.promote_types(table.dtype, np.int16))
    counts = np.bincount(places[places >= 0], minlength=len(table))
    used = np.flatnonzero((table == UNKNOWN) & (counts > 0))
    used = used[np.argsort(-counts[used], kind="stable")][: 10 * MOST_NAMED]
    table[table == UNKNOWN] = _UNNAMED
    known = {text: index for index, text in enumerate(unknown)}
    # Each block may name only half of what is left, so a value that turns up late is named too.
    room = len(unknown) + (MOST_NAMED - len(unknown) + 1) // 2
    for place, text in zip(used, texts.take(from_numpy(used)).to_pylist(), strict=True):
        name = shortened(tidy(text))
        if name not in known and len(unknown) < room:
            known[name] = len(unknown)
            unknown.append(name)
        table[place] = UNKNOWN - known.get(name, MOST_NAMED)
    return table
