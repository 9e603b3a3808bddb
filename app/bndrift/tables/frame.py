"""A whole table in memory, for learning networks and for classifiers."""

from collections.abc import Hashable, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

from bndrift.arrays import Floats, Ints
from bndrift.errors import InvalidInput, quoted
from bndrift.limits import Limits
from bndrift.tables.arrow import CODED_TEXT, TEXT, as_text, distinct, floats, from_numpy, mask, view
from bndrift.tables.coder import Coder
from bndrift.tables.columns import ColumnReader
from bndrift.tables.formats import open_table
from bndrift.tables.kinds import ColumnKind, kind_by_name, kind_of_numbers, kind_of_texts
from bndrift.tables.names import find_column, need_column
from bndrift.tables.numbers import NumberParser, is_numeric, spelt_missing
from bndrift.tables.source import Block, Expected, blank_rows
from bndrift.tables.spellings import MISSING, TRUTHS, folded, loose_key, storable, tidy
from bndrift.tables.times import Times, is_temporal
from bndrift.unpacking import Body
from bndrift.variables import Variable

_TRUTH_KEYS = {loose_key(text): truth for text, truth in TRUTHS.items()}


def read_frame(body: Body, limits: Limits, *, expected: Sequence[str] = ()) -> "Frame":
    """The whole table. `expected` are names of columns, which help to find its header."""
    hints = Expected(frozenset(map(folded, expected)), len(expected))
    with open_table(body, limits, hints) as source:
        blocks, size = [], 0
        for block in source.blocks(range(len(source.header))) if source.header else ():
            size += sum(_size_of(column) for column in block)
            limits.check("body_bytes", size, "The table's size in bytes in memory")
            blocks.append(block)
        columns = []
        for place, name in enumerate(source.header):
            reader = ColumnReader.of(source, place)
            columns.append((name, reader.attempt(_joined, [block[place] for block in blocks])))
        return Frame(columns, source.decimal_commas_likely)


class Frame:
    """Each method takes a column's name, exact or loose, and gives one value a row."""

    def __init__(self, columns: list[tuple[str, pa.Array]], decimal_commas_likely: bool) -> None:
        self._commas_likely = decimal_commas_likely
        kept = ~blank_rows([array for _, array in columns]) if columns else np.empty(0, bool)
        self._row_numbers = np.flatnonzero(kept)
        self._arrays: dict[str, pa.Array] = {}
        for place, (name, array) in enumerate(columns):
            if not name.strip() and blank_rows([array]).all():
                continue
            name = storable(name.strip()) or f"column {place + 1} (unnamed)"
            if name in self._arrays:
                raise InvalidInput(
                    f"The column {quoted(name)} is there twice. Does the table lack its header?"
                )
            self._arrays[name] = array if kept.all() else array.filter(mask(kept))
        self.columns = tuple(self._arrays)
        self.rows = len(self._row_numbers)

    def find(self, name: str) -> str | None:
        """The column that a name matches."""
        if name in self._arrays:
            return name
        place = find_column(self.columns, name)
        return None if place is None else self.columns[place]

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_arrays(list(self._arrays.values()), list(self.columns))

    def numbers(self, column: str, *, skip_words: bool = False) -> Floats:
        """NaN where a value is missing or infinite. A word is an error, unless it is skipped."""
        array, reader = self._open(column)
        numbers = reader.numbers(array, self._row_numbers, skip_words)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def numbers_of(self, columns: Sequence[str]) -> Floats:
        """Columns × rows, as `numbers` gives them. Plain ones are parsed together, for speed."""
        arrays = [self._arrays[self._exact(column)] for column in columns]
        plain = None if self._commas_likely else _plain_numbers(arrays)
        rows = [self.numbers(column) for column in columns] if plain is None else plain
        return np.reshape(rows, (len(columns), self.rows))

    def categories(self, column: str) -> tuple[Ints, list[str]]:
        """Codes, with `MISSING` for gaps, and the values in order of first appearance.

        Spellings that match loosely are one category, under the first of them.
        """
        texts, places = self._present(column)
        values = [tidy(text) for text in texts.to_pylist()]
        keys: list[Hashable] = [loose_key(value) for value in values]
        if all(key in _TRUTH_KEYS for key in keys) and _spell_two_truths(keys):
            keys = [_TRUTH_KEYS[loose_key(value)] for value in values]
        codes: dict[Hashable, int] = {}
        table = [codes.setdefault(key, len(codes)) for key in keys]
        firsts = np.unique(table, return_index=True)[1]
        return np.array([*table, MISSING], np.int32)[places], [values[first] for first in firsts]

    def texts(self, column: str) -> list[str | None]:
        """The values as written; None where a field is empty."""
        array, reader = self._open(column)
        return [text or None for text in reader.attempt(lambda: as_text(array).to_pylist())]

    def times(self, column: str) -> Times:
        """In UTC. A row without a time is an error."""
        array, reader = self._open(column)
        return reader.times(array, self._row_numbers)

    def encode(self, column: str, variable: Variable) -> Ints:
        """The variable's state codes: `MISSING` for a gap, and lower for an unknown value."""
        array, reader = self._open(column)
        return reader.attempt(Coder(variable).encode, array, [], reader.number_parser)

    def kind(self, column: str) -> ColumnKind:
        array, reader = self._open(column)
        if pa.types.is_nested(array.type) or _is_binary_data(array):
            return ColumnKind.text
        texts, places = self._present(column)
        places = places[places >= 0]
        if not len(places):
            return ColumnKind.empty
        if is_temporal(array):
            return ColumnKind.time
        if kind := kind_by_name(reader.name, len(places), len(texts)):
            return kind
        numbers = self._as_numbers(texts, places, reader)
        if numbers is None:
            return kind_of_texts(reader.name, texts, len(places))
        finite = numbers[np.isfinite(numbers)]
        return kind_of_numbers(reader.name, finite) if len(finite) else ColumnKind.empty

    def _as_numbers(self, texts: pa.Array, places: Ints, reader: ColumnReader) -> Floats | None:
        """The values, if they are numbers. A few words among many numbers are errors in them."""
        parser: NumberParser = reader.number_parser
        numbers = reader.attempt(parser.parse, texts)
        words = np.isnan(numbers)
        if words.any() and (len(texts) < 50 or words.mean() > 0.05):
            return None
        return numbers[places]

    def _present(self, column: str) -> tuple[pa.Array, Ints]:
        """The values that are not missing, in order of appearance, and each row's place or -1."""
        array, reader = self._open(column)
        texts, places = reader.attempt(distinct, array)
        first = np.full(len(texts) + 1, self.rows)
        np.minimum.at(first, places, np.arange(self.rows))
        used = np.flatnonzero((first[:-1] < self.rows) & ~spelt_missing(texts))
        used = used[np.argsort(first[used])]
        renumbered = np.full(len(texts) + 1, MISSING)
        renumbered[used] = np.arange(len(used))
        return texts.take(from_numpy(used)), renumbered[places]

    def _open(self, column: str) -> tuple[pa.Array, ColumnReader]:
        column = self._exact(column)
        return self._arrays[column], ColumnReader(column, tuple, self._commas_likely)

    def _exact(self, column: str) -> str:
        if column in self._arrays:
            return column
        return self.columns[need_column(self.columns, column, "this request")]


