"""The states of a learned node: where to cut numbers, and which values to keep apart."""

import math

import numpy as np

from bndrift.arrays import Floats, Ints

MOST_KEPT_VALUES = 60
RARE_CASES = 5

_TAIL_SHARE = 0.005
_SLACK = 0.1
"""A cut may move by this part of a range's cases, to fall on a rounder number."""


def cut_points(values: Floats, counts: Floats) -> tuple[list[float], list[float]]:
    """Quantile cuts for ascending distinct finite values; and those with a cut for each tail.

    The thin tails are what puts the blame for a change of units on this column. Its new values
    land in a range that had few cases, so its children's rows for that range claim little.
    """
    total = counts.sum()
    ranges = 3 if total < 500 else 4 if total < 2000 else 5
    shares = counts.cumsum() / total
    places = _quantile_places(counts, ranges)
    tied = counts >= total / ranges / 2
    slacks = [0 if tied[place : place + 2].any() else _SLACK / ranges for place in places]
    inner = {_round_cut(values, shares, *pair) for pair in zip(places, slacks, strict=True)}
    return sorted(inner), sorted(inner | _tail_cuts(values, shares, inner))


def _quantile_places(counts: Floats, ranges: int) -> list[int]:
    """After which values to cut. A value with a range's worth of cases gets a range of its own."""
    heavy = np.flatnonzero(counts >= counts.sum() / ranges)
    places = {*(heavy - 1), *heavy}
    rest = counts.copy()
    rest[heavy] = 0
    if rest.any():
        left = max(2, ranges - len(heavy))
        shares = rest.cumsum() / rest.sum()
        places |= {np.abs(shares - step / left).argmin() for step in range(1, left)}
    return sorted(int(place) for place in places if 0 <= place < len(counts) - 1)


def _tail_cuts(values: Floats, shares: Floats, inner: set[float]) -> set[float]:
    low = int(shares.searchsorted(_TAIL_SHARE, "right")) - 1
    high = int(shares.searchsorted(1 - _TAIL_SHARE))
    cuts = {_round_cut(values, shares, high, _TAIL_SHARE / 2)}
    if low >= 0:
        cuts.add(_round_cut(values, shares, low, _TAIL_SHARE / 2))
    elif values[0] > 0:  # Smaller units would go below the least value.
        cuts.add(_roundest(values[0] / 2, values[0]))
    return {
        cut for cut in cuts if not min(inner, default=cut) <= cut <= max(inner, default=-math.inf)
    }


def _round_cut(values: Floats, shares: Floats, place: int, slack: float) -> float:
    """A round number that has about the cases up to `place` at or below it."""
    first = int(shares.searchsorted(shares[place] - slack))
    after = int(shares.searchsorted(shares[place] + slack, "right"))
    if after == len(values) or (after == first + 1 and _is_short(values[place])):
        return float(values[place]) if _is_short(values[place]) else _just_above(values[place])
    return _roundest(values[first], values[after])


def _is_short(number: float) -> bool:
    return float(f"{number:.6g}") == number


def _just_above(number: float) -> float:
    return _roundest(number, float(number) + abs(float(number)) / 100)


def _roundest(low: float, high: float) -> float:
    """The number in [low, high) with the fewest digits; of several, the most central."""
    low, high = float(low), float(high)
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    for digits in range(17):
        if low <= (candidate := float(f"{middle:.{digits}e}")) < high:
            return candidate
    return low


def frequent_places(counts: Floats) -> Ints:
    """Which values of a wide column get a state of their own. `counts` are in order of name.

    Values that came out on top by luck would be rarer in fresh data, which would look like drift.
    So a value must be clearly ahead of the first one left out. Where many values are about as
    common as that one, they fill the free places by name.
    """
    ranked = np.sort(counts)[::-1]
    edge = float(ranked[MOST_KEPT_VALUES]) if len(ranked) > MOST_KEPT_VALUES else 0.0
    noise = math.sqrt(edge)
    kept = counts >= max(RARE_CASES, edge + 4 * noise)
    if edge - 5 * noise >= RARE_CASES:
        level = np.flatnonzero(~kept & (counts >= edge - 5 * noise))
        kept[level[: MOST_KEPT_VALUES - kept.sum()]] = True
    return np.flatnonzero(kept)
