"""Range states and their names, such as `(420, 610]`."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bndrift.arrays import Floats
from bndrift.networks.builder import are_adjoining
from bndrift.variables import Range, Variable

_NUMBER = r"[-+]?+(?:inf(?:inity)?+|∞|(?:\d++(?:\.\d*+)?+|\.\d++)(?:e[-+]?+\d++)?+)"
# pandas and R write (1, 2], Weka '(1-2]', aGrUM [1;2[, and bnlearn's BIF writer _1_2].
_INTERVAL = re.compile(
    rf"[\\']*+([\[(\]_]) *+({_NUMBER}) *+[-,;_] *+({_NUMBER}) *+([\])\[_])[\\']*+",
    re.IGNORECASE | re.ASCII,
)


def ranges_between(bounds: Sequence[float]) -> tuple[Range, ...]:
    return tuple(pairwise(None if math.isinf(bound) else float(bound) for bound in bounds))


def with_bounds(variable: Variable, bounds: Floats) -> Variable:
    """Give a variable the ranges [low, high) of Hugin and GeNIe; they name its nameless states."""
    names = [range_name(ends, right_closed=False) for ends in ranges_between(bounds.tolist())]
    points = bounds[1:] == bounds[:-1]
    # An interval of no width holds its one number, which the next interval then lacks.
    widened = np.append(bounds[0], np.where(points, np.nextafter(bounds[1:], np.inf), bounds[1:]))
    for place in np.flatnonzero(points):
        names[place] = number_name(bounds[place])
    ranges = ranges_between(widened.tolist())
    return replace(
        _with_other_names(variable, names, label=False), ranges=ranges, right_closed=False
    )


def with_values(variable: Variable, values: Floats) -> Variable:
    """Let each state be known by its number too."""
    return _with_other_names(variable, [number_name(value) for value in values], label=True)


def _with_other_names(variable: Variable, names: Sequence[str], *, label: bool) -> Variable:
    pairs = zip(variable.states, names, strict=True)
    states = tuple(state if state.strip() else name for state, name in pairs)
    if label and states != tuple(names):
        return replace(variable, states=states, state_labels=tuple(names))
    return replace(variable, states=states)


def range_name(ends: Range, right_closed: bool = True) -> str:
    low, high = ends
    left = "(-inf" if low is None else ("(" if right_closed else "[") + number_name(low)
    right = "inf)" if high is None else number_name(high) + ("]" if right_closed else ")")
    return f"{left}, {right}"


def number_name(number: float) -> str:
    """The shortest text that gives the number back."""
    return repr(float(number) + 0.0).removesuffix(".0")


def with_named_ranges(variable: Variable) -> Variable:
    """Give a variable the ranges that its states spell, if they all do and they adjoin."""
    if variable.ranges is not None:
        return variable
    for names in (variable.states, variable.state_labels or ()):
        if spelt := _spelt_ranges(names):
            return replace(variable, ranges=spelt[0], right_closed=spelt[1])
    return variable


def _spelt_ranges(names: Sequence[str]) -> tuple[tuple[Range, ...], bool] | None:
    matches = [match for name in names if (match := _INTERVAL.fullmatch(name))]
    if not names or len(matches) < len(names):
        return None
    ends = [[float(end.replace("∞", "inf")) for end in match.group(2, 3)] for match in matches]
    ranges = tuple(
        (None if low == -math.inf else low, None if high == math.inf else high)
        for low, high in ends
    )
    joints = {(below[4] == "]", above[1] == "[") for below, above in pairwise(matches)}
    if not are_adjoining(ranges) or not (joints <= {(True, False)} or joints == {(False, True)}):
        return None
    return ranges, joints != {(False, True)}
