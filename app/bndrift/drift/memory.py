"""The tallies that let a test look back over windows of 1 to 512 batches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.grid import Grid

_LONGEST_WINDOW = 512
_FINE_WINDOWS_UP_TO = 32


@dataclass
class Mark:
    """The totals as they stood just before a batch: the reference of the window that it begins."""

    index: int
    batch: int
    tally: Floats
    edge_totals: Ints


@dataclass
class Memory:
    """`total` is each table's *regime*: all its cases since its last change."""

    batches: int
    total: Floats
    edge_totals: Ints
    marks: list[Mark]
    """Newest first."""
    restarted: Ints
    """Per table, the index of the first batch that can begin a window."""
    first_batch: Ints
    """Per table, the id of that batch."""

    @classmethod
    def start(cls, grid: Grid, edge_cells: int) -> Self:
        edge_totals = np.zeros(edge_cells, dtype=np.int64)
        restarted, first_batch = np.zeros((2, grid.tables), dtype=np.int64)
        return cls(0, grid.empty_tally(), edge_totals, [], restarted, first_batch)

    def add(self, batch: int, tally: Floats, edge_counts: Ints) -> None:
        self.first_batch[self.restarted == self.batches] = batch
        self.marks.insert(0, Mark(self.batches, batch, self.total, self.edge_totals))
        self.total = self.total + tally
        self.edge_totals = self.edge_totals + edge_counts
        self.batches += 1
        self.marks = [m for m in self.marks if self.batches - m.index <= _lifetime(m.index)]

    def window_lengths(self) -> Ints:
        """Shape (marks, tables): batches in each window, or 0 if a shorter one holds them all."""
        since = np.maximum(np.array([[mark.index] for mark in self.marks]), self.restarted)
        lengths: Ints = self.batches - since
        lengths[1:] *= since[1:] < since[:-1]
        return lengths

    def onset(self, window: int, table: int) -> int:
        """The id of a window's first batch."""
        mark = self.marks[window]
        return mark.batch if mark.index >= self.restarted[table] else int(self.first_batch[table])

    def split(self, grid: Grid, tables: Bools, windows: Ints) -> tuple[Floats, Floats, Floats]:
        """For some tables, each with a window: the tallies before it, of it, and of its later half.

        The later half is the surer to lie after the change.
        """
        before, later = grid.empty_tally(), grid.empty_tally()
        for table in tables.nonzero()[0].tolist():
            slots, start = grid.slots_of(table), self.marks[windows[table]]
            length = self.batches - max(start.index, self.restarted[table])
            within = [mark for mark in self.marks if self.batches - mark.index <= (length + 1) // 2]
            before[slots] = start.tally[slots]
            later[slots] = self.total[slots] - within[-1].tally[slots]
        return before, (self.total - before) * tables[grid.tally_table], later

    def restart(self, grid: Grid, tables: Bools, regime: Floats) -> None:
        """Make `regime` the regime of some tables, with no window reaching back into it."""
        slots = tables[grid.tally_table].nonzero()[0]
        values = regime[slots]
        for tally in (self.total, *(mark.tally for mark in self.marks)):
            tally[slots] = values
        self.restarted[tables] = self.batches


def _lifetime(index: int) -> int:
    """Round indices live longer, which leaves two windows per doubling of length, later one."""
    roundness = index & -index or _LONGEST_WINDOW
    return min(max(min(4 * roundness, _FINE_WINDOWS_UP_TO), 2 * roundness), _LONGEST_WINDOW)
