"""Weighted rows of state codes become counts. Raw cases and ready counts take the same path."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bndrift.arrays import Ints
from bndrift.drift.counts import Counts
from bndrift.drift.layout import Family, Layout
from bndrift.tables import MISSING


@dataclass(frozen=True)
class Rows:
    """Weighted rows of some of a layout's variables, by their positions in it."""

    codes: Mapping[int, Ints] | Ints
    weights: Ints | None
    unknown_values: Mapping[int, Sequence[str]] | Sequence[Sequence[str]]


@dataclass(frozen=True)
class _Group:
    """Columns that are counted together, and where their cells lie."""

    columns: tuple[int, ...]
    shape: tuple[int, ...]
    cells: slice
    index_type: np.dtype[np.unsignedinteger]

    def count(self, rows: Rows, among: Ints | slice = slice(None)) -> Ints:
        """Count the rows `among`, which have no gap in these columns."""
        # The narrowest type that holds a cell's index makes the arithmetic several times faster.
        index = rows.codes[self.columns[0]][among].astype(self.index_type)
        for column, states in zip(self.columns[1:], self.shape[1:], strict=True):
            index *= states
            np.add(index, rows.codes[column][among], out=index, casting="unsafe")
        weights = None if rows.weights is None else rows.weights[among]
        return np.bincount(index, weights, self.cells.stop - self.cells.start)

    def complete(self, rows: Rows, gappy: set[int]) -> Ints:
        """1 for each row with no gap in these columns, else 0."""
        known = np.ones(len(rows.codes[self.columns[0]]), dtype=bool)
        for column in gappy.intersection(self.columns):
            known &= rows.codes[column] >= 0
        return known.view(np.int8)


class Counting:
    """Counts cases into one layout's cells."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._families = [
            self._group(family.columns, int(start))
            for family, start in zip(layout.families, layout.grid.table_start, strict=False)
        ]
        self._edges_into: dict[str, list[_Group]] = {family.node: [] for family in layout.families}
        for edge, start in zip(layout.edges, layout.grid.cells + layout.edge_start, strict=True):
            self._edges_into[edge.child].append(self._group((edge.parent, edge.child), int(start)))
        self._family_cell, self._edge_cell = self._margins()

    def count(self, rows: Rows, cases: int) -> Counts:
        """Count rows that hold every variable."""
        lowest = np.min(rows.codes, axis=1, initial=0)  # type: ignore[arg-type]
        gappy = set(np.flatnonzero(lowest < 0).tolist())
        return self._count([rows] * len(self._families), dict.fromkeys(gappy, rows), cases)

    def count_by_family(self, tables: Sequence[Rows], cases: int) -> Counts:
        """Count the same cases, given as one table of rows for each family."""
        gappy = {
            column: rows
            for group, rows in zip(self._families, tables, strict=True)
            for column in group.columns
            if rows.codes[column].min(initial=0) < 0
        }
        return self._count(tables, gappy, cases)

    def _count(self, tables: Sequence[Rows], gappy: dict[int, Rows], cases: int) -> Counts:
        layout = self._layout
        counts = np.zeros(layout.size, dtype=np.int64)
        gappy_columns = set(gappy)
        for family, group, rows in zip(layout.families, self._families, tables, strict=True):
            if gappy_columns.isdisjoint(group.columns):
                counts[group.cells] = group.count(rows)
            else:
                self._count_around_gaps(family, group, rows, gappy_columns, counts)
        np.add.at(counts, self._edge_cell, counts[self._family_cell])
        gaps = layout.gaps(counts)
        unknown_values = {}
        for column, rows in gappy.items():
            gaps[:, column, 1], named = _count_gaps(rows, column)
            if named:
                unknown_values[layout.variables[column].name] = named
        gaps[:, :, 0] = cases - gaps[:, :, 1].cumsum(axis=0)
        return Counts.of(cases, counts, unknown_values)

    def _count_around_gaps(
        self, family: Family, group: _Group, rows: Rows, gappy: set[int], counts: Ints
    ) -> None:
        complete = group.complete(rows, gappy)
        counts[group.cells] = group.count(rows, np.flatnonzero(complete))
        # A row with a gap in one parent still counts for the edges from the others.
        for edge in self._edges_into[family.node]:
            only_here = edge.complete(rows, gappy) > complete
            counts[edge.cells] = edge.count(rows, np.flatnonzero(only_here))

    def _group(self, nodes: tuple[str, ...], start: int) -> _Group:
        shape = self._layout.shape(nodes)
        size = math.prod(shape)
        columns = tuple(self._layout.position[node] for node in nodes)
        return _Group(columns, shape, slice(start, start + size), np.min_scalar_type(size))

    def _margins(self) -> tuple[Ints, Ints]:
        """Pairs of a family's cell and an edge's cell that it adds to."""
        family_cells, edge_cells = [np.empty(0, dtype=np.intp)], [np.empty(0, dtype=np.intp)]
        for family, group in zip(self._layout.families, self._families, strict=True):
            cells = np.arange(group.cells.stop - group.cells.start)
            for edge in self._edges_into[family.node]:
                axis = group.columns.index(edge.columns[0])
                parent = cells // math.prod(group.shape[axis + 1 :]) % group.shape[axis]
                states = group.shape[-1]
                family_cells.append(group.cells.start + cells)
                edge_cells.append(edge.cells.start + parent * states + cells % states)
        return np.concatenate(family_cells), np.concatenate(edge_cells)


def _count_gaps(rows: Rows, column: int) -> tuple[tuple[int, int], Counter[str]]:
    """A column's missing and unknown cases, and the cases of each unknown value with a name."""
    codes = rows.codes[column]
    among = np.flatnonzero(codes < 0)
    weights = None if rows.weights is None else rows.weights[among]
    missing, *unknown = np.bincount(MISSING - codes[among], weights, 1).astype(np.int64).tolist()
    named = zip(rows.unknown_values[column], unknown, strict=False)
    return (missing, sum(unknown)), +Counter(dict(named))
