"""Turns a column of a table into a variable."""

from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Floats, Ints
from bndrift.networks.binning import RARE_CASES, cut_points, frequent_places
from bndrift.networks.intervals import number_name, range_name, ranges_between
from bndrift.tables import ColumnKind, Frame
from bndrift.tables.spellings import folded, loose_key, readings
from bndrift.variables import Variable

_FEW_NUMBERS = 12
_FEW_TEXTS = 20
_LEAST_KEPT_SHARE = 0.05


@dataclass(frozen=True)
class Coding:
    variable: Variable
    merged: Ints
    """Each state's code in the search for edges, where a thin tail joins the range beside it."""


def choose_coding(frame: Frame, column: str, weights: Floats | None) -> Coding | str:
    """The column's coding, or the reason why it cannot be a node."""
    kind = frame.kind(column)
    if kind.reason:
        return kind.reason
    if kind is ColumnKind.number:
        return _code_numbers(frame, column, weights)
    codes, names = frame.categories(column)
    counts = _counts(codes, weights, len(names))
    order = sorted(np.flatnonzero(counts).tolist(), key=lambda place: folded(names[place]))
    kept = frequent_places(counts[order]) if len(order) > _FEW_TEXTS else np.arange(len(order))
    return _categories(column, [names[place] for place in order], counts[order], kept)


def _counts(codes: Ints, weights: Floats | None, size: int) -> Floats:
    """The cases of each code from 0; a gap is -1."""
    return np.bincount(codes + 1, weights, size + 1)[1:].astype(np.float64)


def _code_numbers(frame: Frame, column: str, weights: Floats | None) -> Coding | str:
    # A word among numbers is an unknown value, as it is in a batch.
    numbers = frame.numbers(column, skip_words=True)
    values, places = np.unique(numbers, return_inverse=True)
    counts = _counts(places, weights, len(values))
    present = (counts > 0) & ~np.isnan(values)
    if present.sum() > _FEW_NUMBERS:
        return _ranges(column, values[present], counts[present])
    codes, spellings = frame.categories(column)
    names = [
        _plain_name(values[place], spellings[codes[np.argmax(places == place)]])
        for place in np.flatnonzero(present)
    ]
    counts = counts[present]
    # A number seen once shows that more are to come, and they must not count as unknown.
    open_ended = len(counts) > 2 and counts.min() == 1
    kept = np.flatnonzero(counts >= (RARE_CASES if open_ended else 0))
    if open_ended and 2 * counts[kept].sum() < counts.sum():
        return _ranges(column, values[present], counts)
    return _categories(column, names, counts, kept)


def _plain_name(number: float, spelling: str) -> str:
    """`1.5` for `1,50`, so that how a file was saved does not change the network."""
    plain = number_name(number)
    return plain if readings(folded(spelling)) == [loose_key(plain)] else spelling


def _ranges(column: str, values: Floats, counts: Floats) -> Coding:
    inner, cuts = cut_points(values, counts)
    ranges = ranges_between([-np.inf, *cuts, np.inf])
    variable = Variable(name=column, states=tuple(map(range_name, ranges)), ranges=ranges)
    return Coding(variable, np.searchsorted(inner, [*cuts, np.inf]))


def _categories(column: str, names: list[str], counts: Floats, kept: Ints) -> Coding | str:
    if not names:
        return "it is empty"
    if counts[kept].sum() < _LEAST_KEPT_SHARE * counts.sum():
        return "nearly all its values are rare, as those of an id are"
    states, other = [names[place] for place in kept], None
    if len(states) < len(names):
        other = "other"
        while other in map(folded, states):
            other += " values"
        states.append(other)
    return Coding(Variable(name=column, states=tuple(states), other=other), np.arange(len(states)))
