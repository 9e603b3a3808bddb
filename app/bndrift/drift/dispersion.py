"""How much a table's batches wobble beyond what sampling explains.

The measure is ρ, the correlation between two cases of one batch. It is learned from successive
batches, so that a lasting shift cannot pass for wobble.
"""

from dataclasses import dataclass
from statistics import median_low
from typing import Self

import numpy as np

from bndrift.arrays import Bools, Floats, Ints
from bndrift.drift.grid import Grid

# Tests allow for more wobble than was measured: this many times, as it has heavy tails, and more
# in a long window, as real days come in runs of similar ones.
_MARGIN = 2.5
_RUN_MARGIN = 1.5
# One state is tested with its own ρ, which is less well known, and never below a share of its table's.
_CELL_MARGIN = 1.5
_LEAST_CELL_SHARE = 0.15
_LONGEST_RUN = 64
_DECAY = 0.5 ** (1 / 30)
# One pair of batches counts as at most this many times what was expected of it.
_CAP = 8
# A new monitor borrows ρ from its nodes' median, if there are enough of them, and up to a point:
# past it, a first batch that is wrong everywhere would look like wobble.
_NODES_FOR_MEDIAN = 5
_MOST_BORROWED = 0.02


@dataclass(frozen=True)
class Wobble:
    """ρ for each table, and for each cell against the rest of its row."""

    tables: Floats
    cells: Floats

    def of_cells(self, grid: Grid, cells: Ints) -> Floats:
        least = _LEAST_CELL_SHARE * self.tables[grid.cell_table[cells]]
        return _CELL_MARGIN * np.maximum(self.cells[cells], least)


def deflation(cases: Floats, squares: Floats, rho: Floats) -> Floats:
    """What to divide the rows of a tally by, to get as many independent cases as they are worth."""
    batch_size = np.maximum(squares / np.maximum(cases, 1), 1)
    batches = np.minimum(cases / batch_size, _LONGEST_RUN)
    return 1 + np.maximum(_MARGIN, _RUN_MARGIN * np.sqrt(batches)) * rho * (batch_size - 1)


def deflated(grid: Grid, tally: Floats, rho: Floats) -> Floats:
    counts = grid.counts(tally)
    divisor = deflation(grid.row_sums(counts), grid.squares(tally), rho[grid.row_table])
    return counts / divisor[grid.cell_row]


@dataclass(frozen=True)
class Difference:
    """Per table: χ² between two batches, which is `freedom + ρ × weight` on average."""

    chi_square: Floats
    freedom: Floats
    weight: Floats
    cells: Ints
    """The cells with enough cases to count, and the same for each, as (excess χ², weight)."""
    by_cell: Floats

    @classmethod
    def between(cls, grid: Grid, batch: Floats, other: Floats, *, other_wobbles: bool) -> Self:
        n, m = grid.row_sums(batch), grid.row_sums(other)
        cells = ((np.minimum(n, m) >= 4)[grid.cell_row] & (batch + other > 0)).nonzero()[0]
        rows = grid.cell_row[cells]
        x, y, n, m = batch[cells], other[cells], n[rows], m[rows]
        share = (x + y) / (n + m)
        usable = (share * (1 - share) * np.minimum(n, m) >= 1).nonzero()[0]
        cells, x, y, n, m, share = (values[usable] for values in (cells, x, y, n, m, share))
        z_squared = (x - n * y / m) ** 2 / (share * (1 - share) * n * (1 + n / m))
        weight = (m * (n - 1) + other_wobbles * n * (m - 1)) / (n + m)
        tables = grid.cell_table[cells]
        sums = [np.bincount(tables, (1 - share) * v, grid.tables) for v in (z_squared, 1, weight)]
        return cls(sums[0], sums[1], sums[2], cells, np.array([z_squared - 1, weight]))


@dataclass
class Dispersion:
    """Decaying sums per table, and the batches that the next one is compared with."""

    excess: Floats
    weight: Floats
    variance: Floats
    by_cell: Floats
    """Shape (2, cells): each cell's own excess and weight."""
    previous: Floats
    last_calm: Floats
    """For a table whose alert fires, its last batch before the alert."""
    medians: list[float]
    """For each warm-up batch, the ρ of the median node."""

    @classmethod
    def start(cls, grid: Grid) -> Self:
        excess, weight, variance = np.zeros((3, grid.tables))
        previous, last_calm = np.zeros((2, grid.cells))
        return cls(excess, weight, variance, np.zeros((2, grid.cells)), previous, last_calm, [])

    def rho(self) -> Floats:
        return _rho(self.excess, self.weight, self.variance)

    def wobble(self, grid: Grid, rho: Floats) -> Wobble:
        """A cell takes after its table until it has been measured for some batches."""
        if not rho.any():
            return Wobble(rho, np.zeros(grid.cells))
        excess, weight = self.by_cell
        table_rho = rho[grid.cell_table]
        batch_weight = 5 * grid.row_sums(self.previous)[grid.cell_row] + 1
        return Wobble(rho, (excess + batch_weight * table_rho) / (weight + batch_weight))

    def borrow(self, difference: Difference, among: Bools) -> float:
        """The ρ that most nodes have shown in most batches so far, this one included."""
        measured = among & (difference.weight > 0)
        if measured.sum() >= _NODES_FOR_MEDIAN:
            excess = difference.chi_square - difference.freedom
            rho = _rho(excess, difference.weight, 3 * difference.freedom)
            self.medians.append(min(median_low(rho[measured].tolist()), _MOST_BORROWED))
        return median_low(self.medians or [0.0])

    def learn(self, grid: Grid, difference: Difference, among: Bools, least_rho: Floats | float) -> None:
        """Add a pair of batches. The cap keeps a fault from teaching the monitor to ignore it."""
        among = among & (difference.weight > 0)
        expected_rho = np.maximum(self.excess / np.maximum(self.weight, 1e-9), least_rho)
        cap = _CAP * (difference.freedom + difference.weight * expected_rho)
        excess = np.minimum(difference.chi_square, cap) - difference.freedom
        decay = np.where(among, _DECAY, 1)
        self.excess = decay * self.excess + among * excess
        self.weight = decay * self.weight + among * difference.weight
        self.variance = decay**2 * self.variance + among * 3 * difference.freedom
        learned = among[grid.cell_table[difference.cells]]
        cells, (excess, weight) = difference.cells[learned], difference.by_cell[:, learned]
        cap = _CAP * (1 + weight * expected_rho[grid.cell_table[cells]])
        self.by_cell[:, cells] = _DECAY * self.by_cell[:, cells] + [np.minimum(excess, cap), weight]


def _rho(excess: Floats, weight: Floats, variance: Floats) -> Floats:
    """The estimate less three standard errors, so that independent cases give 0."""
    return np.minimum(np.maximum(excess - 3 * np.sqrt(variance), 0) / np.maximum(weight, 1e-9), 1)
