"""A stored layout, with the machinery that is built from it once per process."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby, product
from typing import Any, NamedTuple

from sqlalchemy import Connection

from bndrift.drift.counting import Counting
from bndrift.drift.latent import LatentNodes
from bndrift.drift.layout import Layout
from bndrift.service.cache import Cache
from bndrift.service.context import Service
from bndrift.store import monitors

# Part of the stored format: an edge belongs to the block in which its first cell falls.
_BLOCK_CELLS = 1024
_CACHED_CELLS = 10_000_000


@dataclass(frozen=True)
class Block:
    """A run of edges whose μ and ψ are stored in one row."""

    number: int
    edges: slice
    cells: slice


class Cell(NamedTuple):
    """A cell of an edge, by its place in a block and by name."""

    block: int
    position: int
    edge_position: int
    parent: str
    child: str
    parent_state: str
    child_state: str


@dataclass(frozen=True, eq=False)
class Plan:
    id: int
    network_id: int
    starts_at: datetime
    options: Mapping[str, Any]
    """As they were when the layout began."""
    layout: Layout

    @cached_property
    def counting(self) -> Counting:
        return Counting(self.layout)

    @cached_property
    def latent_nodes(self) -> LatentNodes:
        return LatentNodes(self.layout)

    @cached_property
    def blocks(self) -> list[Block]:
        return blocks_of(self.layout)

    @cached_property
    def _cells(self) -> list[Cell]:
        return list(latent_cells(self.layout))

    def cells_of(self, parent: str | None, child: str | None) -> list[Cell]:
        """The cells of the edges that match; None matches any node."""
        return [
            cell
            for index, edge in enumerate(self.layout.edges)
            if parent in (None, edge.parent) and child in (None, edge.child)
            for cell in self._cells[self.layout.edge_cells(index)]
        ]

    @cached_property
    def size(self) -> int:
        """A measure of its memory, in cells."""
        return self.layout.size + 100 * len(self.layout.variables)


def load(service: Service, connection: Connection, layout_id: int) -> Plan:
    def read() -> Plan:
        row = monitors.layout(connection, layout_id)
        layout = Layout.unpack(row.definition)
        return Plan(row.id, row.network_id, row.starts_at, row.options, layout)

    return service.part(_cache).get(layout_id, read)


def blocks_of(layout: Layout) -> list[Block]:
    blocks = []
    numbers = (layout.edge_start // _BLOCK_CELLS).tolist()
    for number, run in groupby(range(len(layout.edges)), numbers.__getitem__):
        edges = list(run)
        cells = slice(layout.edge_cells(edges[0]).start, layout.edge_cells(edges[-1]).stop)
        blocks.append(Block(number, slice(edges[0], edges[-1] + 1), cells))
    return blocks


def latent_cells(layout: Layout) -> Iterator[Cell]:
    for block in blocks_of(layout):
        cells = (
            (edge_position, edge, states)
            for edge_position, edge in enumerate(layout.edges[block.edges])
            for states in product(layout.states(edge.parent), layout.states(edge.child))
        )
        for position, (edge_position, edge, states) in enumerate(cells):
            yield Cell(block.number, position, edge_position, edge.parent, edge.child, *states)


def _cache() -> Cache[Plan]:
    return Cache(_CACHED_CELLS, lambda plan: plan.size)
