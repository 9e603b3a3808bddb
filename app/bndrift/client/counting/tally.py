"""What a monitor needs counted, and the counts so far.

A value is held as a digit: its code plus 2, so 0 is unknown and 1 is missing. The digits of a
group of columns make one number, a cell. Several families share a group, since counting a few
wide groups costs much less than counting many narrow ones.
"""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from bndrift.arrays import Ints
from bndrift.errors import TooLarge
from bndrift.limits import Limits
from bndrift.resources import MonitorInfo, NetworkInfo, NodeInfo
from bndrift.tables import CaseReader
from bndrift.tables.coder import MOST_NAMED, UNKNOWN
from bndrift.variables import Variable

_GROUP_CELLS = 2**18
_ALL_CELLS = 2**24
_DENSE_CELLS = 2**22
_NAMED_IN_BODY = MOST_NAMED // 6


@dataclass(frozen=True)
class Needs:
    network: str
    reader: CaseReader
    families: list[tuple[int, ...]]
    """Positions among the reader's variables."""

    @classmethod
    def of(cls, monitor: MonitorInfo, network: NetworkInfo) -> Self:
        needed = {column for family in monitor.families for column in family}
        variables: list[Variable] = []
        readers_of = defaultdict(list)
        for node in network.nodes:
            column = monitor.columns.get(node.name, node.name)
            if column in needed and node.name not in monitor.hidden:
                readers_of[column].append(len(variables))
                variables.append(_variable(node))
        families = [
            tuple(position for column in family for position in readers_of[column])
            for family in monitor.families
        ]
        reader = CaseReader(variables, monitor.columns, Limits(body_bytes=sys.maxsize))
        return cls(network.name, reader, families)


@dataclass
class Group:
    bases: dict[int, int] = field(default_factory=dict)
    """The number of digits of each variable, by position."""
    families: list[tuple[int, ...]] = field(default_factory=list)
    cells: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    cases: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    @property
    def size(self) -> int:
        return math.prod(self.bases.values())

    @property
    def strides(self) -> dict[int, int]:
        bases = list(self.bases.values())
        return {position: math.prod(bases[i + 1 :]) for i, position in enumerate(self.bases)}

    def add(self, cells: Ints, cases: Ints | None) -> None:
        cells, cases = _summed(cells, cases)
        self.cells, self.cases = _summed(np.r_[self.cells, cells], np.r_[self.cases, cases])

    def digits(self, position: int) -> Ints:
        return self.cells // self.strides[position] % self.bases[position]

    def rows(self, family: Sequence[int]) -> Ints:
        """A row of codes and a count for each combination that occurs."""
        shape = [self.bases[position] for position in family]
        index = np.ravel_multi_index([self.digits(position) for position in family], shape)
        cells, cases = _summed(index, self.cases)
        return np.column_stack([*(d + UNKNOWN for d in np.unravel_index(cells, shape)), cases])


class Tally:
    def __init__(self, needs: Needs, absent: Sequence[str], ignored: Sequence[str]) -> None:
        self._needs, self._absent, self._ignored = needs, list(absent), list(ignored)
        self._names = [variable.name for variable in needs.reader.variables]
        self.unknown_values: dict[int, Counter[str]] = defaultdict(Counter)
        lacking = {position for position, name in enumerate(self._names) if name in absent}
        families = [tuple(p for p in family if p not in lacking) for family in needs.families]
        self.groups = _packed([f for f in dict.fromkeys(families) if f], needs.reader.variables)

    def body(self) -> dict[str, Any]:
        tables = [
            {"columns": [self._names[position] for position in family], "rows": group.rows(family)}
            for group in self.groups
            for family in group.families
        ]
        return {
            "cases": int(self.groups[0].cases.sum()),
            "tables": tables,
            "absent_columns": self._absent,
            "ignored_columns": self._ignored,
            "coded_for": self._needs.network,
            "unknown_values": {
                self._names[position]: _commonest(values)
                for position, values in self.unknown_values.items()
            },
        }

    def cases_with(self, position: int, digit: int) -> int:
        group = next(group for group in self.groups if position in group.bases)
        return int(group.cases[group.digits(position) == digit].sum())

    def move_unknown(self, position: int, digit: int) -> None:
        """What was counted as unknown turns out to have this digit."""
        for group in self.groups:
            if position in group.bases:
                moved = group.digits(position) == 0
                group.cells = group.cells + moved * (digit * group.strides[position])


def _variable(node: NodeInfo) -> Variable:
    return Variable(
        name=node.name,
        states=tuple(node.states),
        label=node.label,
        state_labels=tuple(node.state_labels) if node.state_labels else None,
        ranges=tuple(node.ranges) if node.ranges else None,
        right_closed=node.right_closed,
        other=node.other,
    )


def _packed(families: list[tuple[int, ...]], variables: Sequence[Variable]) -> list[Group]:
    """Each family joins the group that it makes grow least, of those that have room."""
    room = min(_GROUP_CELLS, _ALL_CELLS // len(families))
    groups: list[Group] = []
    for family in sorted(families, key=len, reverse=True):
        bases = {position: len(variables[position].states) - UNKNOWN for position in family}
        growth = [math.prod(b for p, b in bases.items() if p not in g.bases) for g in groups]
        fits = [i for i, g in enumerate(groups) if growth[i] == 1 or g.size * growth[i] <= room]
        if not fits:
            groups.append(Group())
        group = groups[min(fits, key=growth.__getitem__, default=-1)]
        group.bases |= bases
        group.families.append(family)
    if sum(group.size for group in groups) >= 2**62:
        raise TooLarge("a node has too many parents to be counted here; send its cases as a file")
    return groups


def _summed(cells: Ints, cases: Ints | None) -> tuple[Ints, Ints]:
    """The different cells that have cases, and how many each has."""
    distinct = None
    if cells.max(initial=0) >= min(_DENSE_CELLS, 16 * len(cells)):
        distinct, cells = np.unique(cells, return_inverse=True)
    totals = np.bincount(cells, cases)
    used = np.flatnonzero(totals)
    return used if distinct is None else distinct[used], totals[used].astype(np.int64)


def _commonest(values: Counter[str]) -> dict[str, int]:
    return dict(sorted(values.items(), key=lambda item: (-item[1], item[0]))[:_NAMED_IN_BODY])
