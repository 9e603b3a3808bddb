"""A batch as counts: all that a monitor keeps of it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from bndrift.arrays import Ints, pack, unpack


@dataclass(frozen=True, eq=False)
class Counts:
    """The cells of a layout that have cases, in ascending order, and how many each has."""

    cases: int
    cells: Ints
    values: Ints
    unknown_values: dict[str, Counter[str]] = field(default_factory=dict)
    """Per node, the cases of each unknown value that was kept by name."""

    @classmethod
    def of(cls, cases: int, dense: Ints, unknown_values: dict[str, Counter[str]]) -> Self:
        cells = np.flatnonzero(dense)
        return cls(cases, cells, dense[cells], unknown_values)

    @classmethod
    def empty(cls) -> Self:
        return cls.of(0, np.zeros(0, dtype=np.int64), {})

    def dense(self, size: int) -> Ints:
        counts = np.zeros(size, dtype=np.int64)
        counts[self.cells] = self.values
        return counts

    def same_as(self, other: "Counts") -> bool:
        return (
            self.cases == other.cases
            and np.array_equal(self.cells, other.cells)
            and np.array_equal(self.values, other.values)
        )

    def __add__(self, other: "Counts") -> "Counts":
        size = max(self.cells.max(initial=0), other.cells.max(initial=0)) + 1
        unknown = {node: Counter(values) for node, values in self.unknown_values.items()}
        for node, values in other.unknown_values.items():
            unknown.setdefault(node, Counter()).update(values)
        return Counts.of(self.cases + other.cases, self.dense(size) + other.dense(size), unknown)

    def keeping_unknown(self, most: int) -> "Counts":
        """With only the `most` commonest unknown values of each node named."""
        kept = {
            node: Counter(dict(sorted(values.items(), key=lambda item: (-item[1], item[0]))[:most]))
            for node, values in self.unknown_values.items()
        }
        return Counts(self.cases, self.cells, self.values, kept)

    def pack(self) -> bytes:
        return pack(
            {
                "cases": self.cases,
                "steps": np.diff(self.cells, prepend=0).astype(np.int32),
                "values": self.values,
                "unknown_values": [
                    (node, list(values.items())) for node, values in self.unknown_values.items()
                ],
            }
        )

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        parts = unpack(stored)
        unknown = {node: Counter(dict(values)) for node, values in parts["unknown_values"]}
        return cls(parts["cases"], np.cumsum(parts["steps"]), parts["values"], unknown)
