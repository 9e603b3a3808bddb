"""Range states and their names, such as `(420, 610]`."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np

from bndrift.arrays import Floats
from bndrift.networks.network import Network, Node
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


def are_adjoining(ranges: Sequence[Range]) -> bool:
    return (
        all(end is None or math.isfinite(end) for ends in ranges for end in ends)
        and all(low is None or high is None or low <= high for low, high in ranges)
        and all(high is not None and high == low for (_, high), (low, _) in pairwise(ranges))
    )


@dataclass(frozen=True)
class Intervals:
    order: list[int]
    """The places of the names, from the lowest interval to the highest."""
    ranges: tuple[Range, ...]
    right_closed: bool


def spelt_intervals(names: Sequence[str]) -> Intervals | None:
    """The intervals that the names spell, if they all do and each number falls in at most one."""
    matches = list(takewhile(bool, map(_INTERVAL.fullmatch, names)))
    if not names or len(matches) < len(names):
        return None
    parts = [match.groups() for match in matches if match]
    ends = [[float(end.replace("∞", "inf")) for end in part[1:3]] for part in parts]
    order = sorted(range(len(names)), key=ends.__getitem__)
    ranges = tuple(
        (None if low == -math.inf else low, None if high == math.inf else high)
        for low, high in sorted(ends)
    )
    joints = {(parts[low][3] == "]", parts[high][0] == "[") for low, high in pairwise(order)}
    if not are_adjoining(ranges) or not (joints <= {(True, False)} or joints == {(False, True)}):
        return None
    return Intervals(order, ranges, right_closed=joints != {(False, True)})


def with_spelt_ranges(network: Network, names: Iterable[str]) -> Network:
    """Give these nodes the ranges that their states spell. Such states then ascend."""
    spelt = {}
    for node in map(network.__getitem__, names):
        if found := spelt_intervals(node.states) or spelt_intervals(node.state_labels or ()):
            spelt[node.name] = found
    return Network(tuple(_in_order(network, node, spelt) for node in network.nodes))


def _in_order(network: Network, node: Node, spelt: Mapping[str, Intervals]) -> Node:
    if spelt.keys().isdisjoint(node.family):
        return node
    shape = network.shape(node.parents)
    rows = np.arange(len(node.table)).reshape(shape)
    for axis, parent in enumerate(node.parents):
        rows = rows.take(spelt[parent].order, axis) if parent in spelt else rows
    cases = None if node.cases is None else node.cases[rows.ravel()]
    node = replace(node, table=node.table[rows.ravel()], cases=cases)
    if not (own := spelt.get(node.name)):
        return node
    return replace(
        node,
        states=tuple(node.states[place] for place in own.order),
        state_labels=node.state_labels and tuple(node.state_labels[place] for place in own.order),
        ranges=own.ranges,
        right_closed=own.right_closed,
        table=node.table.take(own.order, axis=1),
    )