def _plain_numbers(arrays: list[pa.Array]) -> list[Floats] | None:
    """None unless every value is text that spells a finite number, without any format."""
    if not arrays or any(array.type != CODED_TEXT or array.null_count for array in arrays):
        return None
    texts = [array.dictionary for array in arrays]
    try:
        numbers = floats(pa.concat_arrays(texts))
    except pa.ArrowInvalid:
        return None
    if not np.isfinite(numbers).all():
        return None
    starts = accumulate(map(len, texts), initial=0)
    return [numbers[next(starts) :][view(array, np.int32)] for array in arrays]


def _spell_two_truths(keys: list[Hashable]) -> bool:
    """`t` and `y`, or `n` and `f`, with nothing to oppose them, may be different things."""
    letters = {key for key in keys if key in ("t", "y", "f", "n")}
    return not ({"t", "y"} <= letters or {"f", "n"} <= letters) or len(letters) < len(set(keys))


def _size_of(column: pa.Array) -> int:
    """As in a CSV file, a coded value costs a byte."""
    if isinstance(column, pa.DictionaryArray):
        return len(column)
    return int(column.get_total_buffer_size() if not column.offset else 0)


def _joined(parts: Block) -> pa.Array:
    """The blocks of a column as one array of numbers, times or coded text."""
    if not parts:
        return pa.nulls(0, TEXT)
    first = parts[0]
    if not (is_numeric(first) or is_temporal(first) or _is_opaque(first)):
        parts = [_coded(part) for part in parts]
    return parts[0] if len(parts) == 1 else pa.concat_arrays(parts)


def _coded(part: pa.Array) -> pa.Array:
    if not isinstance(part, pa.DictionaryArray):
        return as_text(part).dictionary_encode()
    texts = as_text(part.dictionary)
    if texts.null_count:
        return as_text(part).dictionary_encode()
    texts.validate(full=True)
    if part.type == CODED_TEXT:
        return part
    return pa.DictionaryArray.from_arrays(part.indices.cast(pa.int32()), texts)


def _is_opaque(array: pa.Array) -> bool:
    return bool(pa.types.is_nested(array.type)) or _is_binary_data(array)


def _is_binary_data(array: pa.Array) -> bool:
    values = array.dictionary if isinstance(array, pa.DictionaryArray) else array
    if values.type == TEXT or is_numeric(values):
        return False
    try:
        as_text(values)
    except InvalidInput:
        return True
    return False
