"""How much a table's batches wobble beyond what sampling explains, and in which direction.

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
_MARGIN = 3.5
_RUN_MARGIN = 1.5
_LONGEST_RUN = 64
# The share of the wobble that lies across its main direction is less well known, so it has a margin
# of its own and a floor.
_ACROSS_MARGIN = 1.2
_LEAST_ACROSS = 0.15
_DECAY = 0.5 ** (1 / 30)
# One pair of batches counts as at most this many times what was expected of it.
_CAP = 5
# A new monitor borrows ρ from its nodes' median, if there are enough of them, and up to a point:
# past it, a first batch that is wrong everywhere would look like wobble.
_NODES_FOR_MEDIAN = 5
_MOST_BORROWED = 0.02
_FEWEST_CASES = 4


@dataclass(frozen=True)
class Wobble:
    rho: Floats
    """Per table."""
    direction: Floats
    """Per cell: how the square roots of a table's shares mostly move, at any scale."""
    rho_across: Floats
    """Per table, the ρ that is left once movement in that direction is taken out."""


def deflation(cases: Floats, squares: Floats, rho: Floats) -> Floats:
    """What to divide the rows of a tally by, to get as many independent cases as they are worth."""
    batch_size = np.maximum(squares / np.maximum(cases, 1), 1)
    batches = np.minimum(cases / batch_size, _LONGEST_RUN)
    margin = np.maximum(_MARGIN, _RUN_MARGIN * np.sqrt(batches))
    divisor: Floats = 1 + margin * rho * (batch_size - 1)
    return divisor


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
    """The cells with enough cases to count."""
    move: Floats
    """For each of them, the change in the square root of its share."""
    precision: Floats
    """For each of them, one over the variance that sampling gives its move."""

    @classmethod
    def between(cls, grid: Grid, batch: Floats, other: Floats, *, other_wobbles: bool) -> Self:
        n, m = grid.row_sums(batch), grid.row_sums(other)
        enough = np.minimum(n, m) >= _FEWEST_CASES
        cells = (enough[grid.cell_row] & (batch + other > 0)).nonzero()[0]
        rows = grid.cell_row[cells]
        x, y, n, m = batch[cells], other[cells], n[rows], m[rows]
        share = (x + y) / (n + m)
        usable = (share * (1 - share) * np.minimum(n, m) >= 1).nonzero()[0]
        cells = cells[usable]
        x, y, n, m, share = (values[usable] for values in (x, y, n, m, share))
        tables, rest, size = grid.cell_table[cells], 1 - share, n * m / (n + m)
        weight = (m * (n - 1) + other_wobbles * n * (m - 1)) / (n + m)
        return cls(
            chi_square=_sums(grid, tables, size * (x / n - y / m) ** 2 / share),
            freedom=_sums(grid, tables, rest),
            weight=_sums(grid, tables, rest * weight),
            cells=cells,
            move=np.sqrt(x / n) - np.sqrt(y / m),
            precision=4 * size,
        )


@dataclass
class Dispersion:
    """Decaying sums per table, and the batches that the next one is compared with."""

    excess: Floats
    weight: Floats
    variance: Floats
    explained: Floats
    """The part of `excess` that lay in the direction known before each batch."""
    direction: Floats
    previous: Floats
    last_calm: Floats
    """For a table whose alert fires, its last batch before the alert."""
    medians: list[float]
    """For each warm-up batch, the ρ of the median node."""

    @classmethod
    def start(cls, grid: Grid) -> Self:
        excess, weight, variance, explained = np.zeros((4, grid.tables))
        direction, previous, last_calm = np.zeros((3, grid.cells))
        return cls(excess, weight, variance, explained, direction, previous, last_calm, [])

    def rho(self) -> Floats:
        return _rho(self.excess, self.weight, self.variance)

    def wobble(self, rho: Floats) -> Wobble:
        across = _ACROSS_MARGIN * (1 - self.explained / np.maximum(self.excess, 1))
        return Wobble(rho, self.direction, rho * np.clip(across, _LEAST_ACROSS, 1))

    def borrow(self, difference: Difference, among: Bools) -> float:
        """The ρ that most nodes have shown in most batches so far, this one included."""
        measured = among & (difference.weight > 0)
        if measured.sum() >= _NODES_FOR_MEDIAN:
            excess = difference.chi_square - difference.freedom
            rho = _rho(excess, difference.weight, 3 * difference.freedom)
            self.medians.append(min(median_low(rho[measured].tolist()), _MOST_BORROWED))
        return median_low(self.medians or [0.0])

    def learn(
        self, grid: Grid, difference: Difference, among: Bools, least_rho: Floats | float
    ) -> None:
        """Add a pair of batches. The cap keeps a fault from teaching the monitor to ignore it."""
        among = among & (difference.weight > 0)
        expected_rho = np.maximum(self.excess / np.maximum(self.weight, 1e-9), least_rho)
        cap = _CAP * (difference.freedom + difference.weight * expected_rho)
        counted = np.where(among, np.minimum(cap / np.maximum(difference.chi_square, 1e-9), 1), 0)
        decay = np.where(among, _DECAY, 1)
        explained = self._learn_direction(grid, difference, counted)
        self.explained = decay * self.explained + counted * explained - among
        self.excess = (
            decay * self.excess + counted * difference.chi_square - among * difference.freedom
        )
        self.weight = decay * self.weight + among * difference.weight
        self.variance = decay**2 * self.variance + among * 3 * difference.freedom

    def _learn_direction(self, grid: Grid, difference: Difference, counted: Floats) -> Floats:
        """One step of power iteration. Gives the χ² that the old direction accounts for."""
        cells, move, precision = difference.cells, difference.move, difference.precision
        tables, known = grid.cell_table[cells], self.direction[cells]
        length = np.sqrt(_sums(grid, tables, precision * known**2))
        along = _sums(grid, tables, precision * known * move) / np.maximum(length, 1e-300)
        step = np.where(length > 0, along, 1) * counted
        self.direction[cells] = (
            np.where(counted > 0, _DECAY, 1)[tables] * known + step[tables] * move
        )
        return along**2


def _sums(grid: Grid, tables: Ints, values: Floats) -> Floats:
    return np.bincount(tables, values, grid.tables).astype(float, copy=False)


def _rho(excess: Floats, weight: Floats, variance: Floats) -> Floats:
    """The estimate less three standard errors, so that independent cases give 0."""
    sure: Floats = np.maximum(excess - 3 * np.sqrt(variance), 0)
    return np.minimum(sure / np.maximum(weight, 1e-9), 1)
