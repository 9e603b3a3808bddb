"""Keeps what counts as normal honest: a network's tables despite gaps, a warm-up despite faults."""

import numpy as np
from scipy.special import xlogy

from bndrift.arrays import Bools, Floats
from bndrift.drift.grid import Grid

# A warm-up batch is a fault if it stands this many times further out than sampling explains, and
# than the median batch's wobble. Wobble has heavy tails, and the monitor should learn them.
_SAMPLING_OUTLIER = 10
_WOBBLE_OUTLIER = 100
_FEWEST_TO_JUDGE = 4


def allow_for_gaps(grid: Grid, expected: Floats, tally: Floats) -> Floats:
    """The network's counts, less any claim that the incomplete cases could account for.

    Values that are missing for a reason bend the complete cases away from a true table. A row that
    differs by fewer cases than were incomplete is dropped, so that data is compared with data. One
    that differs by more is moved that many cases towards the data.
    """
    incomplete = grid.incomplete(tally)[grid.row_table]
    if not incomplete.any():
        return expected
    counts = grid.counts(tally)
    cases, worth = grid.row_sums(counts), grid.row_sums(expected)
    seen = counts * (worth / np.maximum(cases, 1))[grid.cell_row]
    moved = grid.row_sums(abs(seen - expected)) / 2 * cases / np.maximum(worth, 1e-9)
    explained = (incomplete / np.maximum(moved, 1e-9))[grid.cell_row]
    return np.where(explained < 1, expected + explained * (seen - expected), 0)


def sound_batches(grid: Grid, counts: Floats) -> Bools:
    """For warm-up counts of shape (batches, cells), which batches each table can trust."""
    sound = np.ones((len(counts), grid.tables), dtype=bool)
    if len(counts) < _FEWEST_TO_JUDGE:
        return sound
    seen = grid.row_sums((counts.sum(axis=0) > 0).astype(float))
    freedom = np.bincount(grid.row_table, np.maximum(seen - 1, 0))
    for _ in range(len(counts) // _FEWEST_TO_JUDGE):
        deviance = _deviance(grid, counts * sound[:, grid.cell_table])
        rest = sound & (np.arange(len(counts))[:, None] != deviance.argmax(axis=0))
        usual = np.median(_deviance(grid, counts * rest[:, grid.cell_table]), axis=0)
        allowed = _SAMPLING_OUTLIER * (freedom + 3) + _WOBBLE_OUTLIER * np.maximum(
            usual - freedom, 0
        )
        faulty = deviance.max(axis=0) > allowed
        if not faulty.any():
            break
        sound = np.where(faulty, rest, sound)
    return sound


def _deviance(grid: Grid, counts: Floats) -> Floats:
    """The G statistic of each batch against all the others, per table."""

    def fit(cells: Floats) -> Floats:
        shares = cells / np.maximum(grid.row_sums(cells), 1)[..., grid.cell_row]
        return grid.table_sums(xlogy(cells, shares))

    pooled = counts.sum(axis=0)
    return 2 * (fit(counts) + fit(pooled - counts) - fit(pooled))
