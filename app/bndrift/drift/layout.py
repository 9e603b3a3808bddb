"""What a monitor counts and tests, and where each count lies in a batch's vector."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np

from bndrift.arrays import Bools, Floats, Ints, pack, unpack
from bndrift.drift.grid import Grid, starts
from bndrift.variables import Variable


class Kind(StrEnum):
    """What a test looks for, and so the kind of alert that it opens."""

    MECHANISM = "mechanism"
    MISSING = "missing"
    UNKNOWN_VALUES = "unknown_values"


@dataclass(frozen=True)
class Family:
    """A node and the observed nodes that it is tested given."""

    node: str
    given: tuple[str, ...]
    suspects: tuple[str, ...] = ()
    """Hidden nodes whose change would look like a change of this one."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.given, self.node)


@dataclass(frozen=True)
class Edge:
    """An edge with a latent node, and that node's prior."""

    parent: str
    child: str
    alpha: float
    beta: float


@dataclass(frozen=True)
class Test:
    node: str
    kind: Kind


@dataclass(frozen=True, eq=False)
class Layout:
    """A batch's counts are one vector: the cells of `grid`, then the cells of each edge.

    `grid` has a table per test: each family, then each variable's (present, missing), then
    each variable's (known, unknown).
    """

    variables: tuple[Variable, ...]
    families: tuple[Family, ...]
    edges: tuple[Edge, ...]
    network_counts: Floats
    """The families' cells as the network expects them; all zero if the baseline is the data."""
    presence_counts: Floats
    """Likewise each variable's (present, missing), which only a learned network knows."""
    learns_baseline: bool
    warmup: int

    @cached_property
    def position(self) -> dict[str, int]:
        return {variable.name: index for index, variable in enumerate(self.variables)}

    @cached_property
    def family_variable(self) -> Ints:
        """The position of each family's node among the variables."""
        return np.array([self.position[family.node] for family in self.families])

    def states(self, node: str) -> tuple[str, ...]:
        return self.variables[self.position[node]].states

    def shape(self, nodes: tuple[str, ...]) -> tuple[int, ...]:
        return tuple(len(self.states(node)) for node in nodes)

    @cached_property
    def tests(self) -> tuple[Test, ...]:
        return (
            *(Test(family.node, Kind.MECHANISM) for family in self.families),
            *(Test(variable.name, Kind.MISSING) for variable in self.variables),
            *(Test(variable.name, Kind.UNKNOWN_VALUES) for variable in self.variables),
        )

    @cached_property
    def test_index(self) -> dict[Test, int]:
        return {test: index for index, test in enumerate(self.tests)}

    @cached_property
    def grid(self) -> Grid:
        families = [
            (math.prod(self.shape(family.given)), len(self.states(family.node)))
            for family in self.families
        ]
        return Grid(families + [(1, 2)] * (2 * len(self.variables)))

    @cached_property
    def is_mechanism(self) -> Bools:
        """Per test."""
        return np.arange(len(self.tests)) < len(self.families)

    @cached_property
    def expected(self) -> Floats:
        """What the network expects of every cell of the grid."""
        known = np.concatenate([self.network_counts, self.presence_counts])
        return np.pad(known, (0, self.grid.cells - len(known)))

    @cached_property
    def edge_sizes(self) -> Ints:
        sizes = [math.prod(self.shape((edge.parent, edge.child))) for edge in self.edges]
        return np.array(sizes, dtype=np.intp)

    @cached_property
    def edge_start(self) -> Ints:
        return starts(self.edge_sizes)

    @cached_property
    def size(self) -> int:
        return self.grid.cells + int(self.edge_sizes.sum())

    def edge_cells(self, edge: int) -> slice:
        """Where an edge lies among the edges' cells. The parent's state changes slowest."""
        start = int(self.edge_start[edge])
        return slice(start, start + int(self.edge_sizes[edge]))

    def gaps(self, counts: Ints) -> Ints:
        """A view of the gap cells, indexed by (missing or unknown, variable, sound or not)."""
        return counts[len(self.network_counts) : self.grid.cells].reshape(2, -1, 2)

    def pack(self) -> bytes:
        return pack(asdict(self))

    @classmethod
    def unpack(cls, stored: bytes) -> Self:
        parts = unpack(stored, sequence=tuple)
        return cls(
            variables=tuple(Variable(**variable) for variable in parts.pop("variables")),
            families=tuple(Family(**family) for family in parts.pop("families")),
            edges=tuple(Edge(**edge) for edge in parts.pop("edges")),
            **parts,
        )
