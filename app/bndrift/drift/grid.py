"""Many conditional tables laid end to end, so that one array operation serves them all."""

from collections.abc import Sequence

import numpy as np

from bndrift.arrays import Floats, Ints


class Grid:
    """The geometry of the tables. A *cell* is one state in one row of one table.

    A *tally* sums batches. It is one vector: the count of each cell; for each row, the sum of the
    batches' squared row totals; for each table, the cases that were left out for a gap.
    """

    def __init__(self, shapes: Sequence[tuple[int, int]]) -> None:
        self.shapes = shapes
        heights, self.table_states = np.array(shapes, dtype=np.intp).reshape(-1, 2).T
        self.tables = len(shapes)
        self.row_table = np.repeat(np.arange(self.tables), heights)
        self.row_states = self.table_states[self.row_table]
        self.rows = len(self.row_table)
        self.cell_row = np.repeat(np.arange(self.rows), self.row_states)
        self.cell_table = self.row_table[self.cell_row]
        self.cells = len(self.cell_row)
        self.row_start = starts(self.row_states)
        self.table_start = starts(heights * self.table_states)
        self.tally_table = np.concatenate([self.cell_table, self.row_table, np.arange(self.tables)])

    def cells_of(self, table: int) -> slice:
        rows, states = self.shapes[table]
        start = int(self.table_start[table])
        return slice(start, start + rows * states)

    def slots_of(self, table: int) -> Ints:
        """Where a table lies in a tally."""
        cells = self.cells_of(table)
        rows = self.cells + self.cell_row[cells.start] + np.arange(self.shapes[table][0])
        return np.concatenate([np.r_[cells], rows, [self.cells + self.rows + table]])

    def table(self, cells: Floats, table: int) -> Floats:
        """One table's part of a vector of cells, with shape (rows, states)."""
        return cells[self.cells_of(table)].reshape(self.shapes[table])

    def row_sums(self, cells: Floats) -> Floats:
        return np.add.reduceat(cells, self.row_start, axis=-1)

    def table_sums(self, cells: Floats) -> Floats:
        return np.add.reduceat(cells, self.table_start, axis=-1)

    def tally(self, counts: Floats, cases: float) -> Floats:
        """The tally of one batch of `cases` cases."""
        complete = self.table_sums(counts)
        # A table with no usable case at all takes no part in the batch, and is not bent by it.
        incomplete = np.where(complete > 0, cases - complete, 0)
        return np.concatenate([counts, self.row_sums(counts) ** 2, incomplete])

    def empty_tally(self) -> Floats:
        return np.zeros(len(self.tally_table))

    def counts(self, tally: Floats) -> Floats:
        return tally[..., : self.cells]

    def squares(self, tally: Floats) -> Floats:
        return tally[..., self.cells : self.cells + self.rows]

    def incomplete(self, tally: Floats) -> Floats:
        return tally[..., self.cells + self.rows :]


def starts(lengths: Ints) -> Ints:
    """Where each of some consecutive runs begins."""
    return np.cumsum(lengths) - lengths
