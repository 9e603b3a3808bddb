"""Finding the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence

from bndrift.tables.source import Expected
from bndrift.tables.spellings import folded

Row = Sequence[str]

ROWS_SEARCHED = 100
_NUMBER_OR_DATE = re.compile(r"\s*[-+]?\d[-\d.,/: TZ+]*")


def known_names(row: Row, expected: Expected) -> int:
    return len(expected.names.intersection(map(folded, row)))


def find_header(rows: Sequence[Row], expected: Expected) -> int | None:
    """The row with the most expected names, or else the first that looks like a header."""
    by_shape = _first_like_a_header(rows)
    if by_shape is None or not expected.names:
        return by_shape
    known = [known_names(row, expected) for row in rows]
    return by_shape if known[by_shape] == max(known) else known.index(max(known))


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The number of fields that most fields' rows have, and how many rows have it."""
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths.items(), key=lambda item: (item[1] * min(item[0], 3), item), default=(0, 0))


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _first_like_a_header(rows: Sequence[Row]) -> int | None:
    """Titles and notes fill fewer fields than the table does, or stand apart from it."""
    width, _ = usual_width(rows)
    if not width:
        return None
    fullest = max(_filled(row) for row in rows if len(row) == width)
    wide = [index for index, row in enumerate(rows) if _spans(row, fullest)]
    first = wide[0]
    for index in wide[:10]:
        row = rows[index]
        if _filled(row) >= fullest:
            return index if _is_note(rows, first, index) and _could_be_names(row) else first
    return first


def _spans(row: Row, fullest: int) -> bool:
    unnamed_index = len(row) == 2 and not row[0] and bool(row[1])
    return 2 * (_filled(row) + unnamed_index) > fullest


def _is_note(rows: Sequence[Row], first: int, full: int) -> bool:
    """Whether the row `first` is a note above the row `full`, and no header with gaps."""
    row = rows[first]
    if not row[0].strip() and _filled(row) + 1 >= _filled(rows[full]):
        return False
    return (
        not all(map(_filled, rows[first:full]))
        or not _could_be_names(row)
        or len(row) + 1 < len(rows[full])
        or row[0].startswith("#")
        or ":" in row[0]
    )


def _could_be_names(row: Row) -> bool:
    names = [name for name in row if name.strip()]
    return len(set(names)) == len(names) and not any(map(_NUMBER_OR_DATE.fullmatch, names))
