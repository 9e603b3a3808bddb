"""A spreadsheet's row of totals, which would pass for a case, or double the counts."""

import math
import re

import numpy as np

from bndrift.errors import InvalidInput, quoted
from bndrift.tables.arrow import distinct
from bndrift.tables.numbers import likely_numbers
from bndrift.tables.source import Source
from bndrift.tables.spellings import folded, readings

_LABEL = re.compile(r"(?:grand )?totals?:?|sum:?|all")


def refuse_totals(source: Source) -> None:
    """`Total` may be a state, so the row must also hold the sum of a column."""
    cells = ((place, folded(text)) for place, text in enumerate(source.last_row()))
    filled = ((place, text) for place, text in cells if text and place < len(source.header))
    _, label = next(filled, (0, ""))
    if not _LABEL.fullmatch(label):
        return
    for place, text in filled:
        if (totals := readings(text)) and any(totals):
            rows, whole = _sum_of(source, place)
            if rows > 2 and any(math.isclose(whole, 2 * float(t), rel_tol=1e-6) for t in totals):
                raise InvalidInput(
                    f"The last row is no case: it holds the total of column "
                    f"{quoted(source.header[place])}. Delete that row"
                )


def _sum_of(source: Source, place: int) -> tuple[int, float]:
    """How many numbers a column has, and their sum."""
    count, total, mark = 0, 0.0, "," if source.decimal_commas_likely else "."
    for column in source.column(place):
        texts, places = distinct(column)
        numbers = np.append(likely_numbers(texts, mark), np.nan)[places]
        numbers = numbers[np.isfinite(numbers)]
        count, total = count + len(numbers), total + sum(numbers.tolist())
    return count, total
